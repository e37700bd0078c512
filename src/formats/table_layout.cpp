#include "formats/table_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <unordered_set>

#include "formats/words.h"

namespace perceptron::formats {
namespace {

struct Record {
  const char* start = nullptr;
  std::vector<std::string_view> cells;
  size_t filled = 0;  // the number of cells up to the last that is not empty

  std::string_view cell(size_t j) const { return j < cells.size() ? cells[j] : std::string_view(); }
};

using Records = std::span<const Record>;

/// The first records that are not blank.
std::vector<Record> first_records(const Text& text, const Dialect& dialect, size_t most) {
  std::vector<Record> records;
  Cells cells(text.all(), dialect);
  for (size_t seen = 0;
       !cells.done() && records.size() < most && (seen < 50'000 || records.size() < 8);) {
    Record record{.start = cells.position(), .cells = {}};
    do {
      record.cells.push_back(cells.next());
      if (!record.cells.back().empty()) record.filled = record.cells.size();
      if (std::ssize(record.cells) > kMaxColumns) {
        text.fail_at(record.start, "over 1,000,000 columns. Save such data in LIBSVM format.");
      }
    } while (!cells.record_ended());
    if (record.filled == 0) continue;
    seen += record.cells.size();
    records.push_back(std::move(record));
  }
  return records;
}

/// The commonest number of cells, and the share of the records that have it.
std::pair<size_t, double> usual_length(Records records) {
  std::map<size_t, int> counts;
  for (const Record& record : records) ++counts[record.cells.size()];
  std::pair<size_t, double> best;
  for (const auto& [length, count] : counts) {
    const double share = count / static_cast<double>(records.size());
    if (share >= best.second) best = {length, share};
  }
  return best;
}

char find_separator(const Text& text) {
  char best = ' ';
  double best_share = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {  // Commas are the likeliest inside a cell.
    const auto records = first_records(text, {separator, '.', text.newline()}, 64);
    const auto [length, share] = usual_length(records);
    if (length < 2 || share <= 1.2 * best_share) continue;
    best = separator;
    best_share = share;
  }
  return best;
}

/// "1,234" alone could be a thousand and more, except between semicolons, where it is the custom.
char find_decimal(Records records, char separator) {
  for (const Record& record : records) {
    for (const std::string_view cell : record.cells) {
      const size_t comma = cell.find(',');
      if (comma == std::string_view::npos || !to_number(cell, ',')) continue;
      const double size = std::abs(*to_number(cell, ','));
      const bool grouped = cell.size() - comma == 4 && size >= 1 && size < 1000;
      if (separator == ';' || !grouped) return ',';
    }
  }
  return '.';
}

class Inspector {
 public:
  Inspector(const Text& text, const HeaderHint& hint) : text_(text), hint_(hint) {
    layout_.dialect = {find_separator(text), '.', text.newline()};
    all_ = first_records(text, layout_.dialect, 1000);
    if (all_.empty()) text.file().fail("the file has no rows.");
    layout_.dialect.decimal = find_decimal(all_, layout_.dialect.separator);
    rest_ = all_;
  }

  TableLayout inspect() {
    const size_t usual = usual_length(all_).first;
    for (const Record& record : all_) {
      if (record.cells.size() == usual) width_ = std::max(width_, record.filled);
    }
    skip_titles();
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

  /// Words alone, above rows that hold numbers.
  bool reads_as_names(size_t index) const {
    return index + 1 < rest_.size() && !has_number(rest_[index]) &&
           rest_[index].filled + 1 >= width_ && rest_[index].filled > 1 &&
           has_number(rest_[index + 1]);
  }

  void skip_titles() {
    size_t titles = 0;
    const auto is_remark = [&](const Record& record) {
      const bool lone = record.filled == 1 && width_ > 1 && !is_number(record.cells[0]);
      const bool opens_with_word = !is_number(record.cells[0]) && !is_missing(record.cells[0]);
      const bool misfit = record.cells.size() < width_ - 1 || record.filled > width_;
      return lone || (misfit && (record.cells[0].starts_with('#') || !has_number(record))) ||
             (misfit && opens_with_word && layout_.dialect.separator == ' ');
    };
    while (titles + 1 < rest_.size() && is_remark(rest_[titles]) && !reads_as_names(titles))
      ++titles;
    // Whatever stands above an unmistakable header is a title too, unless it could be a row.
    for (size_t i = titles; i < 8 && i + 1 < rest_.size(); ++i) {
      if (rest_[i].filled == width_ && has_number(rest_[i]) && is_number(rest_[i].cells[0])) break;
      if (reads_as_names(i) && rest_[i].filled == width_ && count_blanks(rest_[i]) <= 1) {
        titles = i;
        break;
      }
      if (rest_[i].filled == width_ && layout_.dialect.separator != ' ') break;
    }
    layout_.title_lines = static_cast<int64_t>(titles);
    rest_ = rest_.subspan(titles);
  }

  size_t count_blanks(const Record& record) const {
    return std::ranges::count_if(std::span(record.cells).first(width_), is_missing);
  }

  /// Numbers that go up by one, such as the 0, 1, 2 that pandas gives to nameless columns.
  bool counts_columns(const Record& record) const {
    std::vector<double> numbers;
    for (const std::string_view cell : record.cells) {
      if (const auto number = to_number(cell)) numbers.push_back(*number);
    }
    const auto skips = [](double a, double b) { return b != a + 1; };
    return numbers.size() >= 2 && std::ranges::adjacent_find(numbers, skips) == numbers.end();
  }

  bool has_header() const {
    if (hint_.present) return *hint_.present;
    const Record& first = rest_[0];
    const Records below = rest_.subspan(1);
    if (hint_.known_names) {
      const std::unordered_set<std::string_view> known(hint_.known_names->begin(),
                                                       hint_.known_names->end());
      const auto matches =
          std::ranges::count_if(first.cells, [&](auto c) { return known.contains(c); });
      if (matches > 0 && 2 * matches >= std::ssize(known)) return true;
    }
    size_t names = 0;      // words above columns of numbers
    size_t strangers = 0;  // words that a column of categories never repeats
    size_t values = 0;     // cells like those below them
    bool odd_last = false;
    for (size_t j = 0; j < width_; ++j) {
      const std::string_view cell = first.cell(j);
      if (is_missing(cell)) continue;
      const auto [numbers, words] = count_kinds(below, j);
      std::unordered_set<std::string_view> distinct;
      if (words >= numbers) {
        for (const Record& record : below) distinct.insert(record.cell(j));
      }
      if (numbers > words) {
        ++(is_number(cell) ? values : names);
      } else if (distinct.contains(cell)) {
        ++values;
      } else if (2 * distinct.size() <= below.size() && !below.empty()) {
        ++strangers;
        odd_last = j + 1 == width_;
      }
    }
    if (names > 0 && names >= values) return true;
    if (values == 0) return strangers > 0 && !hint_.known_names;
    const bool from_zero = first.cell(0) == "0" || (first.cell(0).empty() && first.cell(1) == "0");
    const bool nameless = from_zero && below.size() >= 8 && width_ >= 3 &&
                          !column_reaches(below, width_ - 1, first.cell(width_ - 1));
    if (counts_columns(first) && (names + strangers > 0 || nameless)) return true;
    if (hint_.known_names || (names == 0 && !odd_last)) return false;
    text_.fail_at(first.start,
                  "this line reads partly as column names and partly as data. If it is data, mend "
                  "any stray word and pass --no-header; if not, pass --header.");
  }

  static bool column_reaches(Records records, size_t column, std::string_view cell) {
    return std::ranges::any_of(records, [&](const Record& r) { return r.cell(column) == cell; });
  }

  void take_header() {
    std::vector<std::string_view> cells = rest_[0].cells;
    if (cells.size() == width_ + 1 && cells[0] == "#") cells.erase(cells.begin());  // numpy
    if (cells[0].starts_with("# ")) cells[0].remove_prefix(2);
    if (cells.size() + 1 == width_ && rest_.size() > 1 &&
        rest_[1].cells[0] != rest_.back().cells[0]) {
      cells.insert(cells.begin(), "");  // R gives its column of row names no heading.
    }
    while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
    if (cells.size() != width_) {
      text_.fail_at(rest_[0].start, fmt::format("the header has {} names, but the rows have {} "
                                                "cells. Give each column one name.",
                                                cells.size(), width_));
    }
    for (const std::string_view cell : cells) layout_.names.push_back(unescape(cell));
    rest_ = rest_.subspan(1);
  }

  const Text& text_;
  const HeaderHint& hint_;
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
