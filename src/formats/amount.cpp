#include "formats/amount.h"

#include <algorithm>
#include <array>

#include "formats/words.h"

namespace perceptron::formats {
namespace {

using Signs = std::initializer_list<std::string_view>;

constexpr size_t kLongestUnit = 16;

/// Takes one of `signs` off the front, and returns it.
std::string_view take_front(std::string_view& text, Signs signs) {
  for (const std::string_view sign : signs) {
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    return sign;
  }
  return {};
}

bool take_space(std::string_view& text) {
  return !take_front(text, {" ", "\u00A0", "\u202F", "\u2009"}).empty();
}

bool take_minus(std::string_view& text) {
  return !take_front(text, {"-", "\u2212"}).empty();
}

std::string_view take_currency(std::string_view& text) {
  return take_front(
      text, {"$", "R$", "US$", "€", "£", "¥", "￥", "₹", "₩", "₽", "USD", "EUR", "GBP", "CHF"});
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// The digits before the decimal mark. Groups have three, or in India two before the last.
std::string take_whole_part(std::string_view& text, char decimal) {
  std::string digits(take_digits(text));
  if (digits.empty() || digits.size() > 3 || digits[0] == '0') return digits;
  std::string pairs;
  for (std::string_view rest = text;
       take_space(rest) ||
       !take_front(rest, {decimal == '.' ? "," : ".", "'", "\u2019"}).empty();) {
    const std::string_view group = take_digits(rest);
    if (group.size() != 3 && (group.size() != 2 || digits.size() > 2 || decimal != '.')) break;
    pairs += group;
    if (group.size() == 2) continue;
    digits += std::exchange(pairs, "");
    text = rest;
  }
  return digits;
}

/// It starts with a letter, a percent sign or a symbol beyond ASCII, and has no digit.
bool is_unit(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  return text.size() <= kLongestUnit &&
         (std::isalpha(first) != 0 || first == '%' || first == '$' || first >= 0x80) &&
         text.find_first_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::optional<Amount> read_amount(std::string_view cell, char decimal) {
  if (const std::optional<double> plain = to_number(cell, decimal)) return Amount{*plain};
  bool negative = cell.size() > 2 && cell.front() == '(' && cell.back() == ')';  // in accounts
  if (negative) cell = cell.substr(1, cell.size() - 2);
  negative = negative || take_minus(cell);
  if (!negative) take_front(cell, {"+"});
  Amount amount{.unit = take_currency(cell)};
  if (!amount.unit.empty()) take_space(cell);
  negative = negative || take_minus(cell);

  std::string number = take_whole_part(cell, decimal);
  if (cell.starts_with(decimal)) {
    cell.remove_prefix(1);
    number.append(".").append(take_digits(cell));
  }
  if (std::string_view rest = cell;
      !take_front(rest, {"e-", "E-", "e+", "E+", "e", "E"}).empty() && !take_digits(rest).empty()) {
    number += cell.substr(0, cell.size() - rest.size());
    cell = rest;
  }
  const std::optional<double> value = to_number(number);
  if (!value) return {};
  amount.value = negative ? -*value : *value;
  take_space(cell);
  if (!cell.empty() && (!amount.unit.empty() || !is_unit(cell))) return {};
  if (!cell.empty()) amount.unit = cell;
  std::string_view unit = amount.unit;
  amount.is_money = !take_currency(unit).empty() && unit.empty();
  return amount;
}

char proven_mark(std::string_view cell) {
  if (cell.find_first_of(".,") == std::string_view::npos) return 0;
  const bool point = read_amount(cell, '.').has_value();
  const bool comma = read_amount(cell, ',').has_value();
  return point == comma ? '\0' : point ? '.' : ',';
}

}  // namespace perceptron::formats
