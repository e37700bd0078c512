#pragma once

#include <c10/core/Device.h>

// A stand-in for a GPU, as LibTorch's PrivateUse1 backend. It computes on the CPU, but like CUDA it
// refuses an operation that mixes devices. It shows
// nothing about CUDA's own operators, streams or speed.
namespace simulated {

c10::Device device();

struct Counts {
  int64_t reads = 0;  // of values, by the host
  int64_t most_values_read = 0;
  int64_t tf32_products = 0;  // float matrix products that a GPU would be free to round
};

inline Counts counts;

}  // namespace simulated
