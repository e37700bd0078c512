#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perceptron {

/// The parts between any of the `separators`, empty ones included.
inline std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (!separators.contains(c)) {
      parts.back() += c;
    } else {
      parts.emplace_back();
    }
  }
  return parts;
}

}  // namespace perceptron
