#include "perceptron/option.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace perceptron {
namespace {

template <class T, class Accepts>
OptionType parsed_type(std::string wanted, Accepts accepts) {
  return {std::move(wanted), [accepts](std::string_view text) -> std::optional<std::string> {
            const std::optional<T> value = parse<T>(text);
            if (value && accepts(*value)) return fmt::to_string(*value);
            return {};
          }};
}

}  // namespace

std::string OptionType::checked(std::string_view text) const {
  if (const std::optional<std::string> value = read(text)) return *value;
  const bool comma = wanted.contains("number") && text.contains(',');
  throw Error(fmt::format("needs {}, but got '{}'.{}", wanted, text,
                          comma ? " Write it without a comma, as in 0.5 or 1000." : ""));
}

OptionType OptionType::boolean() {
  return parsed_type<bool>("true or false", [](bool /*value*/) { return true; });
}

OptionType OptionType::whole_number(int64_t least, int64_t most) {
  return parsed_type<int64_t>(fmt::format("a whole number from {}{}", least,
                                          most < INT64_MAX ? fmt::format(" to {}", most) : ""),
                              [=](int64_t value) { return value >= least && value <= most; });
}

OptionType OptionType::number_where(std::string wanted, bool (*accepts)(double)) {
  return parsed_type<double>(std::move(wanted),
                             [=](double value) { return std::isfinite(value) && accepts(value); });
}

OptionType OptionType::positive_number() {
  return number_where("a positive number", [](double value) { return value > 0; });
}

OptionType OptionType::non_negative_number() {
  return number_where("a number from 0", [](double value) { return value >= 0; });
}

OptionType OptionType::one_of(std::vector<std::string> names) {
  std::string wanted = fmt::format("one of {}", fmt::join(names, ", "));
  return {std::move(wanted),
          [names = std::move(names)](std::string_view text) -> std::optional<std::string> {
            if (std::ranges::count(names, text) > 0) return std::string(text);
            const auto starts = [&](const std::string& name) { return name.starts_with(text); };
            if (std::ranges::count_if(names, starts) != 1) return {};
            return *std::ranges::find_if(names, starts);
          }};
}

}  // namespace perceptron
