#include "formats/table_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "formats/words.h"
#include "support/lowercase.h"

namespace perceptron::formats {
namespace {

/// What the cells of a first row say it is, next to the columns below them.
struct Votes {
  size_t names = 0;      // words above columns of numbers
  size_t strangers = 0;  // words that a column of categories never repeats
  size_t values = 0;     // cells like those below them
  bool last_is_stranger = false;
};

class Inspector {
 public:
  Inspector(const Text& text, const HeaderHint& hint) : text_(text), hint_(hint) {
    if (hint.known_names) {
      for (const std::string& name : *hint.known_names) known_.insert(lowercase(name));
    }
    layout_.dialect = {';', '.', text.newline()};
    // Under a lone known name, a comma is a decimal one.
    all_ = first_records(text, layout_.dialect, 1);
    if (all_.empty() || all_[0].cells.size() > 1 || !names_known(all_[0]))
      layout_.dialect.separator = find_separator(text);
    all_ = first_records(text, layout_.dialect, 1000);
    if (all_.empty()) text.file().fail("the file has no rows.");
    layout_.dialect.decimal = find_decimal(text, all_, layout_.dialect.separator);
    rest_ = all_;
  }

  TableLayout inspect() {
    const size_t usual = usual_length(all_).first;
    width_ = std::min(usual, hint_.least_width);
    for (const Record& record : all_) {
      if (record.cells.size() == usual) width_ = std::max(width_, record.filled);
    }
    layout_.title_lines = static_cast<int64_t>(count_titles());
    rest_ = rest_.subspan(layout_.title_lines);
    if (rest_[0].filled == width_ + 1 && usual > width_) ++width_;  // An empty last column's name.
    if (has_header()) take_header();

    layout_.width = static_cast<int64_t>(width_);
    if (rest_.empty()) text_.file().fail("the file has a header but no rows.");
    layout_.body = {rest_[0].start, text_.all().data() + text_.all().size()};
    for (size_t j = 0; j < width_; ++j) {
      const auto [numbers, words] = count_kinds(rest_, j);
      layout_.all_numbers.push_back(numbers > 0 && words == 0);
    }
    return layout_;
  }

 private:
  bool is_number(std::string_view cell) const {
    return to_number(cell, layout_.dialect.decimal).has_value();
  }

  bool has_number(const Record& record) const {
    return std::ranges::any_of(record.cells, [&](auto cell) { return is_number(cell); });
  }

  std::pair<size_t, size_t> count_kinds(Records records, size_t column) const {
    std::pair<size_t, size_t> kinds;
    for (const Record& record : records) {
      const std::string_view cell = record.cell(column);
      if (!is_missing(cell)) ++(is_number(cell) ? kinds.first : kinds.second);
    }
    return kinds;
  }

  /// Half of the known names will do, unless they are numbers, which any row might hold.
  bool names_known(const Record& record) const {
    std::unordered_set<std::string> found;
    for (const std::string_view cell : record.cells) {
      if (known_.contains(lowercase(cell))) found.insert(lowercase(cell));
    }
    const bool words = std::ranges::any_of(found, [&](auto& name) { return !is_number(name); });
    return !found.empty() && (words ? 2 : 1) * found.size() >= known_.size();
  }

  /// Words alone, above a row that holds numbers.
  bool reads_as_names(size_t i) const {
    return i + 1 < all_.size() && all_[i].filled > 1 && all_[i].filled + 1 >= width_ &&
           !has_number(all_[i]) && has_number(all_[i + 1]);
  }

  /// A line that cannot be a row of this table, and does not look like a broken one.
  bool is_remark(const Record& record) const {
    const std::string_view first = record.cells[0];
    if (is_number(first) || (is_missing(first) && has_number(record))) return false;
    const bool misfit = record.cells.size() + 1 < width_ || record.filled > width_;
    const bool prose =
        first.starts_with('#') || layout_.dialect.separator == ' ' || !has_number(record);
    return (record.filled == 1 && width_ > 1) || (misfit && prose);
  }

  size_t count_titles() const {
    size_t titles = 0;
    while (titles + 1 < all_.size() && is_remark(all_[titles]) && !reads_as_names(titles)) ++titles;
    // A comment or a line with gaps is a title too, if an unmistakable header follows.
    for (size_t i = titles; i < std::min<size_t>(8, all_.size()) && !is_number(all_[i].cells[0]);
         ++i) {
      const auto later = std::span(all_[i].cells).subspan(1);
      const bool whole = all_[i].filled == width_ &&
                         std::ranges::none_of(later.first(width_ - 1), &std::string_view::empty);
      const bool clean = whole && std::ranges::none_of(later.first(width_ - 1), is_missing);
      if (clean && reads_as_names(i) && (all_[i].cells[0].empty() || !is_missing(all_[i].cells[0])))
        return i;
      if (whole && !all_[i].cells[0].starts_with('#')) break;
    }
    return titles;
  }

  /// Numbers that go up by one, such as years.
  static bool counts_columns(const Record& record) {
    std::vector<double> numbers;
    for (const std::string_view cell : record.cells) {
      if (const auto number = to_number(cell)) numbers.push_back(*number);
    }
    const auto skips = [](double a, double b) { return b != a + 1; };
    return numbers.size() >= 2 && std::ranges::adjacent_find(numbers, skips) == numbers.end();
  }

  /// The 0, 1, 2 that pandas puts over nameless columns, ending on a value that is no label.
  bool is_default_header(const Record& first, Records below) const {
    const size_t index = first.cells[0].empty() ? 1 : 0;
    for (size_t j = index; j < width_; ++j) {
      if (first.cell(j) != std::to_string(j - index)) return false;
    }
    const auto repeats = [&](const Record& r) {
      return r.cell(width_ - 1) == first.cell(width_ - 1);
    };
    return width_ - index >= 3 && below.size() >= 2 && std::ranges::none_of(below, repeats);
  }

  Votes count_votes(const Record& first, Records below) const {
    Votes votes;
    for (size_t j = 0; j < width_; ++j) {
      const std::string_view cell = first.cell(j);
      if (is_missing(cell)) continue;
      const auto [numbers, words] = count_kinds(below, j);
      if (numbers > words) {
        ++(is_number(cell) ? votes.values : votes.names);
        continue;
      }
      std::unordered_set<std::string_view> distinct;
      for (const Record& record : below) distinct.insert(record.cell(j));
      if (distinct.contains(cell)) {
        ++votes.values;
      } else if (!below.empty() && 2 * distinct.size() <= below.size()) {
        ++votes.strangers;
        votes.last_is_stranger = j + 1 == width_;
      }
    }
    return votes;
  }

  bool has_header() const {
    if (hint_.present) return *hint_.present;
    const Record& first = rest_[0];
    if (names_known(first) || is_default_header(first, rest_.subspan(1))) return true;
    const auto [names, strangers, values, last_is_stranger] = count_votes(first, rest_.subspan(1));
    if (names > values || (names > 0 && names == values && !has_number(first))) return true;
    if (values == 0) return strangers > 0 && !hint_.known_names;
    if (counts_columns(first) && names + (hint_.known_names ? 0 : strangers) > 0) return true;
    if (hint_.known_names || (names == 0 && !last_is_stranger)) return false;
    text_.fail_at(first.start,
                  "this line reads partly as column names and partly as data. If it is data, fix "
                  "any stray word and pass `header=false`; if not, pass `header=true`.");
  }

  /// R heads no column over its row names, which it quotes, or else counts from 1.
  bool starts_with_row_names(Records rows) const {
    std::unordered_set<std::string_view> seen;
    return std::ranges::all_of(rows, [&](const Record& row) {
      const std::string_view name = row.cells[0];
      return seen.insert(name).second &&
             (*row.start == '"' || !is_number(name) || name == std::to_string(seen.size()));
    });
  }

  void take_header() {
    const Record& header = rest_[0];
    rest_ = rest_.subspan(1);
    std::vector<std::string_view> cells = header.cells;
    if (cells.size() == width_ + 1 && cells[0] == "#") cells.erase(cells.begin());  // numpy
    if (cells[0].starts_with("# ")) cells[0].remove_prefix(2);
    if (cells.size() + 1 == width_ && starts_with_row_names(rest_)) cells.insert(cells.begin(), "");
    while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
    if (cells.size() != width_) {
      text_.fail_at(
          header.start,
          fmt::format("the header has {} names, but the rows have {} cells. Give each column one "
                      "name; a cell that holds the separator needs quotes.",
                      cells.size(), width_));
    }
    for (const std::string_view cell : cells) layout_.names.push_back(unescape(cell));
  }

  const Text& text_;
  const HeaderHint& hint_;
  std::unordered_set<std::string> known_;  // in lower case
  TableLayout layout_;
  std::vector<Record> all_;
  Records rest_;  // those not yet taken as a title or the header
  size_t width_ = 0;
};

}  // namespace

TableLayout inspect_table(const Text& text, const HeaderHint& hint) {
  return Inspector(text, hint).inspect();
}

}  // namespace perceptron::formats
