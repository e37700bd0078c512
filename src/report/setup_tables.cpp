#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/page.h"
#include "support/list_some.h"

namespace perceptron::report {
namespace {

constexpr size_t kMostListedColumns = 30;
constexpr size_t kMostListedNames = 20;

std::string testing_phrase(const Comparison& comparison) {
  switch (comparison.design) {
    case Design::kSplits:
      return fmt::format("{}, each holding out 30% of every class{}", repeats_phrase(comparison),
                         comparison.groups > 0 ? fmt::format(", and keeping {} whole",
                                                             counted(comparison.groups, "group"))
                                               : "");
    case Design::kTestSet:
      return fmt::format("{} of their own, in {}", counted(comparison.test_rows, "test row"),
                         repeats_phrase(comparison));
    case Design::kFreshSamples:
      return fmt::format("{}, each with {}", repeats_phrase(comparison),
                         counted(comparison.test_rows, "new test row"));
    case Design::kWhole:
      break;
  }
  return "none, because there are too few rows";
}

Table data_table(const Comparison& comparison, std::string_view command) {
  const Encoder& encoder = comparison.first.encoder;
  const Schema& schema = encoder.schema;
  std::vector<std::string> classes;
  classes.reserve(comparison.class_rows.size());
  for (const int64_t rows : comparison.class_rows)
    classes.push_back(fmt::format("{} ({})", schema.classes[classes.size()], counted(rows, "row")));
  constexpr std::array kScalings{"each number less its mean, over its standard deviation",
                                 "each number over its column's largest size", "none"};
  Table table{
      .caption = "The data",
      .rows = {{"label", schema.format == Format::kTable ? schema.label.title() : "the file's own"},
               {"classes", list_some(classes, kMostListedNames) +
                               (classes.size() == 2 ? "; the last is positive" : "")},
               {"features", grouped(encoder.features()) + " after encoding"},
               {"scaling", kScalings.at(static_cast<size_t>(encoder.scaling))},
               {"testing", testing_phrase(comparison)},
               {"metric", label_of(comparison.metric)},
               {"seed", std::to_string(comparison.options.seed)}}};
  for (const std::string& note : comparison.notes) {
    if (note.contains(" with no label.")) table.rows.push_back({"rows", note});
  }
  if (!command.empty()) table.rows.push_back({"command", std::string(command)});
  return table;
}

std::string encoding_phrase(const Encoder& encoder, int64_t j) {
  const Column& column = encoder.schema.columns[j];
  if (column.kind == Kind::kText)
    return "free text: a feature for each word and word pair, weighted by TF-IDF";
  if (column.categories) {
    std::vector<std::string> names = *column.categories;
    std::ranges::replace(names, "", "(blank)");
    return "a 0/1 feature for each of " + list_some(names, kMostListedNames);
  }
  return fmt::format(
      "a number from {:g} to {:g}{}{}", column.low, column.high,
      column.unit.empty() ? "" : ", in " + column.unit,
      column.flags_missing
          ? fmt::format(
                "; a missing one is filled with the mean, {:.4g}, and flagged by a 0/1 feature",
                encoder.fill[j].item<double>())
          : "");
}

Table columns_table(const Encoder& encoder) {
  const Schema& schema = encoder.schema;
  Table table{.caption = "The columns",
              .footnote =
                  "Ranges, means and categories come from the training rows alone. These are the "
                  "first split's."};
  for (size_t j = 0; j < std::min(schema.columns.size(), kMostListedColumns); ++j)
    table.rows.push_back(
        {schema.columns[j].title(), encoding_phrase(encoder, static_cast<int64_t>(j))});
  if (schema.columns.size() > kMostListedColumns)
    table.rows.push_back(
        {"…", fmt::format("and {} more", schema.columns.size() - kMostListedColumns)});
  for (const Column& column : schema.left_out)
    table.rows.push_back({column.title(), fmt::format("left out ({})", name_of(column.kind))});
  return table;
}

Table models_table(const Comparison& comparison) {
  Table table{.caption = "The models"};
  for (const ModelStudy& model : comparison.models) {
    std::vector<std::string> values;
    for (const auto& [name, value] : model.spec.settings()) {
      if (!value.empty() && value != "false") values.push_back(fmt::format("{}={}", name, value));
    }
    table.rows.push_back(
        {model.spec.name,
         fmt::format("{}{}", model.spec.summary,
                     values.empty() ? "" : fmt::format(" ({})", fmt::join(values, ", ")))});
  }
  return table;
}

/// What the models' settings mean, where their options say so.
Table meanings_table(const Comparison& comparison) {
  Table table{.caption = "The learning rules"};
  const std::span steps =
      comparison.by_value.empty() ? std::span(&comparison, 1) : std::span(comparison.by_value);
  for (const Comparison& step : steps) {
    for (const ModelStudy& model : step.models) {
      for (const Option& option : model.spec.options) {
        const auto found = option.meanings.find(model.spec.settings().at(option.name));
        if (found == option.meanings.end()) continue;
        std::vector row{fmt::format("{}={}", option.name, found->first), found->second};
        if (!std::ranges::contains(table.rows, row)) table.rows.push_back(std::move(row));
      }
    }
  }
  return table;
}

}  // namespace

std::vector<Table> setup_tables(const Comparison& comparison, std::string_view command) {
  std::vector tables{models_table(comparison), meanings_table(comparison),
                     data_table(comparison, command), columns_table(comparison.first.encoder)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

}  // namespace perceptron::report
