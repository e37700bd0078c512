#include "perceptron/model_spec.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "support/split.h"

namespace perceptron {

ModelSpec ModelSpec::with(std::string_view values) const {
  ModelSpec spec = *this;
  spec.name += fmt::format(":{}", values);
  spec.is_reference = false;
  const std::vector<Option> known = table();
  for (const std::string& assignment : split(values, ":")) {
    const size_t equals = assignment.find('=');
    std::string key = assignment.substr(0, equals);
    std::ranges::replace(key, '-', '_');
    const auto option = std::ranges::find(known, key, &Option::name);
    if (option == known.end()) {
      throw Error(fmt::format("{} has no option '{}'. Its options are {}.", family(), key,
                              fmt::join(known | std::views::transform(&Option::name), ", ")));
    }
    try {
      if (equals == std::string::npos) throw Error(fmt::format("needs a value: {}=...", key));
      spec.chosen[key] = option->type.checked(assignment.substr(equals + 1));
    } catch (const Error& error) {
      throw Error(fmt::format("in {}, {} {}", spec.name, key, error.what()));
    }
  }
  const std::string tuned = tunable().option;
  if (spec.chosen.contains(tuned) && spec.chosen.get_if_set<bool>("tune").value_or(false))
    throw Error(fmt::format("{} both gives {} and tunes it. Leave one out.", spec.name, tuned));
  return spec;
}

Tuning ModelSpec::tunable() const {
  if (!tuning.option.empty() || !std::ranges::contains(options, "C", &Option::name)) return tuning;
  return {"C", {1, 0.1, 10, 0.01, 100, 0.001, 1000}};
}

std::vector<Option> ModelSpec::table() const {
  std::vector<Option> all = options;
  if (training != Training::kExact) {
    all.push_back({"epochs", OptionType::whole_number(1), "",
                   "The limit on passes; by default from 10 on large data to 1,000 on small"});
    all.push_back({"shuffle", OptionType::boolean(), "true", "Shuffle the rows in each epoch"});
  }
  if (!tunable().option.empty()) {
    all.push_back(
        {"tune", OptionType::boolean(), "false",
         "Choose C, or a network's learning rate, by cross-validation inside the training rows",
         /*fixed=*/true});
  }
  all.push_back(
      {"balanced", OptionType::boolean(), "false", "Weigh each class inversely to its size"});
  const OptionType level =
      gives_probabilities
          ? OptionType::number_where("a probability between 0 and 1",
                                     [](double x) { return x > 0 && x < 1; })
          : OptionType::number_where("a number", [](double x) { return std::isfinite(x); });
  all.push_back({"threshold",
                 {level.wanted + ", or auto",
                  [level](std::string_view text) {
                    return text == "auto" ? std::optional<std::string>(text) : level.read(text);
                  }},
                 "",
                 "Call a row positive from this score, or for a logistic model this probability; "
                 "auto chooses it by cross-validation"});
  return all;
}

bool ModelSpec::takes(std::string_view option) const {
  return std::ranges::count(table(), option, &Option::name) > 0;
}

Settings ModelSpec::settings() const {
  Settings all = chosen;
  for (const Option& option : table()) all.try_emplace(option.name, option.default_value);
  return all;
}

}  // namespace perceptron
