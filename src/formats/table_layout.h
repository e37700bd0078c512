#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/dialect.h"

namespace perceptron::formats {

/// What a file itself says of a column.
enum class Declared : uint8_t { kNothing, kNumeric, kNominal, kDate };

/// Where a table's cells are. What they mean is decided elsewhere.
struct TableLayout {
  Dialect dialect;
  int64_t width = 0;
  std::vector<std::string> names;  // empty without a header
  std::vector<Declared> declared;  // by column; empty but in ARFF
  int64_t title_lines = 0;
  std::string_view header;     // its line, if that cannot be a row of data
  std::string_view body;       // from there to the end of the file
  std::vector<Record> sample;  // the body's first records
};

struct HeaderHint {
  std::optional<bool> present;
  /// Set for a file that a model is applied to, which may be too short to speak for itself.
  std::optional<std::vector<std::string>> known_names;
  size_t least_width = 0;  // Empty cells up to here are missing values, not trailing separators.
  std::vector<std::string> asked_names;  // the columns that the user has named
};

/// Delimited text, or ARFF.
TableLayout inspect_table(const Text& text, const HeaderHint& hint = {});

}  // namespace perceptron::formats
