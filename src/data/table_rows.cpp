#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "data/column_kinds.h"
#include "data/table_notes.h"
#include "data/table_plan.h"
#include "support/list_some.h"

namespace perceptron::data {
namespace {

using formats::Role;

formats::HeaderHint header_hint(const Request& request) {
  formats::HeaderHint hint{.present = request.options.header, .known_names = {}};
  if (request.schema == nullptr) return hint;
  hint.known_names.emplace();
  hint.least_width = request.schema->columns.size();
  for (const Column& column : request.schema->columns) {
    if (!column.name.empty()) hint.known_names->push_back(column.name);
  }
  return hint;
}

class TableReader {
 public:
  TableReader(const formats::Text& text, const Request& request)
      : text_(text),
        request_(request),
        layout_(formats::inspect_table(text, header_hint(request))),
        plan_(text, layout_, request) {}

  Unlabelled read() {
    schema() = plan_.schema;
    result_.label_is_categorical = plan_.categorical.contains(schema().label.position);
    table_ = formats::read_table(text_, layout_, plan_.columns);
    if (table_.rows == 0) text_.file().fail("the file has no rows.");
    for (int64_t j = 0; j < layout_.width; ++j) {
      if (plan_.columns[j].role == Role::kWords) settle_words(j);
    }
    const std::vector<int64_t> kept =
        request_.schema != nullptr ? std::vector<int64_t>() : choose_columns();

    Dataset& data = result_.data;
    data.x = adopt(std::move(table_.values), {table_.rows, table_.slots});
    if (std::ssize(schema().columns) < table_.slots)
      data.x = data.x.index_select(1, at::tensor(kept));
    schema().inputs = data.x.size(1);
    result_.labels = std::move(table_.labels);
    describe();
    return std::move(result_);
  }

 private:
  Schema& schema() { return result_.data.schema; }
  ColumnView view(int64_t slot) const { return {&table_.values[slot], table_.slots, table_.rows}; }

  /// Turns a column's codes into numbers, or into indices of its sorted categories.
  void settle_words(int64_t j) {
    const int64_t slot = plan_.columns[j].slot;
    const std::vector<formats::Word>& words = table_.words[slot];
    const bool is_text = request_.schema != nullptr || plan_.categorical.contains(j);
    const WordCensus census = is_text ? WordCensus() : take_census(words, layout_.dialect.decimal);
    if (census.numeric && census.stray != nullptr) {
      formats::fail_not_number(text_, layout_, j, census.stray->text, census.stray->first);
    }
    std::vector<double> values(words.size());
    std::map<std::string, std::vector<size_t>> spellings;
    for (size_t code = 0; code < words.size(); ++code) {
      if (census.numeric) {
        values[code] = formats::to_number(words[code].text, layout_.dialect.decimal).value_or(0);
      } else {
        spellings[canonical(words[code].text)].push_back(code);
      }
    }
    if (!census.numeric) {
      auto& categories = schema().columns[slot].categories.emplace();
      for (const auto& [category, codes] : spellings) {
        for (const size_t code : codes) values[code] = static_cast<double>(categories.size());
        categories.push_back(category);
      }
    }
    const ColumnView column = view(slot);
    for (int64_t i = 0; i < column.rows; ++i) {
      if (!std::isnan(column[i])) column[i] = values[static_cast<size_t>(column[i])];
    }
  }

  std::string_view reason_to_leave_out(const Column& column, int64_t slot) const {
    const int64_t j = column.position;
    if (plan_.kept.contains(j) || plan_.categorical.contains(j)) return {};
    if (plan_.columns[j].role == Role::kWords && table_.words[slot].empty()) return "empty";
    if (column.categories)
      return names_rows(table_.words[slot]) ? "few repeats, as in names or dates" : "";
    const bool unnamed_first = j == 0 && !layout_.names.empty() && column.name.empty();
    return table_.slots > 1 && numbers_rows(view(slot), column.name, unnamed_first)
               ? "numbers the rows"
               : "";
  }

  /// Leaves out the columns that cannot be features, and returns the slots of the others.
  std::vector<int64_t> choose_columns() {
    std::vector<int64_t> slots;
    std::vector<Column> columns;
    for (int64_t slot = 0; slot < table_.slots; ++slot) {
      Column& column = schema().columns[slot];
      const std::string_view reason = reason_to_leave_out(column, slot);
      if (!reason.empty()) {
        left_out_.push_back(fmt::format("{} ({})", column.title(), reason));
        continue;
      }
      // Prediction could not tell twins apart.
      if (!column.name.empty()) plan_.require_unique(column.name);
      slots.push_back(slot);
      columns.push_back(std::move(column));
    }
    if (columns.empty()) {
      text_.file().fail(
          fmt::format("no column is left to learn from: {}. To keep one, name it in `keep`.",
                      list_some(left_out_)));
    }
    schema().columns = std::move(columns);
    return slots;
  }

  void describe() {
    Dataset& data = result_.data;
    note_layout(text_, layout_, data);
    request_.schema != nullptr ? note_unseen_categories(*request_.schema, table_, data)
                               : note_text_columns(data);
    note_missing_cells(data);
    if (left_out_.empty()) return;
    data.notes.push_back(
        fmt::format("Left out: {}. To keep a column, name it in `keep`.", list_some(left_out_)));
  }

  const formats::Text& text_;
  const Request& request_;
  formats::TableLayout layout_;
  TablePlan plan_;
  formats::Table table_;
  std::vector<std::string> left_out_;
  Unlabelled result_;
};

}  // namespace

Unlabelled read_table_rows(const formats::Text& text, const Request& request) {
  return TableReader(text, request).read();
}

}  // namespace perceptron::data
