#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

namespace perceptron {

/// Runs body(0) ... body(count - 1) on OpenMP's threads, which are LibTorch's too. A loop inside
/// another runs on its caller's thread. Of several exceptions, the lowest index's is rethrown.
template <class Body>
void parallel_for(int64_t count, const Body& body) {
  if (count == 1) {  // Leaves the threads free for the loops inside.
    body(int64_t{0});
    return;
  }
  std::atomic<int64_t> failed_at = count;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (int64_t i = 0; i < count; ++i) {
    if (i > failed_at) continue;
    try {
      body(i);
    } catch (...) {
#pragma omp critical(perceptron_failure)
      if (i < failed_at) {
        failed_at = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace perceptron
