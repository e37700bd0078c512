#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "data/column_kinds.h"
#include "data/readers.h"
#include "formats/table.h"

namespace perceptron::data {
namespace {

using formats::ColumnPlan;
using formats::Role;

std::string list_some(const std::vector<std::string>& items, size_t most = 8) {
  const std::string shown = fmt::to_string(fmt::join(
      items.begin(), items.begin() + static_cast<int64_t>(std::min(most, items.size())), ", "));
  return items.size() > most ? fmt::format("{} and {} more", shown, items.size() - most) : shown;
}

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
        plan_(layout_.width) {
    for (int64_t j = 0; j < std::ssize(layout_.names); ++j) positions_.emplace(layout_.names[j], j);
  }

  Unlabelled read() {
    request_.schema != nullptr ? plan_like(*request_.schema) : plan_afresh();
    table_ = formats::read_table(text_, layout_, plan_);
    if (table_.rows == 0) text_.file().fail("the file has no rows.");
    for (int64_t j = 0; j < layout_.width; ++j) {
      if (plan_[j].role == Role::kWords) settle_words(j);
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
  std::string name(int64_t j) const { return layout_.names.empty() ? "" : layout_.names[j]; }
  ColumnView view(int64_t slot) const { return {&table_.values[slot], table_.slots, table_.rows}; }

  std::string available() const {
    if (layout_.names.empty()) {
      return fmt::format("The file has no header, so its columns are 1 to {}.", layout_.width);
    }
    std::vector<std::string> names(layout_.names.size());
    std::ranges::transform(layout_.names, names.begin(), formats::quoted);
    return fmt::format("The columns are {}.", list_some(names, 30));
  }

  std::optional<int64_t> find_named(const std::string& wanted) const {
    const auto [first, last] = positions_.equal_range(wanted);
    if (first == last) return {};
    if (std::next(first) != last) {
      text_.file().fail(
          fmt::format("two columns are named {}. Rename one.", formats::quoted(wanted)));
    }
    return first->second;
  }

  int64_t resolve(const std::string& given, std::string_view option) const {
    if (const auto found = find_named(given)) return *found;
    int64_t number = 0;
    const char* const end = given.data() + given.size();
    if (std::from_chars(given.data(), end, number).ptr == end && number >= 1 &&
        number <= layout_.width) {
      return number - 1;
    }
    text_.file().fail(
        fmt::format("{} {} is not a column. {}", option, formats::quoted(given), available()));
  }

  std::set<int64_t> resolve_all(const std::vector<std::string>& given,
                                std::string_view option) const {
    std::set<int64_t> columns;
    for (const std::string& one : given) columns.insert(resolve(one, option));
    return columns;
  }

  void plan_afresh() {
    const ReadOptions& options = request_.options;
    const std::set<int64_t> ignored = resolve_all(options.ignore, "--ignore");
    categorical_ = resolve_all(options.categorical, "--categorical");
    kept_ = resolve_all(options.keep, "--keep");
    int64_t label = layout_.width - 1;
    while (label > 0 && ignored.contains(label)) --label;
    if (!options.label.empty()) label = resolve(options.label, "--label");
    plan_[label].role = Role::kLabel;
    schema().label = {.name = name(label), .position = label};
    schema().width = layout_.width;
    result_.label_is_categorical = categorical_.contains(label);

    for (int64_t j = 0; j < layout_.width; ++j) {
      if (j == label || ignored.contains(j)) continue;
      const bool numbers = layout_.all_numbers[j] && !categorical_.contains(j);
      plan_[j] = {numbers ? Role::kNumber : Role::kWords, std::ssize(schema().columns)};
      schema().columns.push_back({.name = name(j), .position = j});
    }
    if (schema().columns.empty()) {
      text_.file().fail(
          "the table needs a label and at least one other column. Cells may be "
          "separated by commas, semicolons, tabs or spaces.");
    }
  }

  /// Columns match by name where both files have names, and else by their place.
  void plan_like(const Schema& known) {
    schema() = known;
    const bool by_name =
        !layout_.names.empty() &&
        std::ranges::any_of(known.columns, [](const Column& c) { return !c.name.empty(); });
    const bool label_absent = layout_.width == known.width - 1;
    const bool features_only = layout_.width == known.inputs;
    if (!by_name && layout_.width != known.width &&
        (request_.labelled || !(label_absent || features_only))) {
      text_.file().fail(
          fmt::format("the file has {}, but the training file had {} with its label{}.",
                      counted(layout_.width, "column"), known.width,
                      request_.labelled ? ", which is needed here" : ""));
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
      plan_[locate(column, slot)] = {column.categories ? Role::kWords : Role::kNumber, slot};
    }
    if (request_.labelled) plan_[locate(known.label, -1)].role = Role::kLabel;
  }

  /// Turns a column's codes into numbers, or into indices of its sorted categories.
  void settle_words(int64_t j) {
    const int64_t slot = plan_[j].slot;
    const std::vector<formats::Word>& words = table_.words[slot];
    const bool is_text = request_.schema != nullptr || categorical_.contains(j);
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
    if (kept_.contains(j) || categorical_.contains(j)) return {};
    if (plan_[j].role == Role::kWords && table_.words[slot].empty()) return "empty";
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
      if (!column.name.empty()) find_named(column.name);  // Prediction could not tell twins apart.
      slots.push_back(slot);
      columns.push_back(std::move(column));
    }
    if (columns.empty()) {
      text_.file().fail(fmt::format("no column is left to learn from: {}. --keep keeps one.",
                                    list_some(left_out_)));
    }
    schema().columns = std::move(columns);
    return slots;
  }

  void note_unseen_categories(const Schema& known) {
    std::vector<std::string> unseen;
    for (int64_t slot = 0; slot < known.inputs; ++slot) {
      const std::optional<std::vector<std::string>>& categories = known.columns[slot].categories;
      std::vector<std::string> words;
      for (const formats::Word& word : table_.words[slot]) {
        if (categories && !std::ranges::binary_search(*categories, canonical(word.text)))
          words.push_back(formats::quoted(word.text));
      }
      if (!words.empty())
        unseen.push_back(fmt::format("{} ({})", known.columns[slot].title(), list_some(words, 3)));
    }
    if (unseen.empty()) return;
    result_.data.notes.push_back(
        fmt::format("Not seen in training, and so without effect: {}.", list_some(unseen)));
  }

  void describe() {
    const std::map<char, std::string_view> separators{
        {',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}, {'|', "bars"}, {' ', "spaces"}};
    std::vector<std::string>& notes = result_.data.notes;
    notes.push_back(fmt::format(
        "{}: {} and {}, separated by {}{}, with {} header{}.", text_.file().name(),
        counted(table_.rows, "row"), counted(layout_.width, "column"),
        separators.at(layout_.dialect.separator),
        layout_.dialect.decimal == ',' ? ", with decimal commas" : "",
        layout_.names.empty() ? "no" : "a",
        layout_.title_lines > 0 ? ", below " + counted(layout_.title_lines, "title line") : ""));

    const at::Tensor& x = result_.data.x;
    std::vector<std::string> encoded;
    std::vector<std::string> filled;
    const at::Tensor missing = std::isnan(x.sum().item<double>()) ? x.isnan().sum(0) : at::Tensor();
    for (int64_t slot = 0; slot < schema().inputs; ++slot) {
      const Column& column = schema().columns[slot];
      const int64_t cells = missing.defined() ? missing.const_data_ptr<int64_t>()[slot] : 0;
      if (cells > 0) filled.push_back(fmt::format("{} ({})", column.title(), cells));
      if (column.categories && request_.schema == nullptr) {
        encoded.push_back(fmt::format("{} ({})", column.title(), column.categories->size()));
      }
    }
    if (request_.schema != nullptr) note_unseen_categories(*request_.schema);
    if (!encoded.empty()) notes.push_back(fmt::format("One-hot encoded: {}.", list_some(encoded)));
    if (!filled.empty()) {
      notes.push_back(
          fmt::format("Missing cells, filled from the training rows: {}.", list_some(filled)));
    }
    if (!left_out_.empty()) {
      notes.push_back(fmt::format("Left out: {}. --keep keeps a column.", list_some(left_out_)));
    }
  }

  const formats::Text& text_;
  const Request& request_;
  formats::TableLayout layout_;
  std::unordered_multimap<std::string, int64_t> positions_;
  std::vector<ColumnPlan> plan_;
  std::set<int64_t> categorical_, kept_;
  formats::Table table_;
  std::vector<std::string> left_out_;
  Unlabelled result_;
};

}  // namespace

Unlabelled read_table_rows(const formats::Text& text, const Request& request) {
  return TableReader(text, request).read();
}

}  // namespace perceptron::data
