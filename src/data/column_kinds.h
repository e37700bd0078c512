#pragma once

#include <string>
#include <vector>

#include "formats/words.h"

// What a table's column holds, judged by its own cells. The labels play no part.
namespace perceptron::data {

/// One column of a row-major matrix.
struct ColumnView {
  double* first = nullptr;
  int64_t stride = 0;
  int64_t rows = 0;

  double& operator[](int64_t row) const { return first[row * stride]; }
};

struct WordCensus {
  bool numeric = false;                  // the column is meant to hold numbers
  const formats::Word* stray = nullptr;  // its first word that is not a finite number
};

WordCensus take_census(const std::vector<formats::Word>& words, char decimal);

/// Names, ids or free text: too few repeats for a category to mean anything.
bool names_rows(const std::vector<formats::Word>& words);

/// A row counter, or a numeric id. `unnamed_first` is the first column under an empty heading,
/// where R and pandas put their row names.
bool numbers_rows(const ColumnView& column, const std::string& name, bool unnamed_first);

}  // namespace perceptron::data
