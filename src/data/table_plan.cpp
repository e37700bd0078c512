#include "data/table_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "support/list_some.h"
#include "support/lowercase.h"

namespace perceptron::data {

using formats::Role;

TablePlan::TablePlan(const formats::Text& text, const formats::TableLayout& layout,
                     const Request& request)
    : columns(layout.width), text_(text), layout_(layout) {
  for (int64_t j = 0; j < std::ssize(layout.names); ++j) positions_.emplace(layout.names[j], j);
  request.schema != nullptr ? plan_like(*request.schema, request.labelled)
                            : plan_afresh(request.options);
}

std::string TablePlan::available() const {
  if (layout_.names.empty()) {
    return fmt::format("The file has no header, so its columns are 1 to {}.", layout_.width);
  }
  std::vector<std::string> names(layout_.names.size());
  std::ranges::transform(layout_.names, names.begin(), formats::quoted);
  return fmt::format("The columns are {}.", list_some(names, 30));
}

void TablePlan::require_unique(const std::string& wanted) const {
  if (positions_.count(wanted) < 2) return;
  text_.file().fail(fmt::format("two columns are named {}. Rename one.", formats::quoted(wanted)));
}

std::optional<int64_t> TablePlan::find_named(const std::string& wanted) const {
  require_unique(wanted);
  const auto found = positions_.find(wanted);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

int64_t TablePlan::resolve(const std::string& given, std::string_view option) const {
  if (const auto found = find_named(given)) return *found;
  int64_t number = 0;
  const char* const end = given.data() + given.size();
  if (std::from_chars(given.data(), end, number).ptr == end && number >= 1 &&
      number <= layout_.width) {
    return number - 1;
  }
  const auto alike = std::ranges::find(layout_.names, lowercase(given), lowercase);
  text_.file().fail(fmt::format("{} {} is not a column. {}", option, formats::quoted(given),
                                alike == layout_.names.end()
                                    ? available()
                                    : fmt::format("Did you mean {}?", formats::quoted(*alike))));
}

std::set<int64_t> TablePlan::resolve_all(const std::vector<std::string>& given,
                                         std::string_view option) const {
  std::set<int64_t> columns;
  for (const std::string& one : given) columns.insert(resolve(one, option));
  return columns;
}

void TablePlan::plan_afresh(const ReadOptions& options) {
  const std::set<int64_t> ignored = resolve_all(options.ignore, "`ignore`");
  categorical = resolve_all(options.categorical, "`categorical`");
  kept = resolve_all(options.keep, "`keep`");
  int64_t label = layout_.width - 1;
  while (label > 0 && ignored.contains(label)) --label;
  if (!options.label.empty()) label = resolve(options.label, "`label`");
  columns[label].role = Role::kLabel;
  schema.label = {.name = name(label), .position = label};
  schema.width = layout_.width;

  for (int64_t j = 0; j < layout_.width; ++j) {
    if (j == label || ignored.contains(j)) continue;
    const bool numbers = layout_.all_numbers[j] && !categorical.contains(j);
    columns[j] = {numbers ? Role::kNumber : Role::kWords, std::ssize(schema.columns)};
    schema.columns.push_back({.name = name(j), .position = j});
  }
  if (schema.columns.empty()) {
    text_.file().fail(
        "the table needs a label and at least one other column. Cells may be "
        "separated by commas, semicolons, tabs or spaces.");
  }
}

/// Columns match by name where both files have names, and else by their place.
void TablePlan::plan_like(const Schema& known, bool labelled) {
  schema = known;
  const bool by_name =
      !layout_.names.empty() &&
      std::ranges::any_of(known.columns, [](const Column& c) { return !c.name.empty(); });
  const bool label_absent = layout_.width == known.width - 1;
  const bool features_only = layout_.width == known.inputs;
  if (!by_name && layout_.width != known.width && (labelled || !(label_absent || features_only))) {
    text_.file().fail(fmt::format("the file has {}, but the training file had {} with its label{}.",
                                  counted(layout_.width, "column"), known.width,
                                  labelled ? ", which is needed here" : ""));
  }
  const auto locate = [&](const Column& column, int64_t slot) {
    if (by_name && !column.name.empty()) {
      if (const auto found = find_named(column.name)) return *found;
    } else if (!by_name || (column.position < layout_.width && name(column.position).empty())) {
      if (features_only && !by_name) return slot;
      return column.position -
             (!by_name && label_absent && column.position > known.label.position ? 1 : 0);
    }
    text_.file().fail(fmt::format("the {}column {} is missing. {}", slot < 0 ? "label " : "",
                                  formats::quoted(column.title()), available()));
  };
  for (int64_t slot = 0; slot < known.inputs; ++slot) {
    const Column& column = known.columns[slot];
    columns[locate(column, slot)] = {column.categories ? Role::kWords : Role::kNumber, slot};
  }
  if (labelled) columns[locate(known.label, -1)].role = Role::kLabel;
}

}  // namespace perceptron::data
