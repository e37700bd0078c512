#include "data/table_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "formats/unicode.h"
#include "support/list_some.h"

namespace perceptron::data {

TablePlan::TablePlan(const formats::Text& text, const formats::TableLayout& layout,
                     const Request& request)
    : text_(text), layout_(layout) {
  for (int64_t j = 0; j < std::ssize(layout.names); ++j) positions_[layout.names[j]].push_back(j);
  const ReadOptions& options = request.options;
  if (request.schema == nullptr) {
    plan_afresh(options);
    return;
  }
  const bool needs_label = request.labelled && options.labels_file.empty();
  plan_like(*request.schema, needs_label && options.label.empty());
  if (needs_label && !options.label.empty()) label = resolve(options.label, "`label`");
}

std::string TablePlan::available() const {
  if (layout_.names.empty()) {
    return fmt::format("The file has no header, so its columns are 1 to {}.", layout_.width);
  }
  std::vector<std::string> names(layout_.names.size());
  std::ranges::transform(layout_.names, names.begin(), formats::quoted);
  return fmt::format("The columns are {}.", list_some(names, 30));
}

int64_t TablePlan::resolve(const std::string& given, std::string_view option) const {
  if (const auto found = positions_.find(given); found != positions_.end()) {
    if (found->second.size() == 1) return found->second[0];
    text_.file().fail(fmt::format("columns {} and {} are both named {}. Give {} the number.",
                                  found->second[0] + 1, found->second[1] + 1,
                                  formats::quoted(given), option));
  }
  int64_t number = 0;
  const char* const end = given.data() + given.size();
  if (std::from_chars(given.data(), end, number).ptr == end && number >= 1 &&
      number <= layout_.width) {
    return number - 1;
  }
  const auto alike =
      std::ranges::find(layout_.names, formats::fold_case(given), formats::fold_case);
  text_.file().fail(fmt::format("{} {} is not a column. {}", option, formats::quoted(given),
                                alike == layout_.names.end()
                                    ? available()
                                    : fmt::format("Did you mean {}?", formats::quoted(*alike))));
}

Column TablePlan::column_at(int64_t j) const {
  Column column{.name = name(j), .position = j};
  if (column.name.empty()) return column;
  const std::vector<int64_t>& namesakes = positions_.at(column.name);
  column.namesakes = std::ranges::lower_bound(namesakes, j) - namesakes.begin();
  return column;
}

void TablePlan::plan_afresh(const ReadOptions& options) {
  std::map<int64_t, std::string_view> named;  // by which option
  for (const auto& [option, columns] : {std::pair{"`ignore`", &options.ignore},
                                        {"`categorical`", &options.categorical},
                                        {"`text`", &options.text}}) {
    for (const std::string& given : *columns) {
      const std::string_view first = named.emplace(resolve(given, option), option).first->second;
      if (first != option)
        text_.file().fail(fmt::format("{} and {} both name {}. Choose one.", first, option,
                                      formats::quoted(given)));
    }
  }
  if (!options.group.empty()) named.emplace(resolve(options.group, "`group`"), "`ignore`");
  const auto is = [&](int64_t j, std::string_view option) {
    return named.contains(j) && named[j] == option;
  };
  const auto declared = [&](int64_t j) {
    return layout_.declared.empty() ? formats::Declared::kNothing : layout_.declared[j];
  };
  for (const std::string& given : options.keep) kept.insert(resolve(given, "`keep`"));

  schema.label = {.name = "from " + options.labels_file.string(), .position = -1};
  if (options.labels_file.empty()) {
    label = layout_.width - 1;
    while (*label > 0 && (is(*label, "`ignore`") || is(*label, "`text`"))) --*label;
    if (!options.label.empty()) label = resolve(options.label, "`label`");
    if (is(*label, "`text`"))
      text_.file().fail("the label column cannot be `text`. Choose another with `label`.");
    schema.label = column_at(*label);
    if (is(*label, "`categorical`") || declared(*label) == formats::Declared::kNominal)
      schema.label.matching = Matching::kExact;
  }
  schema.width = layout_.width;
  schema.separator = layout_.dialect.separator;

  for (int64_t j = 0; j < layout_.width; ++j) {
    if (j == label || is(j, "`ignore`")) continue;
    Column& column = schema.columns.emplace_back(column_at(j));
    places.push_back(j);
    if (is(j, "`text`")) {
      column.kind = Kind::kText;
    } else if (is(j, "`categorical`") || declared(j) == formats::Declared::kNominal) {
      column.kind = Kind::kCategory;
      column.matching = Matching::kExact;
    } else if (declared(j) == formats::Declared::kDate) {
      column.kind = Kind::kDate;
    }
    if (named.contains(j) || declared(j) != formats::Declared::kNothing) decided.insert(j);
  }
  if (schema.columns.empty()) {
    text_.file().fail(
        "the table needs a label and at least one other column. Cells may be "
        "separated by commas, semicolons, tabs or spaces.");
  }
}

/// Columns match by name where both files have names, and else by their place.
void TablePlan::plan_like(const Schema& known, bool needs_label) {
  schema = known;
  const bool had_label = known.label.position >= 0;
  if (needs_label && !had_label)
    text_.file().fail(
        "the training labels came from a file of their own. Give these rows' with `labels_file`.");
  const bool by_name =
      !layout_.names.empty() &&
      std::ranges::any_of(known.columns, [](const Column& c) { return !c.name.empty(); });
  const bool label_absent = had_label && layout_.width == known.width - 1;
  const bool features_only = layout_.width == known.inputs;
  if (!by_name && layout_.width != known.width &&
      (needs_label || !(label_absent || features_only))) {
    text_.file().fail(fmt::format("the file has {}, but the training file had {}{}{}.",
                                  counted(layout_.width, "column"), known.width,
                                  had_label ? " with its label" : "",
                                  needs_label ? ", which is needed here" : ""));
  }
  const auto locate = [&](const Column& column, int64_t slot) {
    if (by_name && !column.name.empty()) {
      auto found = positions_.find(column.name);
      // It may be there in another case, if that is no other column's name.
      if (found == positions_.end()) {
        found = std::ranges::find_if(positions_, [&](const auto& entry) {
          return formats::fold_case(entry.first) == formats::fold_case(column.name) &&
                 entry.first != known.label.name &&
                 std::ranges::count(known.columns, entry.first, &Column::name) == 0;
        });
      }
      if (found != positions_.end() && column.namesakes < std::ssize(found->second)) {
        // Among namesakes only the order tells, so there must be no new one.
        if (found->second.size() == 1 || layout_.width <= known.width)
          return found->second[column.namesakes];
        text_.file().fail(fmt::format("several columns are named {}. Rename or delete the others.",
                                      formats::quoted(column.name)));
      }
    } else if (!by_name || (column.position < layout_.width && name(column.position).empty())) {
      if (features_only && !by_name) return slot;
      return column.position -
             (!by_name && label_absent && column.position > known.label.position ? 1 : 0);
    }
    text_.file().fail(fmt::format("the {}column {} is missing. {}", slot < 0 ? "label " : "",
                                  formats::quoted(column.title()), available()));
  };
  for (int64_t slot = 0; slot < known.inputs; ++slot)
    places.push_back(locate(known.columns[slot], slot));
  if (needs_label) label = locate(known.label, -1);
}

}  // namespace perceptron::data
