// Compiled only against a LibTorch that has CUDA.

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>

#include <mutex>

#include "nn/network/graph.h"

namespace perceptron::detail {
namespace {

/// LibTorch's graphs share the state of the device's random generator, and repeats train on
/// several threads.
std::mutex one_at_a_time;

class CudaGraph : public Graph {
 public:
  ~CudaGraph() override {
    const std::scoped_lock lock(one_at_a_time);
    graph_.reset();
  }

  // A capture needs a stream of its own, and a run before it in which cuBLAS and cuDNN set up.
  void record(c10::Device device, const std::function<void()>& job) override {
    const std::scoped_lock lock(one_at_a_time);
    c10::cuda::getCurrentCUDAStream(device.index()).synchronize();
    const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool(false, device.index());
    const c10::cuda::CUDAStreamGuard guard(stream);
    job();
    stream.synchronize();
    graph_ = std::make_unique<at::cuda::CUDAGraph>();
    graph_->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    try {
      job();
    } catch (...) {
      graph_->capture_end();  // Until then the stream takes no other work.
      throw;
    }
    graph_->capture_end();
  }

  void replay() override {
    const std::scoped_lock lock(one_at_a_time);
    graph_->replay();
  }

 private:
  std::unique_ptr<at::cuda::CUDAGraph> graph_;
};

}  // namespace

C10_REGISTER_CLASS(GraphRegistry, CUDA, CudaGraph)

}  // namespace perceptron::detail
