#pragma once

#include <string>
#include <string_view>

namespace perceptron::plot {

/// Text that stays text in HTML or XML, between tags or in a quoted attribute.
inline std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("<>&\"'").contains(c)) {
      escaped += "&#" + std::to_string(c) + ";";
    } else {
      escaped += c >= 0 && c < ' ' ? ' ' : c;  // XML allows no control characters.
    }
  }
  return escaped;
}

}  // namespace perceptron::plot
