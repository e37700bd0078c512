#pragma once

#include "data/column_kinds.h"
#include "formats/table.h"

namespace perceptron::data {

/// Decides each numeric column's decimal mark and unit. The mark is the first of these that there
/// is: the user's, the one that the column's own cells prove, the plan's, the one that the other
/// columns prove, and the custom of the separator. Else the user is asked.
class Speller {
 public:
  /// `planned_separator` is the training file's, or 0 in training.
  Speller(const formats::Text& text, const formats::TableLayout& layout, char given,
          char planned_separator);

  /// The mark with which the column can be read straight from the text, as far as its first cells
  /// show, or nothing if it has to be read as words.
  std::optional<char> plain_mark(int64_t position, const Column& column) const;

  /// Takes in what a numeric column's cells prove.
  void observe(const Words& words);

  /// The value of each word, NaN where missing. Sets the column's mark, and in training its unit.
  std::vector<double> values_of(const Words& words, Column& column, bool training) const;

 private:
  char planned_mark(const Column& column) const;
  char choose_mark(const Words& words, const Column& column) const;
  void observe(std::string_view cell);

  const formats::Text& text_;
  const formats::TableLayout& layout_;
  char given_;
  bool saved_as_planned_;
  bool point_ = false;  // some cell of the file proves it
  bool comma_ = false;
};

}  // namespace perceptron::data
