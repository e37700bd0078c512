#include "formats/dialect.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "formats/words.h"

namespace perceptron::formats {
namespace {

enum class Mark : uint8_t { kAbsent, kDecimal, kMayGroup };

/// What `mark` is in the cell, if the cell is a number with it: "1,234" could be a thousand and
/// more.
Mark role_of(char mark, std::string_view cell) {
  const size_t at = cell.find(mark);
  const std::optional<double> number = at < cell.size() ? to_number(cell, mark) : std::nullopt;
  if (!number) return Mark::kAbsent;
  return cell.size() - at == 4 && std::abs(*number) >= 1 && std::abs(*number) < 1000
             ? Mark::kMayGroup
             : Mark::kDecimal;
}

/// Fails on a column such as 985 and 5.357, where a point may well separate thousands.
void check_points(const Text& text, Records records) {
  std::map<size_t, std::string_view> pointed;
  for (const Record& record : records) {
    for (size_t j = 0; j < record.cells.size(); ++j) {
      const Mark role = role_of('.', record.cells[j]);
      if (role == Mark::kDecimal) return;
      if (role == Mark::kMayGroup) pointed.emplace(j, record.cells[j]);
    }
  }
  for (const auto& [j, example] : pointed) {
    for (const Record& record : records) {
      if (record.cell(j).find('.') != std::string_view::npos || !to_number(record.cell(j)))
        continue;
      text.fail_at(
          example.data(),
          fmt::format("the point in {} could mark decimals or thousands. Save the file without "
                      "thousands separators, or with decimal commas.",
                      formats::quoted(example)));
    }
  }
}

}  // namespace

std::vector<Record> first_records(const Text& text, const Dialect& dialect, size_t most) {
  std::vector<Record> records;
  Cells cells(text.all(), dialect);
  for (size_t seen = 0;
       !cells.done() && records.size() < most && (seen < 50'000 || records.size() < 8);) {
    Record record{.start = cells.position(), .cells = {}};
    do {
      record.cells.push_back(cells.next());
      if (!record.cells.back().empty()) record.filled = record.cells.size();
      if (std::ssize(record.cells) > kMaxColumns) {
        text.fail_at(record.start, "over 1,000,000 columns. Save such data in LIBSVM format.");
      }
    } while (!cells.record_ended());
    if (record.cells.size() == 1 && *record.start == '"') record.filled = 1;  // pandas's lone NaN
    if (record.filled == 0) continue;
    seen += record.cells.size();
    records.push_back(std::move(record));
  }
  return records;
}

std::pair<size_t, double> usual_length(Records records) {
  std::map<size_t, int> counts;
  for (const Record& record : records) ++counts[record.cells.size()];
  std::pair<size_t, double> best;
  for (const auto& [length, count] : counts) {
    const double fraction = count / static_cast<double>(records.size());
    if (fraction >= best.second) best = {length, fraction};
  }
  return best;
}

char find_separator(const Text& text) {
  char best = ' ';
  double best_fraction = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {  // Commas are the likeliest inside a cell.
    const auto records = first_records(text, {separator, '.', text.newline()}, 64);
    const auto [length, fraction] = usual_length(records);
    if (length < 2 || fraction <= 1.2 * best_fraction) continue;
    best = separator;
    best_fraction = fraction;
  }
  return best;
}

char find_decimal(const Text& text, Records records, char separator) {
  for (const Record& record : records) {
    for (const std::string_view cell : record.cells) {
      const Mark role = role_of(',', cell);
      // Between semicolons a decimal comma is the custom.
      if (role == Mark::kDecimal || (role == Mark::kMayGroup && separator == ';')) return ',';
    }
  }
  if (separator == ';') check_points(text, records);
  return '.';
}

}  // namespace perceptron::formats
