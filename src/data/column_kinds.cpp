#include "data/column_kinds.h"

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>

#include "formats/amount.h"
#include "formats/unicode.h"
#include "support/lowercase.h"

namespace perceptron::data {
namespace {

/// How many of a column's distinct values are tested for being dates or sentences, evenly spaced.
constexpr size_t kTestedValues = 300;
/// Names and addresses are mostly shorter, and sentences longer.
constexpr double kSentenceWords = 3.5;
/// Past this many distinct values, those that seldom repeat are no categories.
constexpr int64_t kManyValues = 20;
/// Up to this many distinct numbers can be the levels of a category, as in 0, 1, 2 and 3+.
constexpr int64_t kMostLevels = 10;
constexpr double kLoneDeviations = 1000;

struct Tally {
  int64_t distinct = 0;
  int64_t cells = 0;

  void add(const formats::Word& word) {
    ++distinct;
    cells += word.count;
  }
  bool repeats() const { return 2 * distinct <= cells; }
};

/// The mean of `measure` over the column's values.
template <class Measure>
double mean_over(const Words& words, const Measure& measure) {
  double sum = 0;
  double count = 0;
  for (size_t i = 0; i < words.size(); i += words.size() / kTestedValues + 1) {
    if (formats::is_missing(words[i].text)) continue;
    sum += static_cast<double>(measure(words[i].text));
    ++count;
  }
  return sum / std::max(count, 1.0);
}

bool is_date(const std::string& cell) {
  static const std::regex kDate(
      R"(([a-z]{3,9},? )?()"                                               // a weekday
      R"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})"             // 2024-12-31, 31.12.2024
      R"(|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|\d{4}年\d\d?月\d\d?日)"  // 12/31/24
      R"(|(\d\d?\.?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[- ](\d\d?,? )?\d{2,4})"
      R"()(,?[ t]\d\d?:\d\d.{0,20})?)",  // a time
      std::regex::icase);
  return cell.size() <= 64 && std::regex_match(cell, kDate);
}

/// Whether the numbers among a column's words are measurements, beside which a word is a fault.
bool are_measured(const Tally& numbers, const Tally& others, size_t units) {
  if (others.cells == 0 && units <= 1) return true;
  if (numbers.distinct <= kMostLevels && numbers.repeats())
    return others.cells == 1 && numbers.cells > 2;
  // Codes such as ticket numbers are mostly digits too, but their other values are many and varied.
  const bool codes = units > kMostLevels ||
                     (others.distinct > kManyValues && 10 * others.distinct > numbers.distinct);
  return !codes && numbers.distinct > others.distinct;
}

/// id, ID, row_id, PassengerId, "Unnamed: 0" and the like.
bool is_id_name(const std::string& name) {
  static const std::regex kAnyCase(R"((.*[-_ .])?id|id_.*|index|rownames|unnamed:.*)",
                                   std::regex::icase);
  static const std::regex kCamelCase(".*Id|.*[^A-Z]ID");
  return name.size() <= 200 &&
         (std::regex_match(name, kAnyCase) || std::regex_match(name, kCamelCase));
}

/// A name that says nothing of what a column measures.
bool is_counter_name(const std::string& name) {
  static const std::regex kCounter(
      R"(|#|x|n|i|idx|row|obs|case|record|line|((row|serial|s|sl|sr)[-_ .]*)?(no|nr|num|number)\.?|序号)",
      std::regex::icase);
  return name.size() <= 200 && name != "x" && std::regex_match(name, kCounter);
}

}  // namespace

Kind kind_of(const Words& words) {
  Tally all;
  Tally numbers;
  Tally others;
  std::set<std::string> units;
  for (const formats::Word& word : words) {
    if (formats::is_missing(word.text)) continue;
    const std::optional<formats::Amount> amount = formats::read_amount(word.text);
    all.add(word);
    (amount ? numbers : others).add(word);
    if (amount && !amount->unit.empty()) units.insert(lowercase(amount->unit));
  }
  if (all.cells == 0) return words.size() > 1 ? Kind::kCategory : Kind::kEmpty;
  if (mean_over(words, is_date) > 0.5) return Kind::kDate;
  if (numbers.cells > 0 && are_measured(numbers, others, units.size())) return Kind::kNumber;
  if (!all.repeats() || all.distinct > 5 * kManyValues) {
    formats::WordBreaker breaker;
    // A code such as 7590-VH-12-EG is several words too, but has neither a space nor another
    // script.
    const auto count_words = [&](const std::string& text) {
      return std::ranges::any_of(text, [](unsigned char c) { return c == ' ' || c >= 0x80; })
                 ? breaker.words(text).size()
                 : 1;
    };
    if (all.distinct > 1 && mean_over(words, count_words) >= kSentenceWords) return Kind::kText;
  }
  const bool names =
      all.distinct > kManyValues ? !all.repeats() : all.distinct >= 6 && all.distinct == all.cells;
  return names ? Kind::kId : Kind::kCategory;
}

bool numbers_rows(const ColumnView& column, const std::string& name, bool unnamed_first) {
  if (column[0] != std::floor(column[0])) return false;
  const bool called_id = unnamed_first || is_id_name(name);
  if (!called_id && !is_counter_name(name)) return false;
  std::vector<double> values;
  for (int64_t i = 0; i < column.rows; ++i) {
    if (column[i] != std::floor(column[i])) return false;  // NaN too
    if (i > 0 && i < 16 && !called_id && column[i] == column[i - 1])
      return false;  // a quick way out
    values.push_back(column[i]);
  }
  const bool rising = std::ranges::is_sorted(values);
  std::ranges::sort(values);
  const auto rows = static_cast<double>(column.rows);
  const double low = values.front();
  const double span = values.back() - low + 1;
  const auto distinct = static_cast<double>(std::ranges::unique(values).begin() - values.begin());
  if (called_id) return distinct >= 0.9 * rows;
  // A counter starts near the top, and may have lost some rows or been shuffled.
  return distinct == rows && low >= 0 && low <= 1 + rows / 20 &&
         (rising ? rows >= 6 && span <= (rows >= 20 ? 2 : 1) * rows
                 : rows >= 20 && span <= 1.1 * rows);
}

bool stands_alone(const ColumnView& column, double extreme) {
  double alike = 0;
  double count = 0;
  double mean = 0;
  double squares = 0;  // by Welford's method
  double nearest = INFINITY;
  for (int64_t i = 0; i < column.rows; ++i) {
    if (column[i] == extreme) ++alike;
    if (column[i] == extreme || std::isnan(column[i])) continue;
    const double distance = column[i] - mean;
    mean += distance / ++count;
    squares += distance * (column[i] - mean);
    nearest = std::min(nearest, std::abs(column[i] - extreme));
  }
  return count >= 10 && alike <= 1 + count / 100 && squares > 0 &&
         nearest > kLoneDeviations * std::sqrt(squares / count);
}

}  // namespace perceptron::data
