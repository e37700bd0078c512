#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace perceptron {

/// The text without the control characters that a terminal would obey.
inline std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return shown;
}

}  // namespace perceptron
