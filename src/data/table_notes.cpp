#include "data/table_notes.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "support/list_some.h"

namespace perceptron::data {
namespace {

void note_list(std::string_view title, const std::vector<std::string>& items, Dataset& data) {
  if (!items.empty()) data.notes.push_back(fmt::format("{}: {}.", title, list_some(items)));
}

}  // namespace

void note_layout(const formats::Text& text, const formats::TableLayout& layout, Dataset& data) {
  const std::map<char, std::string_view> separators{
      {',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}, {'|', "bars"}, {' ', "spaces"}};
  data.notes.push_back(fmt::format(
      "{}: {} and {}, separated by {}{}, with {} header{}.", text.file().name(),
      counted(data.x.size(0), "row"), counted(layout.width, "column"),
      separators.at(layout.dialect.separator),
      layout.dialect.decimal == ',' ? ", with decimal commas" : "",
      layout.names.empty() ? "no" : "a",
      layout.title_lines > 0 ? ", below " + counted(layout.title_lines, "title line") : ""));
}

void note_unseen_categories(const Schema& known, const formats::Table& table, Dataset& data) {
  std::vector<std::string> unseen;
  for (int64_t slot = 0; slot < known.inputs; ++slot) {
    const std::optional<std::vector<std::string>>& categories = known.columns[slot].categories;
    std::vector<std::string> words;
    for (const formats::Word& word : table.words[slot]) {
      if (categories && !std::ranges::binary_search(*categories, canonical(word.text)))
        words.push_back(formats::quoted(word.text));
    }
    if (!words.empty())
      unseen.push_back(fmt::format("{} ({})", known.columns[slot].title(), list_some(words, 3)));
  }
  note_list("Not seen in training, and so without effect", unseen, data);
}

void note_text_columns(Dataset& data) {
  std::vector<std::string> encoded;
  for (const Column& column : data.schema.columns) {
    if (column.categories)
      encoded.push_back(fmt::format("{} ({})", column.title(), column.categories->size()));
  }
  note_list("One-hot encoded", encoded, data);
}

void note_missing_cells(Dataset& data) {
  if (!has_missing(data)) return;
  const at::Tensor missing = data.x.isnan().sum(0);
  std::vector<std::string> filled;
  for (int64_t slot = 0; slot < data.schema.inputs; ++slot) {
    const int64_t cells = missing.const_data_ptr<int64_t>()[slot];
    if (cells > 0)
      filled.push_back(fmt::format("{} ({})", data.schema.columns[slot].title(), cells));
  }
  note_list("Missing cells, filled from the training rows", filled, data);
}

}  // namespace perceptron::data
