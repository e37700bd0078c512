#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perceptron/error.h"
#include "perceptron/names.h"

// A model's options. A value is kept as the text that a user would type for it.
namespace perceptron {

/// The whole of `text` as a decimal number, a bool, an enum or a string.
template <class T>
std::optional<T> parse(std::string_view text) {
  if constexpr (std::is_same_v<T, bool>) {
    if (text == "true" || text == "false") return text == "true";
    return {};
  } else if constexpr (std::is_enum_v<T>) {
    return from_name<T>(text);
  } else if constexpr (std::is_arithmetic_v<T>) {
    T value{};
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && end == text.data() + text.size()) return value;
    return {};
  } else {
    return T(text);
  }
}

struct OptionType {
  std::string wanted;  // for a message, as in "a positive number"
  /// The value in its standard spelling, or nothing if the text is not one.
  std::function<std::optional<std::string>(std::string_view)> read;

  /// The same, but throws Error.
  std::string checked(std::string_view text) const;

  static OptionType boolean();
  static OptionType whole_number(int64_t least, int64_t most = INT64_MAX);
  static OptionType positive_number();
  static OptionType non_negative_number();
  static OptionType number_where(std::string wanted, bool (*accepts)(double));
  /// Also takes the start of a name, if no other starts so.
  static OptionType one_of(std::vector<std::string> names);

  template <class Enum>
  static OptionType one_of() {
    constexpr auto kNames = names_of(Enum());
    return one_of({kNames.begin(), kNames.end()});
  }
};

struct Option {
  std::string name;
  OptionType type;
  std::string default_value;  // empty where the model chooses one itself
  std::string help;
  bool fixed = false;  // It cannot change once the model has been trained.
  /// For some of its values, a sentence that a report shows.
  std::map<std::string, std::string> meanings;
};

/// Values by their options' names.
struct Settings : std::map<std::string, std::string> {
  using map::map;

  /// Nothing where the value is absent or empty.
  template <class T>
  std::optional<T> get_if_set(const std::string& name) const {
    if (!contains(name) || at(name).empty()) return {};
    return get<T>(name);
  }

  template <class T>
  T get(const std::string& name) const {
    if (!contains(name)) throw Error("the model's table has no option '" + name + "'.");
    if (const std::optional<T> value = parse<T>(at(name))) return *value;
    throw Error("the option '" + name + "' cannot be '" + at(name) + "'.");
  }
};

}  // namespace perceptron
