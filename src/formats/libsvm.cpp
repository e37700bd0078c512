#include "formats/libsvm.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "formats/plain_number.h"
#include "support/parallel.h"

namespace perceptron::formats {
namespace {

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r';
}

bool is_digit(char c) {
  return static_cast<unsigned char>(c - '0') < 10;
}

/// Takes the next line off `text`, and returns it without its comment.
std::string_view take_line(std::string_view& text, char newline) {
  const std::string_view line = text.substr(0, text.find(newline));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.find('#'));
}

std::string_view take_token(std::string_view& line) {
  const char* const first = std::ranges::find_if_not(line, is_space);
  const char* const last = std::find_if(first, line.data() + line.size(), is_space);
  line = {last, line.data() + line.size()};
  return {first, last};
}

/// Writes one chunk's rows, with columns as the file's index minus 1.
class LineReader {
 public:
  LineReader(const Text& text, bool labelled, int32_t* ends, int32_t* columns, double* values)
      : text_(text), labelled_(labelled), ends_(ends), columns_(columns), values_(values) {}

  void read(std::string_view chunk) {
    while (!chunk.empty()) read_line(take_line(chunk, text_.newline()));
  }

  ChunkLabels labels;
  int32_t stored = 0;
  int32_t lowest = std::numeric_limits<int32_t>::max();
  int32_t highest = -1;

 private:
  void read_line(std::string_view line) {
    std::string_view rest = line;
    const std::string_view label = take_token(rest);
    if (label.empty()) return;
    const bool labelled = !label.contains(':');
    labels.codes.push_back(labelled && labelled_ ? code_of(label) : kNoLabel);

    const int32_t first = stored;
    read_pairs(labelled ? rest : line);
    if (std::adjacent_find(columns_ + first, columns_ + stored, std::greater_equal{}) !=
        columns_ + stored) {
      sort_row(first, line.data());
    }
    if (stored > first) {
      lowest = std::min(lowest, columns_[first]);
      highest = std::max(highest, columns_[stored - 1]);
    }
    *ends_++ = stored;
  }

  int32_t code_of(std::string_view label) {
    if (is_missing(label)) return kNoLabel;
    const int32_t code = labels.vocabulary.add(label);
    if (code < checked_) return code;
    ++checked_;
    if (to_number(label)) return code;
    const bool several = label.contains(',');
    text_.fail_at(label.data(),
                  fmt::format(fmt::runtime(several ? "{} is several labels. Multilabel data is not "
                                                     "supported: give each row one class."
                                                   : "the label {} is not a number, as LIBSVM "
                                                     "format requires. Number the classes."),
                              formats::quoted(label)));
  }

  [[gnu::flatten]] void read_pairs(std::string_view line) {
    const char* at = line.data();
    const char* const end = at + line.size();
    int32_t count = stored;
    while (true) {
      while (at != end && is_space(*at)) ++at;
      if (at == end) break;
      const char* const token = at;
      int64_t index = 0;
      for (; at != end && is_digit(*at) && index <= kMaxFeatures; ++at)
        index = 10 * index + (*at - '0');
      double value = 0;
      const bool indexed = at != token && at != end && *at == ':' && index <= kMaxFeatures;
      at = indexed ? read_plain_number(at + 1, end, '.', value) : nullptr;
      if (at == nullptr || (at != end && !is_space(*at))) [[unlikely]] {
        std::string_view rest(token, end);
        const std::string_view pair = take_token(rest);
        at = rest.data();
        if (pair.starts_with("qid:")) continue;
        value = unusual_value(pair, index);
      }
      columns_[count] = static_cast<int32_t>(index - 1);
      values_[count++] = value;
    }
    stored = count;
  }

  [[gnu::noinline]] double unusual_value(std::string_view pair, int64_t index) const {
    const size_t colon = pair.find_first_not_of("0123456789");
    const bool paired = colon != 0 && colon < pair.size() && pair[colon] == ':';
    const std::optional<double> value = paired ? to_number(pair.substr(colon + 1)) : std::nullopt;
    if (value && std::isfinite(*value) && index <= kMaxFeatures) return *value;
    const char* cause = !paired  ? "is not index:value, with an index of 0 or more"
                        : !value ? "has a value that is not a number"
                        : index <= kMaxFeatures
                            ? "has an infinite value"
                            : "has a feature index over the limit of 50,000,000. Renumber the "
                              "features, or hash them into fewer";
    text_.fail_at(pair.data(), fmt::format("{} {}.", formats::quoted(pair), cause));
  }

  void sort_row(int32_t first, const char* line) {
    std::vector<std::pair<int32_t, double>> pairs;
    for (int32_t e = first; e < stored; ++e) pairs.emplace_back(columns_[e], values_[e]);
    std::ranges::sort(pairs);
    for (int32_t e = first; e < stored; ++e) {
      std::tie(columns_[e], values_[e]) = pairs[e - first];
      if (e == first || columns_[e] != columns_[e - 1]) continue;
      text_.fail_at(
          line, fmt::format("feature index {} is repeated. Give it one value.", columns_[e] + 1));
    }
  }

  const Text& text_;
  bool labelled_;
  int32_t* ends_;
  int32_t* columns_;
  double* values_;
  int32_t checked_ = 0;  // the labels with codes below this are numbers
};

/// Up to this many columns cost too little to be worth renumbering.
constexpr int64_t kFewColumns = 65'536;

FeatureSpace space_in_use(const SparseTable& table, int32_t lowest, int32_t highest) {
  FeatureSpace space{.features = highest - lowest + 1, .first_index = 1 + lowest};
  if (space.features <= kFewColumns) return space;
  std::vector<bool> used(highest + 2);
  for (int32_t e = 0; e < table.offsets[table.rows]; ++e) used[table.columns[e] + 1] = true;
  std::vector<int32_t> indices;
  for (int32_t index = 0; index < std::ssize(used); ++index) {
    if (used[index]) indices.push_back(index);
  }
  if (2 * std::ssize(indices) > space.features) return space;
  return {std::ssize(indices), space.first_index, std::move(indices)};
}

/// Makes the columns those of the table's space, and leaves out the entries that it lacks.
void renumber(SparseTable& table) {
  const FeatureSpace& space = table.space;
  boost::unordered_flat_map<int32_t, int32_t> listed;
  for (const int32_t index : space.indices) listed.emplace(index, listed.size());
  const auto column_of = [&](int32_t index) -> int64_t {
    if (listed.empty()) return index - space.first_index;
    const auto found = listed.find(index);
    return found == listed.end() ? -1 : found->second;
  };
  int32_t kept = 0;
  for (int32_t row = 1, e = 0; row <= table.rows; table.offsets[row++] = kept) {
    for (; e < table.offsets[row]; ++e) {
      const int64_t column = column_of(table.columns[e] + 1);
      if (column < 0 || column >= space.features) {
        ++table.beyond;
        continue;
      }
      table.columns[kept] = static_cast<int32_t>(column);
      table.values[kept++] = table.values[e];
    }
  }
}

}  // namespace

bool is_libsvm(const Text& text) {
  const auto is_pair = [](std::string_view token) {
    const size_t colon = token.find(':');
    return token.starts_with("qid:") ||
           (colon < token.size() && to_number(token.substr(0, colon)) &&
            to_number(token.substr(colon + 1)));
  };
  std::string_view rest = text.all();
  for (int lines = 0; lines < 200 && !rest.empty(); ++lines) {
    std::string_view line = take_line(rest, text.newline());
    const std::string_view first = take_token(line);
    const std::string_view second = take_token(line);
    if (!is_pair(second.empty() ? first : second)) continue;
    const std::string_view third = take_token(line);  // A table may have one column of times.
    const bool one_label = first.find_first_not_of("0123456789+-.,eE") == std::string_view::npos ||
                           first.find_first_of(",;") == std::string_view::npos;
    if (one_label && (third.empty() || third.contains(':'))) return true;
  }
  return false;
}

SparseTable read_libsvm(const Text& text, const std::optional<FeatureSpace>& space, bool labelled,
                        size_t chunk_bytes) {
  const std::vector<Chunk> chunks = text.split(text.all(), chunk_bytes, ':');
  const int64_t count = std::ssize(chunks) - 1;
  const Chunk& totals = chunks.back();
  if (std::max(totals.first_mark, totals.first_row) >= std::numeric_limits<int32_t>::max()) {
    text.file().fail("it is over the limit of 2,147,483,646 rows or values. Use a part of it.");
  }
  SparseTable table{.offsets = allocate<int32_t>(totals.first_row + 1),
                    .columns = allocate<int32_t>(totals.first_mark),
                    .values = allocate<double>(totals.first_mark),
                    .labels = {}};
  std::vector<std::optional<LineReader>> readers(count);
  parallel_for(count, [&](int64_t i) {
    const Chunk& chunk = chunks[i];
    LineReader reader(text, labelled, &table.offsets[chunk.first_row + 1],
                      &table.columns[chunk.first_mark], &table.values[chunk.first_mark]);
    reader.read(chunk.text);
    readers[i].emplace(std::move(reader));
    text.file().release(chunk.text);
  });

  // Close the gaps that comments, blank lines and qids left between the chunks.
  ChunkLabels labels;
  int32_t stored = table.offsets[0] = 0;
  int32_t lowest = 0;
  int32_t highest = 0;
  for (int64_t i = 0; i < count; ++i) {
    LineReader& reader = *readers[i];
    const int64_t from = chunks[i].first_mark;
    if (from != stored) {
      std::memmove(&table.columns[stored], &table.columns[from], reader.stored * sizeof(int32_t));
      std::memmove(&table.values[stored], &table.values[from], reader.stored * sizeof(double));
    }
    for (int64_t row = 0; row < std::ssize(reader.labels.codes); ++row) {
      table.offsets[++table.rows] = stored + table.offsets[chunks[i].first_row + 1 + row];
    }
    stored += reader.stored;
    lowest = std::min(lowest, reader.lowest);
    highest = std::max(highest, reader.highest);
    labels.append(reader.labels);
    text.file().release(chunks[i].text);  // That read its labels again.
  }
  if (table.rows == 0) text.file().fail("the file has no rows.");
  table.labels = std::move(labels).finish();
  table.space = space ? *space : space_in_use(table, lowest, highest);
  if (lowest < 0 || table.space.first_index != 1 || highest >= table.space.features ||
      !table.space.indices.empty()) {
    renumber(table);
  }
  return table;
}

}  // namespace perceptron::formats
