#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perceptron::formats {

/// A number as people write it, such as "$1,200.50", "(3 400)", "4.5%" or "65 kg".
struct Amount {
  double value = 0;       // may be infinite
  std::string_view unit;  // a currency or percent sign or a unit, before or after the number
  bool is_money = false;
};

/// With this decimal mark. The other of . and , may then separate thousands, and so may a space or
/// an apostrophe.
std::optional<Amount> read_amount(std::string_view cell, char decimal);

/// With either mark.
inline std::optional<Amount> read_amount(std::string_view cell) {
  const std::optional<Amount> amount = read_amount(cell, '.');
  return amount ? amount : read_amount(cell, ',');
}

/// The one mark that the cell can be read with, or 0 if that is both or neither.
char proven_mark(std::string_view cell);

}  // namespace perceptron::formats
