#include "formats/dialect.h"

#include <map>

namespace perceptron::formats {

std::vector<Record> first_records(const Text& text, const Dialect& dialect, size_t most,
                                  std::string_view part) {
  std::vector<Record> records;
  Cells cells(part, dialect);
  for (size_t seen = 0;
       !cells.done() && records.size() < most && (seen < 50'000 || records.size() < 8);) {
    cells.skip_comments();
    if (cells.done()) break;
    Record record{.start = cells.position()};
    do {
      record.cells.push_back(cells.next());
      if (!record.cells.back().empty()) record.filled = record.cells.size();
      if (std::ssize(record.cells) > kMaxColumns) {
        text.fail_at(record.start, "over 1,000,000 columns. Save such data in LIBSVM format.");
      }
    } while (!cells.record_ended());
    if (record.cells.size() == 1 && *record.start == '"') record.filled = 1;  // pandas's lone NaN
    if (record.filled == 0) continue;
    record.end = cells.position();
    record.open_quote = cells.open_quote() != nullptr;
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

char find_separator(const Text& text, Dialect dialect) {
  char best = ' ';
  double best_fraction = 0;
  bool best_fits_first = true;
  for (const char separator : {'\t', ';', ',', '|'}) {  // Commas are the likeliest inside a cell.
    dialect.separator = separator;
    auto records = first_records(text, dialect, 64, text.all());
    // A wrong separator can take a closing quote for an opening one.
    if (!records.empty() && records.back().open_quote) records.pop_back();
    const auto [length, fraction] = usual_length(records);
    const bool fits_header_too = fraction == 1 && !best_fits_first && records.size() > 2;
    if (length < 2 || (fraction <= 1.2 * best_fraction && !fits_header_too)) continue;
    best_fits_first = records[0].cells.size() == length;
    best = separator;
    best_fraction = fraction;
  }
  return best;
}

}  // namespace perceptron::formats
