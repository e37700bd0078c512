#include "formats/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <set>

#include "formats/plain_number.h"
#include "support/parallel.h"

namespace perceptron::formats {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr double kMaxCells = 4e9;

/// A quote is still open at the end of a chunk: it holds a newline, or is never closed.
struct OpenQuote {
  const char* at;
};

/// What one chunk holds beside its values.
struct ChunkContents {
  int64_t rows = 0;
  int64_t repeated_headers = 0;
  ChunkLabels labels;
  std::vector<WordCodes> words;  // by slot
  std::set<int64_t> irregular;
  std::vector<const char*> starts;
};

class ChunkReader {
 public:
  ChunkReader(const Text& text, const TableLayout& layout, const TableRequest& request,
              std::string_view chunk)
      : text_(text),
        layout_(layout),
        plan_(request.columns),
        every_row_(request.every_row),
        keeps_starts_(request.starts),
        cells_(chunk, layout.dialect) {}

  ChunkContents read(double* out, int64_t slots) && {
    for (cells_.skip_comments(); !cells_.done(); cells_.skip_comments()) {
      if (!skip_repeated_header() && !skip_blank_record()) read_record(out + slots * found_.rows++);
    }
    return std::move(found_);
  }

 private:
  /// As where files were joined. Each may have brought its byte-order mark along.
  bool skip_repeated_header() {
    std::string_view rest(cells_.position(), cells_.end());
    if (layout_.header.empty() || (rest[0] != layout_.header[0] && rest[0] != '\xEF')) return false;
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    if (!rest.starts_with(layout_.header)) return false;
    cells_.skip_to(rest.data() + layout_.header.size());
    ++found_.repeated_headers;
    return true;
  }

  bool skip_blank_record() {
    const char first = *cells_.position();
    if ((first >= '0' && first <= '9') || first == '-') return false;
    Cells ahead = cells_;
    int64_t count = 0;
    do {
      if (!ahead.next().empty()) return false;
      ++count;
    } while (!ahead.record_ended());
    if (every_row_ && count >= layout_.width) return false;
    cells_ = ahead;
    return true;
  }

  /// Takes the plain numbers that come next straight from the text. Returns the first column that
  /// calls for more care.
  [[gnu::flatten]] int64_t read_numbers(int64_t column, double* row) {
    const char separator = layout_.dialect.separator;
    const char* at = cells_.position();
    const char* const end = cells_.end();
    for (; column + 1 < layout_.width && plan_[column].role == Role::kNumber; ++column) {
      const char decimal = plan_[column].decimal;
      if (decimal == separator) break;  // Between commas, a decimal comma is always in quotes.
      const char* const stop = read_plain_number(at, end, decimal, row[plan_[column].slot]);
      if (stop == nullptr || stop == end || *stop != separator) break;
      at = stop + 1;
    }
    cells_.skip_to(at);
    return column;
  }

  void read_record(double* row) {
    const char* const start = cells_.position();
    if (keeps_starts_) found_.starts.push_back(start);
    int64_t filled = 0;
    int64_t column = 0;
    do {
      column = read_numbers(column, row);
      const std::string_view cell = cells_.next();
      if (cells_.open_quote() != nullptr) throw OpenQuote{cells_.open_quote()};
      if (cell.empty() && layout_.dialect.separator == ' ' && cells_.record_ended() &&
          column >= layout_.width)
        break;
      if (column + 1 < layout_.width && cells_.record_ended()) fail_ragged(start, column + 1);
      if (column < layout_.width) store(column, cell, row);
      if (++column <= layout_.width || !cell.empty()) filled = column;
    } while (!cells_.record_ended());
    if (filled != layout_.width)
      fail_ragged(start, std::max(filled, std::min(column, layout_.width)));
  }

  [[noreturn]] void fail_ragged(const char* start, int64_t cells) const {
    text_.fail_at(start, fmt::format("this row has {} cell{}, but the table has {} columns. Fix "
                                     "or delete it; a cell that holds the separator needs quotes.",
                                     cells, cells == 1 ? "" : "s", layout_.width));
  }

  void store(int64_t column, std::string_view cell, double* row) {
    const auto [role, slot, decimal] = plan_[column];
    if (role == Role::kLabel) {
      found_.labels.codes.push_back(found_.labels.vocabulary.add(cell));
    } else if (role == Role::kWords) {
      if (std::ssize(found_.words) <= slot) found_.words.resize(slot + 1);
      row[slot] = found_.words[slot].add(cell);
    } else if (role == Role::kNumber) {
      row[slot] = to_number(cell, decimal).value_or(kMissing);
      if (!std::isfinite(row[slot]) && !is_missing(cell)) found_.irregular.insert(slot);
    }
  }

  const Text& text_;
  const TableLayout& layout_;
  const std::vector<ColumnPlan>& plan_;
  bool every_row_;
  bool keeps_starts_;
  Cells cells_;
  ChunkContents found_;
};

Table read_chunks(const Text& text, const TableLayout& layout, const TableRequest& request) {
  const std::vector<ColumnPlan>& plan = request.columns;
  std::string_view body = layout.body;  // Blank lines at the very end are never rows.
  if (layout.width == 1) body = body.substr(0, body.find_last_not_of(" \t\r\n") + 1);
  std::vector<Chunk> chunks = text.split(body, request.chunk_bytes);
  const int64_t count = std::ssize(chunks) - 1;
  // A row takes a byte for each column, so many blank lines cannot ask for much memory.
  int64_t room = 0;
  for (Chunk& chunk : chunks) {
    chunk.first_row = room;
    room += std::min(chunk.max_rows, std::ssize(chunk.text) / layout.width + 2);
  }
  Table table;
  table.slots = std::ranges::count_if(plan, [](auto column) {
    return column.role == Role::kNumber || column.role == Role::kWords;
  });
  if (static_cast<double>(room) * static_cast<double>(table.slots) > kMaxCells) {
    text.file().fail("it is over the limit of 4,000,000,000 cells. Use a part of it.");
  }
  table.values = allocate<double>(room * table.slots);

  std::vector<ChunkContents> found(count);
  parallel_for(count, [&](int64_t i) {
    found[i] = ChunkReader(text, layout, request, chunks[i].text)
                   .read(table.values.get() + chunks[i].first_row * table.slots, table.slots);
    text.file().release(chunks[i].text);
  });

  std::vector<WordCodes> all(table.slots);
  ChunkLabels all_labels;
  table.irregular.resize(table.slots);
  for (int64_t i = 0; i < count; ++i) {
    const ChunkContents chunk = std::move(found[i]);
    double* const to = table.values.get() + table.rows * table.slots;
    if (table.rows != chunks[i].first_row) {
      std::memmove(to, table.values.get() + chunks[i].first_row * table.slots,
                   chunk.rows * table.slots * sizeof(double));
    }
    for (size_t slot = 0; slot < chunk.words.size(); ++slot) {
      const std::vector<int32_t> codes = all[slot].merge(chunk.words[slot]);
      for (int64_t row = 0; row < chunk.rows && !codes.empty(); ++row) {
        double& value = to[row * table.slots + slot];
        value = codes[static_cast<size_t>(value)];
      }
    }
    for (const int64_t slot : chunk.irregular) table.irregular[slot] = true;
    table.rows += chunk.rows;
    table.starts.insert(table.starts.end(), chunk.starts.begin(), chunk.starts.end());
    table.repeated_headers += chunk.repeated_headers;
    all_labels.append(chunk.labels);
    text.file().release(chunks[i].text);  // Merging read its words again.
  }
  for (const WordCodes& vocabulary : all) table.words.push_back(vocabulary.words());
  table.labels = std::move(all_labels).finish();
  return table;
}

}  // namespace

Table read_table(const Text& text, const TableLayout& layout, TableRequest request) {
  try {
    return read_chunks(text, layout, request);
  } catch (const OpenQuote& quote) {
    if (request.chunk_bytes >= layout.body.size())
      text.fail_at(quote.at, "a quote opens here and never closes.");
  }
  request.chunk_bytes = layout.body.size();
  return read_table(text, layout, std::move(request));
}

}  // namespace perceptron::formats
