#include "formats/table_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "formats/amount.h"
#include "formats/arff.h"
#include "formats/unicode.h"
#include "formats/words.h"

namespace perceptron::formats {
namespace {

constexpr size_t kMostTitles = 50;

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
      for (const std::string& name : *hint.known_names) known_.insert(fold_case(name));
    }
    layout_.dialect = {';', text.newline(), /*single_quotes=*/text.all().starts_with('\'')};
    // Under a lone known name, a comma is a decimal one.
    all_ = first_records(text, layout_.dialect, 1, text.all());
    if (all_.empty() || all_[0].cells.size() > 1 || !names_known(all_[0]))
      layout_.dialect.separator = find_separator(text, layout_.dialect);
    all_ = first_records(text, layout_.dialect, kSampleRecords, text.all());
    if (all_.empty()) text.file().fail("the file has no rows.");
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
    if (rest_.empty() && !hint_.known_names)
      text_.file().fail("the file has a header but no rows.");
    const size_t above = all_.size() - rest_.size();
    layout_.body = {above > 0 ? all_[above - 1].end : text_.all().data(),
                    text_.all().data() + text_.all().size()};
    layout_.sample.assign(rest_.begin(), rest_.end());
    return layout_;
  }

 private:
  /// Not one with a unit, which could as well be a name, such as "3rd" or "30 days".
  static bool is_number(std::string_view cell) {
    const std::optional<Amount> amount = read_amount(cell);
    return amount && (amount->unit.empty() || amount->unit == "%" || amount->is_money);
  }

  static bool has_number(const Record& record) {
    return std::ranges::any_of(record.cells, is_number);
  }

  /// The column's numbers and its words.
  static std::pair<size_t, size_t> count_kinds(Records records, size_t column) {
    std::pair<size_t, size_t> kinds;
    for (const Record& record : records) {
      const std::string_view cell = record.cell(column);
      if (!is_missing(cell)) ++(read_amount(cell) ? kinds.first : kinds.second);
    }
    return kinds;
  }

  /// Half of the known names will do, unless they are numbers, which any row might hold.
  bool names_known(const Record& record) const {
    std::unordered_set<std::string> found;
    if (known_.empty()) return false;
    for (const std::string_view cell : record.cells) {
      if (std::string name = fold_case(cell); known_.contains(name)) found.insert(std::move(name));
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
    // A later file's header is known. Without one, a row with gaps is still a row.
    for (size_t i = 0; i < std::min<size_t>(kMostTitles, all_.size()) && hint_.present != false;
         ++i) {
      const Record& line = all_[i];
      if (line.cells.size() + 1 >= width_ && !is_number(line.cells[0]) && names_known(line) &&
          is_remark(all_[0]))
        return i;
    }
    const bool has_gaps = hint_.known_names || hint_.present == false;
    const auto is_title = [&](size_t i) {
      return is_remark(all_[i]) && !reads_as_names(i) &&
             (!has_gaps || all_[i].cells.size() != width_ || all_[i].cells[0].starts_with('#'));
    };
    size_t titles = 0;
    while (titles + 1 < all_.size() && is_title(titles)) ++titles;
    if (hint_.present == false) return titles;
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

  /// The 0, 1, 2 that pandas puts over nameless columns.
  bool is_default_header(const Record& first) const {
    const size_t index = first.cells[0].empty() ? 1 : 0;
    for (size_t j = index; j < width_; ++j) {
      if (first.cell(j) != std::to_string(j - index)) return false;
    }
    return width_ - index >= 3;
  }

  /// Whether the first row's cell in this column comes again below.
  static bool recurs(const Record& first, Records below, size_t j) {
    return std::ranges::any_of(below, [&](const Record& r) { return r.cell(j) == first.cell(j); });
  }

  Votes count_votes(const Record& first, Records below) const {
    Votes votes;
    for (size_t j = 0; j < width_; ++j) {
      const std::string_view cell = first.cell(j);
      if (is_missing(cell)) continue;
      const auto [numbers, words] = count_kinds(below, j);
      if (numbers > words) {
        const bool has_units = std::ranges::any_of(below, [&](const Record& r) {
          return read_amount(r.cell(j)) && !is_number(r.cell(j));
        });
        ++(is_number(cell) || (has_units && read_amount(cell)) ? votes.values : votes.names);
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
    std::vector<Record> below;  // A header may come again, where files were joined.
    std::ranges::copy_if(rest_.subspan(1), std::back_inserter(below), [&](const Record& record) {
      return has_number(first) || record.cells != first.cells;
    });
    const auto is_asked = [&](const std::string& name) {
      return !is_number(name) && std::ranges::count(first.cells, name) > 0;
    };
    if (names_known(first) || std::ranges::any_of(hint_.asked_names, is_asked)) return true;
    const bool numbered = is_default_header(first) && below.size() >= 2;
    if (numbered && !recurs(first, below, width_ - 1) &&
        (!hint_.known_names || width_ > hint_.least_width))
      return true;
    const auto [names, strangers, values, last_is_stranger] = count_votes(first, below);
    if (names > values || (names > 0 && names == values && !has_number(first))) return true;
    if (values == 0) return strangers > 0 && !hint_.known_names;
    if (counts_columns(first) && names + (hint_.known_names ? 0 : strangers) > 0) return true;
    // In a very short file, a class of one row is no surprise.
    const bool odd_label = last_is_stranger && (below.size() >= 10 || !recurs(first, below, 0));
    if (hint_.known_names || (names == 0 && !odd_label && !numbered)) return false;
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
    if (!std::ranges::all_of(cells, [](auto cell) { return cell.empty() || is_number(cell); })) {
      layout_.header = {header.start, header.end};
    }
    if (hint_.known_names || rest_.size() < 3 ||
        std::string_view(rest_[0].start, rest_[0].end) == layout_.header)
      return;
    const Votes second = count_votes(rest_[0], rest_.subspan(1));
    if (second.names < 2 || second.values > 0) return;
    text_.fail_at(
        rest_[0].start,
        fmt::format(
            "this row and line {} both read as headers. Leave one of them out with `skip_lines`.",
            text_.line_of(header.start)));
  }

  const Text& text_;
  const HeaderHint& hint_;
  std::unordered_set<std::string> known_;  // case-folded
  TableLayout layout_;
  std::vector<Record> all_;
  Records rest_;  // those not yet taken as a title or the header
  size_t width_ = 0;
};

}  // namespace

TableLayout inspect_table(const Text& text, const HeaderHint& hint) {
  return is_arff(text) ? inspect_arff(text) : Inspector(text, hint).inspect();
}

}  // namespace perceptron::formats
