#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/dialect.h"

namespace perceptron::formats {

/// How a table was saved, as its first thousand rows tell.
struct TableLayout {
  Dialect dialect;
  int64_t width = 0;
  std::vector<std::string> names;  // empty without a header
  std::vector<bool> all_numbers;   // by column: some numbers, and nothing else but missing cells
  int64_t title_lines = 0;
  std::string_view body;  // from the first row of data to the end of the file
};

struct HeaderHint {
  std::optional<bool> present;
  /// Set for a file that a model is applied to, which may be too short to speak for itself.
  std::optional<std::vector<std::string>> known_names;
  size_t least_width = 0;  // Empty cells up to here are missing values, not trailing separators.
};

TableLayout inspect_table(const Text& text, const HeaderHint& hint = {});

}  // namespace perceptron::formats
