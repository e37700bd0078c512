#pragma once

#include <string>
#include <vector>

#include "formats/buffer.h"
#include "formats/table_layout.h"
#include "formats/words.h"

namespace perceptron::formats {

enum class Role : uint8_t { kSkip, kNumber, kWords, kLabel };

/// What to do with one column of the file.
struct ColumnPlan {
  Role role = Role::kSkip;
  int64_t slot = 0;  // its column of Table::values, for numbers and words
  char decimal = 0;  // for numbers; with none, they must be whole
};

struct Table {
  int64_t rows = 0;
  int64_t slots = 0;
  Buffer<double> values;  // [rows, slots]: a number, NaN for a missing one, or the code of a word
  std::vector<std::vector<Word>> words;  // by slot, then by code
  Labels labels;
  /// By slot: a column of numbers had a cell that is not a plain finite one, and is to be read as
  /// words.
  std::vector<bool> irregular;
  int64_t repeated_headers = 0;     // which were passed over
  std::vector<const char*> starts;  // of each row, if they were asked for
};

/// A row with nothing in it is passed over, unless `every_row` is set and it has all its
/// separators.
struct TableRequest {
  std::vector<ColumnPlan> columns;
  bool every_row = false;
  size_t chunk_bytes = kChunkBytes;
  bool starts = false;
};

/// Parses the layout's body on all threads.
Table read_table(const Text& text, const TableLayout& layout, TableRequest request);

}  // namespace perceptron::formats
