#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <cstdint>

namespace perceptron::formats {

/// Reads a finite number such as -1.5e3 at `at`. Returns its end, or null where there is none.
/// This is most of the time that a large file takes, so callers flatten it into their loops.
inline const char* read_plain_number(const char* at, const char* end, char decimal, double& value) {
  // The sign is taken off without a branch, which would be mispredicted on every other number.
  const uint64_t negative = at != end && *at == '-' ? 1 : 0;
  at += negative;
  if (at == end || *at == '-') return nullptr;
  double size = 0;
  const auto [stop, error] = fast_float::from_chars_advanced(
      at, end, size, fast_float::parse_options(fast_float::chars_format::general, decimal));
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(size) | negative << 63);
  return error == std::errc() && std::isfinite(size) ? stop : nullptr;
}

}  // namespace perceptron::formats
