#include "formats/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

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

class ChunkReader {
 public:
  ChunkReader(const Text& text, const TableLayout& layout, const std::vector<ColumnPlan>& plan,
              std::string_view chunk, ChunkLabels& labels, std::vector<Vocabulary>& words)
      : text_(text),
        layout_(layout),
        plan_(plan),
        cells_(chunk, layout.dialect),
        labels_(labels),
        words_(words) {}

  /// Returns the number of rows written to `out`.
  int64_t read(double* out, int64_t slots) {
    int64_t rows = 0;
    while (!cells_.done()) {
      if (!skip_blank_record()) read_record(out + slots * rows++);
    }
    return rows;
  }

 private:
  bool skip_blank_record() {
    const char first = *cells_.position();
    if ((first >= '0' && first <= '9') || first == '-') return false;
    if (first == '"' && layout_.width == 1) return false;  // pandas's lone NaN
    Cells ahead = cells_;
    do {
      if (!ahead.next().empty()) return false;
    } while (!ahead.record_ended());
    cells_ = ahead;
    return true;
  }

  /// Takes the plain numbers that come next straight from the text. Returns the first column that
  /// calls for more care.
  [[gnu::flatten]] int64_t read_numbers(int64_t column, double* row) {
    const char decimal = layout_.dialect.decimal;
    const char separator = layout_.dialect.separator;
    const char* at = cells_.position();
    const char* const end = cells_.end();
    for (; column + 1 < layout_.width && plan_[column].role == Role::kNumber; ++column) {
      const char* const stop = read_plain_number(at, end, decimal, row[plan_[column].slot]);
      if (stop == nullptr || stop == end || *stop != separator) break;
      at = stop + 1;
    }
    cells_.skip_to(at);
    return column;
  }

  void read_record(double* row) {
    const char* const start = cells_.position();
    // Between commas, a decimal comma is always in quotes.
    const bool quick = layout_.dialect.decimal != layout_.dialect.separator;
    int64_t filled = 0;
    int64_t column = 0;
    do {
      if (quick) column = read_numbers(column, row);
      const std::string_view cell = cells_.next();
      if (cells_.open_quote() != nullptr) throw OpenQuote{cells_.open_quote()};
      if (cell.empty() && layout_.dialect.separator == ' ' && cells_.record_ended()) break;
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
    const auto [role, slot] = plan_[column];
    if (role == Role::kSkip) return;
    const bool missing = is_missing(cell);
    if (role == Role::kLabel) {
      labels_.codes.push_back(missing ? kNoLabel : labels_.vocabulary.add(cell));
    } else if (missing) {
      row[slot] = kMissing;
    } else if (role == Role::kWords) {
      if (std::ssize(words_) <= slot) words_.resize(slot + 1);
      row[slot] = words_[slot].add(cell);
    } else {
      row[slot] = to_number(cell, layout_.dialect.decimal).value_or(kMissing);
      if (!std::isfinite(row[slot])) fail_not_number(text_, layout_, column, cell, cell.data());
    }
  }

  const Text& text_;
  const TableLayout& layout_;
  const std::vector<ColumnPlan>& plan_;
  Cells cells_;
  ChunkLabels& labels_;
  std::vector<Vocabulary>& words_;  // by slot
};

Table read_chunks(const Text& text, const TableLayout& layout, const std::vector<ColumnPlan>& plan,
                  size_t chunk_bytes) {
  std::vector<Chunk> chunks = text.split(layout.body, chunk_bytes);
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

  std::vector<int64_t> rows(count);
  std::vector<ChunkLabels> labels(count);
  std::vector<std::vector<Vocabulary>> words(count);
  parallel_for(count, [&](int64_t i) {
    ChunkLabels own;  // Neighbours in `labels` would share a cache line between threads.
    rows[i] = ChunkReader(text, layout, plan, chunks[i].text, own, words[i])
                  .read(table.values.get() + chunks[i].first_row * table.slots, table.slots);
    labels[i] = std::move(own);
    text.file().release(chunks[i].text);
  });

  std::vector<Vocabulary> all(table.slots);
  ChunkLabels all_labels;
  for (int64_t i = 0; i < count; ++i) {
    double* const to = table.values.get() + table.rows * table.slots;
    if (table.rows != chunks[i].first_row) {
      std::memmove(to, table.values.get() + chunks[i].first_row * table.slots,
                   rows[i] * table.slots * sizeof(double));
    }
    for (size_t slot = 0; slot < words[i].size(); ++slot) {
      const std::vector<int32_t> codes = all[slot].merge(words[i][slot]);
      for (int64_t row = 0; row < rows[i] && !codes.empty(); ++row) {
        double& value = to[row * table.slots + slot];
        if (!std::isnan(value)) value = codes[static_cast<size_t>(value)];
      }
    }
    table.rows += rows[i];
    all_labels.append(labels[i]);
    text.file().release(chunks[i].text);  // Merging read its words again.
  }
  for (const Vocabulary& vocabulary : all) table.words.push_back(vocabulary.words());
  table.labels = std::move(all_labels).finish();
  return table;
}

}  // namespace

Table read_table(const Text& text, const TableLayout& layout, const std::vector<ColumnPlan>& plan,
                 size_t chunk_bytes) {
  try {
    return read_chunks(text, layout, plan, chunk_bytes);
  } catch (const OpenQuote& quote) {
    if (chunk_bytes < layout.body.size()) return read_table(text, layout, plan, layout.body.size());
    text.fail_at(quote.at, "a quote opens here and never closes.");
  }
}

std::string column_title(const TableLayout& layout, int64_t column) {
  const bool named = !layout.names.empty() && !layout.names[column].empty();
  return named ? formats::quoted(layout.names[column]) : std::to_string(column + 1);
}

void fail_not_number(const Text& text, const TableLayout& layout, int64_t column,
                     std::string_view cell, const char* at) {
  const std::string title = column_title(layout, column);
  if (to_number(cell, layout.dialect.decimal)) {
    text.fail_at(at, fmt::format("{} in column {} is infinite. Give a finite number, or leave the "
                                 "cell empty.",
                                 formats::quoted(cell), title));
  }
  text.fail_at(
      at,
      fmt::format("column {} holds numbers, but {} is not one. Write a plain number such as "
                  "1234{}5, or leave the "
                  "cell empty. In training, `ignore` or `categorical` can name the column instead.",
                  title, formats::quoted(cell), layout.dialect.decimal));
}

}  // namespace perceptron::formats
