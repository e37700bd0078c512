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
};

struct Table {
  int64_t rows = 0;
  int64_t slots = 0;
  Buffer<double> values;  // [rows, slots]: a number, the code of a word, or NaN where missing
  std::vector<std::vector<Word>> words;  // by slot, then by code
  Labels labels;
};

/// Parses the layout's body on all threads. Rows with nothing in them are passed over.
Table read_table(const Text& text, const TableLayout& layout, const std::vector<ColumnPlan>& plan,
                 size_t chunk_bytes = kChunkBytes);

/// "'name'", or "3" for the third column where it has no name.
std::string column_title(const TableLayout& layout, int64_t column);

/// Fails on a cell of a numeric column that is not a finite number.
[[noreturn]] void fail_not_number(const Text& text, const TableLayout& layout, int64_t column,
                                  std::string_view cell, const char* at);

}  // namespace perceptron::formats
