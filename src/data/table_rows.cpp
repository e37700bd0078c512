// A table from its cells to a Dataset. In training, this is the one stage that decides the plan. A
// later file is read by that plan.

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "data/documents.h"
#include "data/matching.h"
#include "data/spelling.h"
#include "data/table_notes.h"
#include "data/table_plan.h"

namespace perceptron::data {
namespace {

using formats::Role;

/// The square of a larger value would overflow.
constexpr double kLargestValue = 1e150;

formats::HeaderHint header_hint(const Request& request) {
  const ReadOptions& options = request.options;
  formats::HeaderHint hint{.present = options.header,
                           .asked_names = {options.label, options.group}};
  for (const auto& names :
       {options.ignore, options.keep, options.categorical, options.text, options.id}) {
    hint.asked_names.insert(hint.asked_names.end(), names.begin(), names.end());
  }
  std::erase(hint.asked_names, "");
  if (request.schema == nullptr) return hint;
  hint.known_names.emplace();
  hint.least_width = request.schema->columns.size();
  for (const Column& column : request.schema->columns) {
    if (!column.name.empty()) hint.known_names->push_back(column.name);
  }
  return hint;
}

formats::TableLayout layout_of(const formats::Text& text, const Request& request) {
  if (request.frame != nullptr) return frame_layout(*request.frame, text);
  if (text.file().first_line > 1) {
    formats::TableLayout layout = **request.layout;
    layout.body = text.all();
    return layout;
  }
  formats::TableLayout layout = formats::inspect_table(text, header_hint(request));
  if (request.layout != nullptr) *request.layout = layout;
  return layout;
}

class TableReader {
 public:
  TableReader(const formats::Text& text, const Request& request)
      : text_(text),
        request_(request),
        training_(request.schema == nullptr),
        layout_(layout_of(text, request)),
        plan_(text, layout_, request),
        columns_(plan_.schema.columns),
        speller_(text, layout_, request.options.decimal,
                 training_ ? '\0' : plan_.schema.separator) {}

  Unlabelled read() {
    read_cells();
    if (table_.rows == 0) text_.file().fail("the file has no rows.");
    for (size_t slot = 0; slot < columns_.size(); ++slot) {
      if (!has_words(slot)) continue;
      if (training_) decide_kind(slot);
      if (columns_[slot].kind == Kind::kNumber) speller_.observe(table_.words[slot]);
    }
    for (size_t slot = 0; slot < columns_.size(); ++slot) {
      if (has_words(slot)) settle_words(slot);
    }
    Dataset& data = result_.data;
    data.x = at::from_blob(table_.values.get(), {table_.rows, table_.slots}, at::kDouble);
    const std::vector<ColumnProfile> profiles = profile_columns(data.x);
    for (size_t slot = 0; slot < columns_.size() && training_; ++slot) {
      if (columns_[slot].kind == Kind::kNumber) check_numbers(slot, profiles[slot]);
    }
    data.notes =
        table_notes({text_, layout_, table_, columns_, plan_.places, profiles, request_.schema});
    data.x = adopt(std::move(table_.values), {table_.rows, table_.slots});
    keep_features();
    for (const std::string& name : request_.options.id) copy_id(plan_.resolve(name, "`id`"));
    if (!request_.options.group.empty())
      read_groups(plan_.resolve(request_.options.group, "`group`"));
    if (request_.options.lines) data.lines = at::tensor(text_.lines_of(table_.starts));
    result_.labels = std::move(table_.labels);
    return std::move(result_);
  }

 private:
  bool has_words(size_t slot) const {
    return wanted_.columns[plan_.places[slot]].role == Role::kWords;
  }
  ColumnView view(size_t slot) const { return {&table_.values[slot], table_.slots, table_.rows}; }

  /// Plain numbers come straight from the text. A column that turns out to hold more is read again.
  void read_cells() {
    wanted_ = {.columns = std::vector<formats::ColumnPlan>(layout_.width),
               .every_row = !plan_.label,
               .starts = request_.options.lines};
    if (plan_.label) wanted_.columns[*plan_.label].role = Role::kLabel;
    for (size_t slot = 0; slot < columns_.size(); ++slot) {
      const int64_t j = plan_.places[slot];
      if (wanted_.columns[j].role != Role::kSkip)
        text_.file().fail("two of the model's columns are one in this file.");
      const auto mark = columns_[slot].kind == Kind::kNumber
                            ? speller_.plain_mark(j, columns_[slot])
                            : std::nullopt;
      wanted_.columns[j] = {mark ? Role::kNumber : Role::kWords, static_cast<int64_t>(slot),
                            mark.value_or(0)};
    }
    table_ = formats::read_table(text_, layout_, wanted_);
    for (size_t slot = 0; slot < columns_.size(); ++slot) {
      formats::ColumnPlan& cells = wanted_.columns[plan_.places[slot]];
      if (table_.irregular[slot]) cells.role = Role::kWords;
      if (training_ && cells.role == Role::kNumber) columns_[slot].decimal = cells.decimal;
    }
    if (std::ranges::count(table_.irregular, true) == 0) return;
    table_ = {};
    table_ = formats::read_table(text_, layout_, wanted_);
  }

  formats::Table read_words_at(int64_t j) const {
    formats::TableRequest one{std::vector<formats::ColumnPlan>(layout_.width), wanted_.every_row};
    one.columns[j].role = Role::kWords;
    return formats::read_table(text_, layout_, one);
  }

  void decide_kind(size_t slot) {
    Kind& kind = columns_[slot].kind;
    if (!plan_.decided.contains(plan_.places[slot])) kind = kind_of(table_.words[slot]);
    if (kind > Kind::kText && plan_.kept.contains(plan_.places[slot])) kind = Kind::kCategory;
  }

  /// Turns a column's codes into numbers, or into indices of its categories.
  void settle_words(size_t slot) {
    Column& column = columns_[slot];
    const Words& words = table_.words[slot];
    if (column.kind == Kind::kText)
      result_.data.documents[static_cast<int64_t>(slot)] = cut_into_words(words);
    if (column.kind >= Kind::kText) return;
    const std::vector<double> values = column.kind == Kind::kNumber
                                           ? speller_.values_of(words, column, training_)
                                           : categorize(words, column);
    const ColumnView cells = view(slot);
    for (int64_t i = 0; i < cells.rows; ++i) cells[i] = values[static_cast<size_t>(cells[i])];
  }

  static std::vector<double> categorize(const Words& words, Column& column) {
    const std::vector<std::string> known =
        std::exchange(column.categories, std::vector<std::string>())
            .value_or(std::vector<std::string>());
    std::map<std::string, std::vector<size_t>> spellings;
    for (size_t code = 0; code < words.size(); ++code) {
      const std::string& cell = words[code].text;
      if (column.matching == Matching::kByValue && formats::is_missing(cell) &&
          std::ranges::count(known, cell) == 0)
        continue;
      spellings[category_key(cell, column.matching)].push_back(code);
    }
    std::vector<double> values(words.size(), NAN);
    for (const auto& [category, codes] : spellings) {
      for (const size_t code : codes) values[code] = static_cast<double>(column.categories->size());
      column.categories->push_back(category);
    }
    return values;
  }

  void check_numbers(size_t slot, const ColumnProfile& profile) {
    Column& column = columns_[slot];
    const int64_t j = plan_.places[slot];
    const bool kept = plan_.kept.contains(j);
    const bool unnamed_first = j == 0 && !layout_.names.empty() && column.name.empty();
    if (!kept && table_.slots > 1 && numbers_rows(view(slot), column.name, unnamed_first)) {
      column.kind = Kind::kId;
      return;
    }
    const bool upper = profile.high - profile.mean > profile.mean - profile.low;
    const double reach = upper ? profile.high - profile.mean : profile.mean - profile.low;
    const bool huge = !(std::max(-profile.low, profile.high) < kLargestValue);
    // An outlier swells the deviation, but never past this. The test spares most columns a second
    // pass.
    const bool far =
        reach > std::min(7.0, std::sqrt(static_cast<double>(table_.rows - profile.missing) / 4)) *
                    profile.deviation;
    if (!huge && (kept || !far)) return;
    const ColumnView cells = view(slot);
    int64_t row = 0;
    for (int64_t i = 0; i < cells.rows; ++i) {
      const auto size = [&](double value) {
        return huge ? std::abs(value) : upper ? value : -value;
      };
      if (std::isnan(cells[row]) || size(cells[i]) > size(cells[row])) row = i;
    }
    if (!huge && !stands_alone(cells, cells[row])) return;
    const formats::Table again = read_words_at(j);
    const formats::Word& word = again.words[0][static_cast<size_t>(again.values[row])];
    text_.fail_at(
        word.first,
        fmt::format("{} in {} {}", formats::quoted(word.text), mention(column),
                    huge ? "is too large to compute with. Divide the column by a power of ten."
                         : "lies over a thousand standard deviations from the rest, and would "
                           "flatten them. If it stands for a missing value, leave the cell empty; "
                           "if it is real, name the column in `keep`."));
  }

  void keep_features() {
    Dataset& data = result_.data;
    std::vector<int64_t> slots;
    std::vector<Column> features;
    const auto documents = std::exchange(data.documents, {});
    for (int64_t slot = 0; slot < std::ssize(columns_); ++slot) {
      const bool used = columns_[slot].kind <= Kind::kText;
      if (documents.contains(slot)) data.documents[std::ssize(slots)] = documents.at(slot);
      if (used) slots.push_back(slot);
      (used ? features : plan_.schema.left_out).push_back(std::move(columns_[slot]));
    }
    if (features.empty()) {
      text_.file().fail(
          fmt::format("no column is left to learn from: {}. If one holds words to learn from, name "
                      "it in `text`.",
                      list_left_out(plan_.schema.left_out)));
    }
    if (features.size() < columns_.size()) data.x = data.x.index_select(1, at::tensor(slots));
    columns_ = std::move(features);
    data.schema = plan_.schema;
    data.schema.inputs = data.x.size(1);
  }

  void copy_id(int64_t j) {
    const formats::Table cells = read_words_at(j);
    IdColumn& id = result_.data.ids.emplace_back(
        Column{.name = layout_.names.empty() ? "" : layout_.names[j], .position = j}.title());
    for (int64_t i = 0; i < cells.rows; ++i)
      id.cells.push_back(cells.words[0][static_cast<size_t>(cells.values[i])].text);
  }

  /// Groups match as categories do. A row with a blank there is a group of its own.
  void read_groups(int64_t j) {
    const formats::Table cells = read_words_at(j);
    Column column;
    const std::vector<double> codes = categorize(cells.words[0], column);
    std::vector<int64_t> groups(cells.rows);
    for (int64_t i = 0; i < cells.rows; ++i) {
      const auto word = static_cast<size_t>(cells.values[i]);
      groups[i] = cells.words[0][word].text.empty() ? std::ssize(codes) + i
                                                    : static_cast<int64_t>(codes[word]);
    }
    result_.data.groups = at::tensor(groups);
  }

  const formats::Text& text_;
  const Request& request_;
  bool training_;
  formats::TableLayout layout_;
  TablePlan plan_;
  std::vector<Column>& columns_;  // by slot
  Speller speller_;
  formats::TableRequest wanted_;
  formats::Table table_;
  Unlabelled result_;
};

}  // namespace

Unlabelled read_table_rows(const formats::Text& text, const Request& request) {
  return TableReader(text, request).read();
}

}  // namespace perceptron::data
