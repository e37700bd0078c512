#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace perceptron::formats {

constexpr size_t kHugePage = size_t{2} << 20;

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

/// An array that a tensor can take over.
template <class T>
using Buffer = std::unique_ptr<T[], Free>;

/// Uninitialized. Huge pages make a large one quicker both to fill and to read in shuffled order.
template <class T>
Buffer<T> allocate(int64_t count) {
  const size_t bytes = static_cast<size_t>(count) * sizeof(T);
  const size_t alignment = bytes >= 4 * kHugePage ? kHugePage : 64;
  const size_t size = (bytes / alignment + 1) * alignment;
  void* const memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) ::madvise(memory, size, MADV_HUGEPAGE);
#endif
  return Buffer<T>(static_cast<T*>(memory));
}

}  // namespace perceptron::formats
