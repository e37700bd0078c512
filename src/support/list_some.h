#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>

namespace perceptron {

/// "a, b, c and 4 more"
inline std::string list_some(std::span<const std::string> items, size_t most = 8) {
  const auto shown = fmt::to_string(fmt::join(items.first(std::min(most, items.size())), ", "));
  return items.size() > most ? fmt::format("{} and {} more", shown, items.size() - most) : shown;
}

}  // namespace perceptron
