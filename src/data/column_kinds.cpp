#include "data/column_kinds.h"

#include <algorithm>
#include <cmath>

#include "support/lowercase.h"

namespace perceptron::data {
namespace {

/// A number with a currency sign, a percent sign or separators of thousands, such as "$1,200".
bool is_dressed_number(std::string text) {
  for (const std::string_view sign :
       {"R$", "US$", "€", "£", "¥", "\u00A0", "\u202F", "\u2212", "\u2019"}) {
    for (size_t at = 0; (at = text.find(sign, at)) != std::string::npos;)
      text.erase(at, sign.size());
  }
  // Not 1.2.3 or 31.12.2024, whose groups are not thousands.
  const size_t first = text.find('.');
  const size_t second = first == std::string::npos ? first : text.find('.', first + 1);
  if (second != std::string::npos && second - first != 4) return false;
  std::erase_if(
      text, [](char c) { return std::string_view("$%,.' ()").find(c) != std::string_view::npos; });
  return formats::to_number(text).has_value();
}

/// Many numbers that all end in one unit, such as "40 kg".
bool share_a_unit(const std::vector<formats::Word>& words, char decimal) {
  if (words.size() <= 10) return false;
  const std::string& first = words[0].text;
  const std::string unit =
      first.substr(std::min(first.size(), first.find_last_of("0123456789") + 1));
  return std::ranges::all_of(words, [&](const formats::Word& word) {
    return word.text.ends_with(unit) &&
           formats::to_number(word.text.substr(0, word.text.size() - unit.size()), decimal);
  });
}

/// id, ID, row_id, PassengerId, "Unnamed: 0" and the like.
bool is_id_name(const std::string& name) {
  const std::string lower = lowercase(name);
  for (const char* ending : {"_id", " id", ".id", "-id"}) {
    if (lower.ends_with(ending)) return true;
  }
  return lower == "id" || lower == "index" || lower == "rownames" ||
         lower.starts_with("unnamed:") || lower.starts_with("id_") || name.ends_with("Id") ||
         (name.ends_with("ID") && name.size() > 2 &&
          lower[name.size() - 3] == name[name.size() - 3]);
}

}  // namespace

WordCensus take_census(const std::vector<formats::Word>& words, char decimal) {
  WordCensus census;
  int64_t number_cells = 0;
  int64_t text_cells = 0;
  int64_t numbers = 0;
  int64_t texts = 0;
  for (const formats::Word& word : words) {
    const std::optional<double> number = formats::to_number(word.text, decimal);
    if (census.stray == nullptr && !(number && std::isfinite(*number))) census.stray = &word;
    const bool numeric = number || is_dressed_number(word.text);
    (numeric ? number_cells : text_cells) += word.count;
    ++(numeric ? numbers : texts);
  }
  // Codes such as ticket numbers are mostly digits too, but their other values are many and varied.
  const bool codes = texts > 20 && 10 * texts > numbers;
  census.numeric = !codes && (number_cells >= text_cells || numbers > 10 * texts);
  census.numeric = census.numeric || share_a_unit(words, decimal);
  return census;
}

bool names_rows(const std::vector<formats::Word>& words) {
  int64_t cells = 0;
  for (const formats::Word& word : words) cells += word.count;
  const int64_t distinct = std::ssize(words);
  return distinct > 20 ? 2 * distinct > cells : distinct >= 6 && distinct == cells;
}

bool numbers_rows(const ColumnView& column, const std::string& name, bool unnamed_first) {
  const bool called_id = unnamed_first || is_id_name(name);
  const auto rows = static_cast<double>(column.rows);
  double low = column[0];
  double high = column[0];
  bool rising = true;
  for (int64_t i = 0; i < column.rows; ++i) {
    const double value = column[i];
    if (value != std::floor(value)) return false;  // NaN too
    if (i > 0 && value <= column[i - 1]) rising = false;
    if (i > 0 && i < 16 && !called_id && value == column[i - 1]) return false;  // a quick way out
    low = std::min(low, value);
    high = std::max(high, value);
  }
  // A counter may have lost some rows, or been shuffled. Timestamps start far higher.
  const double span = high - low + 1;
  const bool counts = low >= 0 && low < 1e8 && span >= rows &&
                      (rising ? rows >= 6 && span <= (rows >= 20 ? 2 : 1) * rows
                              : rows >= 20 && span <= 1.1 * rows);
  if (!called_id && !counts) return false;
  std::vector<double> values(column.rows);
  for (int64_t i = 0; i < column.rows; ++i) values[i] = column[i];
  std::ranges::sort(values);
  const auto distinct =
      static_cast<double>(std::unique(values.begin(), values.end()) - values.begin());
  return distinct >= (called_id ? 0.9 : 1) * rows;
}

}  // namespace perceptron::data
