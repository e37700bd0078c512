#include "data/table_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "data/matching.h"
#include "support/list_some.h"

namespace perceptron::data {
namespace {

std::string layout_note(const SettledTable& read) {
  const formats::TableLayout& layout = read.layout;
  const std::map<char, std::string_view> separators{
      {',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}, {'|', "bars"}, {' ', "spaces"}};
  const std::string size =
      fmt::format("{}: {} and {}", read.text.file().name(), counted(read.table.rows, "row"),
                  counted(layout.width, "column"));
  if (layout.dialect.arff) return size + ", in ARFF.";
  const bool commas =
      read.known == nullptr && std::ranges::count(read.columns, ',', &Column::decimal) > 0;
  return fmt::format(
      "{}, separated by {}{}, with {} header{}{}.", size, separators.at(layout.dialect.separator),
      commas ? ", with decimal commas" : "", layout.names.empty() ? "no" : "a",
      layout.title_lines > 0 ? ", below " + counted(layout.title_lines, "title line") : "",
      read.table.repeated_headers > 0
          ? ", which comes again " + counted(read.table.repeated_headers, "time")
          : "");
}

// Each of these says what there is to say of one column, or nothing.

std::string on_categories(const SettledTable& read, size_t slot) {
  const auto& categories = read.columns[slot].categories;
  return categories ? std::to_string(categories->size()) : "";
}

std::string on_spellings(const SettledTable& read, size_t slot) {
  const Column& column = read.columns[slot];
  const std::vector<formats::Word>& words = read.table.words[slot];
  if (!column.categories || column.categories->size() == words.size()) return "";
  std::map<std::string, std::string> first;
  for (const formats::Word& word : words) {
    const auto [other, added] = first.emplace(category_key(word.text, column.matching), word.text);
    if (!added)
      return fmt::format("{} and {}", formats::quoted(other->second), formats::quoted(word.text));
  }
  return "";
}

std::string on_text(const SettledTable& read, size_t slot) {
  return read.columns[slot].kind == Kind::kText
             ? counted(std::ssize(read.table.words[slot]), "different cell")
             : "";
}

std::string on_unit(const SettledTable& read, size_t slot) {
  return read.columns[slot].unit;
}

std::string on_leading_zeros(const SettledTable& read, size_t slot) {
  if (read.columns[slot].kind != Kind::kNumber) return "";
  for (const formats::Record& record : read.layout.sample) {
    const std::string_view cell = record.cell(read.places[slot]);
    if (cell.size() > 2 && cell[0] == '0' && cell.find_first_not_of("0123456789") == cell.npos)
      return formats::quoted(cell);
  }
  return "";
}

std::string on_missing(const SettledTable& read, size_t slot) {
  const int64_t cells = read.profiles[slot].missing;
  return cells > 0 && read.columns[slot].kind <= Kind::kText ? std::to_string(cells) : "";
}

/// The column's cells in categories that training never saw, and some of those.
std::pair<int64_t, std::string> unseen_cells(const SettledTable& read, size_t slot) {
  const Column& known = read.known->columns[slot];
  if (!known.categories) return {};
  const std::set<std::string_view> seen(known.categories->begin(), known.categories->end());
  int64_t cells = 0;
  std::vector<std::string> names;
  for (const formats::Word& word : read.table.words[slot]) {
    if (seen.contains(category_key(word.text, known.matching)) ||
        (known.matching == Matching::kByValue && formats::is_missing(word.text)))
      continue;
    cells += word.count;
    names.push_back(formats::quoted(word.text));
  }
  return {cells, list_some(names, 3)};
}

template <bool kMost>
std::string on_unseen(const SettledTable& read, size_t slot) {
  const auto [cells, names] = unseen_cells(read, slot);
  return (2 * cells > read.table.rows) == kMost ? names : "";
}

/// Its mean is outside the training range by more than that is wide, or some cell by a hundred
/// times that.
std::string on_range(const SettledTable& read, size_t slot) {
  const Column& known = read.known->columns[slot];
  const ColumnProfile& now = read.profiles[slot];
  const double width = known.high - known.low;
  const auto beyond = [&](double value) {
    return std::max(known.low - value, value - known.high) / width;
  };
  if (known.kind != Kind::kNumber || !(width > 0) || now.missing == read.table.rows) return "";
  if (beyond(now.mean) <= 1 && std::max(beyond(now.low), beyond(now.high)) <= 100) return "";
  return fmt::format("{:g} to {:g}, against {:g} to {:g}", now.low, now.high, known.low,
                     known.high);
}

}  // namespace

std::string list_left_out(const std::vector<Column>& columns) {
  std::vector<std::string> items;
  for (const Column& column : columns) {
    if (column.kind > Kind::kText)
      items.push_back(fmt::format("{} ({})", column.title(), name_of(column.kind)));
  }
  return list_some(items);
}

std::vector<std::string> table_notes(const SettledTable& settled) {
  std::vector<std::string> notes{layout_note(settled)};
  const auto note = [&](std::string_view title, std::string (*on)(const SettledTable&, size_t),
                        std::string_view advice = "") {
    std::vector<std::string> items;
    for (size_t slot = 0; slot < settled.columns.size(); ++slot) {
      const std::string remark = on(settled, slot);
      if (!remark.empty())
        items.push_back(fmt::format("{} ({})", settled.columns[slot].title(), remark));
    }
    if (!items.empty()) notes.push_back(fmt::format("{}: {}.{}", title, list_some(items), advice));
  };
  if (settled.known != nullptr) {
    constexpr std::string_view kCheck =
        " Check that the columns are not swapped, and are written as in training.";
    note("Far outside the training range", on_range, kCheck);
    note("Most cells were not seen in training", on_unseen<true>, kCheck);
    note("Not seen in training, and so without effect", on_unseen<false>);
    note("Missing cells, filled from the training rows", on_missing);
    return notes;
  }
  note("One-hot encoded", on_categories);
  note("Spellings taken as one", on_spellings,
       " To keep them apart, name the column in `categorical`.");
  note("Free text, as words and word pairs", on_text);
  note("Numbers with a unit", on_unit);
  note("Read as quantities, despite leading zeros", on_leading_zeros,
       " If they are codes, name the column in `categorical`.");
  note("Missing numbers, filled with the mean and flagged", on_missing);
  const std::string left_out = list_left_out(settled.columns);
  if (!left_out.empty())
    notes.push_back(
        fmt::format("Left out: {}. To use a column, name it in `text` or `keep`.", left_out));
  return notes;
}

}  // namespace perceptron::data
