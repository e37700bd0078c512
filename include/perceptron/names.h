#pragma once

#include <array>
#include <optional>
#include <string_view>

// An enum's names stand once, in a `names_of` beside it that lists them in the order of its values.
namespace perceptron {

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  constexpr auto kNames = names_of(Enum());
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (name == kNames[i]) return static_cast<Enum>(i);
  }
  return {};
}

}  // namespace perceptron
