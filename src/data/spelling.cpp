#include "data/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/readers.h"
#include "formats/amount.h"
#include "support/lowercase.h"

namespace perceptron::data {

using formats::Amount;
using formats::read_amount;
using formats::Word;

Speller::Speller(const formats::Text& text, const formats::TableLayout& layout, char given,
                 char planned_separator)
    : text_(text),
      layout_(layout),
      given_(layout.dialect.arff ? '.' : given),
      saved_as_planned_(layout.width == 1 || planned_separator == layout.dialect.separator) {
  for (const formats::Record& record : layout.sample) {
    for (const std::string_view cell : record.cells) {
      if (cell.contains(',') ? !comma_ : !point_) observe(cell);
    }
  }
}

void Speller::observe(std::string_view cell) {
  const char mark = formats::proven_mark(cell);
  point_ = point_ || mark == '.';
  comma_ = comma_ || mark == ',';
}

void Speller::observe(const Words& words) {
  for (const Word& word : words) observe(word.text);
}

char Speller::planned_mark(const Column& column) const {
  return saved_as_planned_ ? column.decimal : '\0';
}

std::optional<char> Speller::plain_mark(int64_t position, const Column& column) const {
  char mark = given_ != 0 ? given_ : planned_mark(column);
  if (mark == 0 && !comma_ && layout_.dialect.separator != ';' && column.decimal != ',') mark = '.';
  for (size_t i = 0; i < layout_.sample.size() && mark == 0; ++i)
    mark = formats::proven_mark(layout_.sample[i].cell(position));
  bool any = false;
  for (const formats::Record& record : layout_.sample) {
    const std::string_view cell = record.cell(position);
    if (formats::is_missing(cell)) continue;
    if (!formats::to_number(cell, mark)) return {};
    any = true;
  }
  return any ? std::optional(mark) : std::nullopt;
}

char Speller::choose_mark(const Words& words, const Column& column) const {
  if (given_ != 0) return given_;
  const Word* unclear = nullptr;  // It has a mark, and can be read both ways.
  bool all_marked = true;
  for (const Word& word : words) {
    if (const char mark = formats::proven_mark(word.text)) return mark;
    const std::optional<Amount> point = read_amount(word.text, '.');
    if (!point) continue;
    const bool differs = point->value != read_amount(word.text, ',')->value;
    if (differs && unclear == nullptr) unclear = &word;
    all_marked = all_marked && differs;
  }
  if (planned_mark(column) != 0) return planned_mark(column);
  const char separator = layout_.dialect.separator;
  const bool has_point = unclear != nullptr && unclear->text.contains('.');
  // Between semicolons, 985 above 1.500 is in doubt even where other columns have decimal points.
  const bool in_doubt = has_point && separator == ';' && !all_marked;
  if (point_ != comma_ && !(point_ && in_doubt)) return point_ ? '.' : ',';
  if (unclear == nullptr) return 0;
  char custom = 0;
  if (has_point ? !in_doubt : separator == ',') custom = '.';
  if (!has_point && separator == ';') custom = ',';
  if (custom != 0 && !point_ && (column.decimal == 0 || column.decimal == custom)) return custom;
  text_.fail_at(unclear->first, fmt::format("{} in {} could be {} or {}. Pass `decimal=point` for "
                                            "the first, or `decimal=comma` for the second.",
                                            formats::quoted(unclear->text), mention(column),
                                            read_amount(unclear->text, '.')->value,
                                            read_amount(unclear->text, ',')->value));
}

std::vector<double> Speller::values_of(const Words& words, Column& column, bool training) const {
  const char mark = choose_mark(words, column);
  const auto fail = [&](const Word& word, const std::string& fault) {
    std::string ways = "Fix the cell, or leave it empty";
    if (training)
      ways += 3 * std::ranges::count(words, 1, &Word::count) <= std::ssize(words)
                  ? "; or name the column in `categorical` or `ignore`"
                  : "; or name the column in `ignore`";
    text_.fail_at(word.first, fmt::format("{} holds numbers, but {} {}. {}.", mention(column),
                                          formats::quoted(word.text), fault, ways));
  };
  std::vector<double> values;
  std::string unit = column.unit;
  for (const Word& word : words) {
    values.push_back(NAN);
    if (formats::is_missing(word.text)) continue;
    const std::optional<Amount> amount = read_amount(word.text, mark != 0 ? mark : '.');
    if (!amount)
      fail(word, read_amount(word.text)
                     ? fmt::format("does not have the decimal {}", mark == '.' ? "point" : "comma")
                     : "is not one");
    if (!std::isfinite(amount->value)) fail(word, "is infinite");
    if (unit.empty() && (training || amount->is_money)) unit = amount->unit;
    if (!amount->unit.empty() && lowercase(amount->unit) != lowercase(unit)) {
      fail(word, unit.empty()
                     ? "has a unit, and in training none had"
                     : fmt::format("is not in {} as the others are", formats::quoted(unit)));
    }
    values.back() = amount->value;
  }
  if (training) std::tie(column.decimal, column.unit) = std::pair(mark, unit);
  return values;
}

}  // namespace perceptron::data
