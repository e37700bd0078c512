#pragma once

#include <string>
#include <vector>

#include "formats/words.h"
#include "perceptron/dataset.h"

// The rules that give a training column its kind, from its name and all of its cells. The labels
// play no part. docs/formats.md lists the same rules.
namespace perceptron::data {

using Words = std::vector<formats::Word>;

/// kNumber where the column is meant to hold numbers, even if some cell is not one.
Kind kind_of(const Words& words);

/// One column of a row-major matrix.
struct ColumnView {
  double* first = nullptr;
  int64_t stride = 0;
  int64_t rows = 0;

  double& operator[](int64_t row) const { return first[row * stride]; }
};

/// Whether a column of numbers is a row counter or an id. `unnamed_first` is the first column under
/// an empty heading, where R and pandas put their row names.
bool numbers_rows(const ColumnView& column, const std::string& name, bool unnamed_first);

/// Whether `extreme`, the column's least or greatest value, is rare and lies thousands of standard
/// deviations from all the others.
bool stands_alone(const ColumnView& column, double extreme);

}  // namespace perceptron::data
