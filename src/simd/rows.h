#pragma once

#include <cstdint>
#include <variant>

namespace perceptron::simd {

/// A borrowed [count, features] matrix: row-major, or CSR when `offsets` is set.
template <class T>
struct Rows {
  const T* values = nullptr;
  const int32_t* offsets = nullptr;  // [count + 1]
  const int32_t* columns = nullptr;
  int64_t count = 0;
  int64_t features = 0;

  bool sparse() const { return offsets != nullptr; }
  int64_t stored() const { return sparse() ? offsets[count] : count * features; }
};

using AnyRows = std::variant<Rows<float>, Rows<double>>;

inline int64_t feature_count(const AnyRows& any) {
  return std::visit([](const auto& rows) { return rows.features; }, any);
}

constexpr int64_t kMaxLanes = 16;

/// The room that a loop needs for `size` weights. Whole vectors can then be stored to them,
/// which is several times faster than a partial store. The extra entries must be finite.
constexpr int64_t padded(int64_t size) {
  return (size + kMaxLanes - 1) / kMaxLanes * kMaxLanes;
}

}  // namespace perceptron::simd
