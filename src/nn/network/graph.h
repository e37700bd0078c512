#pragma once

#include <c10/core/Device.h>
#include <c10/util/Registry.h>

#include <functional>

namespace perceptron::detail {

/// A device's recording of some tensor operations, which it can repeat for the cost of one call.
class Graph {
 public:
  virtual ~Graph() = default;

  /// Does the job once, and records it. It may be called twice for that, so it must change nothing
  /// but the contents of tensors on the device. It must also read none of them on the host.
  virtual void record(c10::Device device, const std::function<void()>& job) = 0;

  /// The same operations on the same memory, with every number that was not a tensor as it was.
  virtual void replay() = 0;
};

/// By c10::DeviceTypeName.
C10_DECLARE_REGISTRY(GraphRegistry, Graph);

}  // namespace perceptron::detail
