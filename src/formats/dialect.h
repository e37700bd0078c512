#pragma once

#include <span>
#include <utility>
#include <vector>

#include "formats/cells.h"
#include "formats/text.h"

// A table's first records, and what they say of its separator.
namespace perceptron::formats {

constexpr int64_t kMaxColumns = 1'000'000;

constexpr size_t kSampleRecords = 1000;

struct Record {
  const char* start = nullptr;
  const char* end = nullptr;  // past its newline
  bool open_quote = false;
  std::vector<std::string_view> cells;
  size_t filled = 0;  // the number of cells up to the last that is not empty

  std::string_view cell(size_t j) const { return j < cells.size() ? cells[j] : std::string_view(); }
};

using Records = std::span<const Record>;

/// The first records of `part` that are not blank.
std::vector<Record> first_records(const Text& text, const Dialect& dialect, size_t most,
                                  std::string_view part);

/// The commonest number of cells, and the fraction of the records that have it.
std::pair<size_t, double> usual_length(Records records);

char find_separator(const Text& text, Dialect dialect);

}  // namespace perceptron::formats
