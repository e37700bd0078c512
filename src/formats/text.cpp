#include "formats/text.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <utility>

#include "formats/unicode.h"
#include "formats/words.h"
#include "perceptron/error.h"
#include "support/parallel.h"
#include "support/split.h"

namespace perceptron::formats {
namespace {

constexpr std::string_view kSaveAs = "Save it as \"CSV UTF-8\".";
constexpr std::string_view kSaveOrName =
    "Save it as \"CSV UTF-8\", or name its `encoding`, such as";

// Counting into a byte at a time lets the compiler keep sixteen counts in one vector.
int64_t count_byte(std::string_view text, char wanted) {
  int64_t total = 0;
  for (size_t first = 0; first < text.size(); first += 240) {
    uint8_t count = 0;
    for (const char c : text.substr(first, 240)) count += static_cast<uint8_t>(c == wanted);
    total += count;
  }
  return total;
}

char find_newline(std::string_view text) {
  const std::string_view head = text.substr(0, kChunkBytes);
  return count_byte(head, '\r') > 2 * count_byte(head, '\n') ? '\r' : '\n';
}

/// A number, then a bar that opens a namespace or name:value pairs.
bool is_vowpal_wabbit(std::string_view line) {
  const size_t bar = line.find('|');
  if (bar == std::string_view::npos || !to_number(line.substr(0, std::min(bar, line.find(' ')))))
    return false;
  const std::vector<std::string> words = perceptron::split(line.substr(bar + 1), " \r");
  const auto is_pair = [](const std::string& word) {
    const size_t colon = word.find(':');
    return colon != std::string::npos && std::isalpha(static_cast<unsigned char>(word[0])) != 0 &&
           to_number(word.substr(colon + 1));
  };
  return line[bar - 1] == ' ' && (std::ranges::any_of(words, is_pair) ||
                                  (words.size() > 2 && std::ranges::count(line, '|') == 1));
}

}  // namespace

Text::Text(const File& file) : file_(file), text_(file.bytes()) {
  if (file.first_line > 1) {  // The first part has shown what the file is.
    newline_ = find_newline(text_);
    return;
  }
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  if (text_.starts_with("PK\3\4") || text_.starts_with("\xD0\xCF\x11\xE0")) {
    file.fail(fmt::format("this is a workbook or a zip archive, not text. {}", kSaveAs));
  }
  if (text_.starts_with("PAR1") && text_.ends_with("PAR1")) {
    file.fail(
        "this is a Parquet file. Save it as CSV, as with pandas.read_parquet(...).to_csv(...).");
  }
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    file.fail(fmt::format("the text is UTF-16, not UTF-8. {} utf-16.", kSaveOrName));
  }
  const std::string_view head = text_.substr(0, kChunkBytes);
  if (head.contains('\0')) {
    file.fail(
        fmt::format("this is a binary file, or text that is not UTF-8. {} utf-16le.", kSaveOrName));
  }
  if (text_.find_first_not_of(" \t\r\n") == std::string_view::npos) file.fail("the file is empty.");
  newline_ = find_newline(text_);
  if (head.starts_with("__label__")) {
    file.fail(
        "this is fastText's format. Save it as a table with a column of text and a column of "
        "labels.");
  }
  if (is_vowpal_wabbit(head.substr(0, head.find(newline_)))) {
    file.fail(
        "this is Vowpal Wabbit's format. Save it as LIBSVM or as a table. A table with bars "
        "between its cells needs a header.");
  }
  check_encoding(head.substr(0, head.rfind(newline_) + 1));
}

void Text::check_encoding(std::string_view part) const {
  const simdutf::result result = simdutf::validate_utf8_with_errors(part.data(), part.size());
  if (result.error != simdutf::SUCCESS) {
    fail_at(part.data() + result.count,
            fmt::format("the text is not UTF-8. {} windows-1252 or gbk.", kSaveOrName));
  }
}

std::vector<Chunk> Text::split(std::string_view part, size_t size, char mark) const {
  std::vector<Chunk> chunks;
  while (!part.empty()) {
    const size_t end = std::min(part.find(newline_, size), part.size() - 1) + 1;
    chunks.push_back({part.substr(0, end)});
    file_.release(chunks.back().text);  // One look may have mapped all of it.
    part.remove_prefix(end);
  }
  parallel_for(std::ssize(chunks), [&](int64_t i) {
    Chunk& chunk = chunks[i];
    check_encoding(chunk.text);
    chunk.max_rows = count_byte(chunk.text, newline_) + (chunk.text.back() != newline_ ? 1 : 0);
    if (mark != '\0') chunk.first_mark = count_byte(chunk.text, mark);
    file_.release(chunk.text);
  });
  chunks.push_back({part});
  int64_t rows = 0;
  int64_t marks = 0;
  for (Chunk& chunk : chunks) {
    chunk.first_row = std::exchange(rows, rows + chunk.max_rows);
    chunk.first_mark = std::exchange(marks, marks + chunk.first_mark);
  }
  return chunks;
}

std::vector<int64_t> Text::lines_of(const std::vector<const char*>& ascending) const {
  std::vector<int64_t> lines;
  int64_t line = file_.first_line;
  const char* from = text_.data();
  auto skipped = file_.skipped_lines.begin();
  for (const char* const at : ascending) {
    line += count_byte({std::exchange(from, at), at}, newline_);
    for (; skipped != file_.skipped_lines.end() && *skipped <= line; ++skipped) ++line;
    lines.push_back(line);
  }
  return lines;
}

void Text::fail_at(const char* at, std::string_view message) const {
  throw Error(fmt::format("{}, line {}: {}", file_.name(), line_of(at), message));
}

File edited(const File& file, const std::string& encoding, std::vector<int64_t> skip_lines) {
  File whole = encoding.empty() ? file : File(file.name(), to_utf8(file, encoding));
  if (skip_lines.empty()) return whole;
  std::ranges::sort(skip_lines);
  skip_lines.erase(std::ranges::unique(skip_lines).begin(), skip_lines.end());
  std::string_view rest = whole.bytes();
  const char newline = find_newline(rest);
  std::string kept;
  int64_t line = 1;
  for (const int64_t skipped : skip_lines) {
    if (skipped < 1) file.fail("`skip_lines` counts lines from 1.");
    for (; line <= skipped; ++line) {
      if (rest.empty())
        file.fail(
            fmt::format("`skip_lines` names line {}, but the file has {}.", skipped, line - 1));
      const size_t size = std::min(rest.find(newline), rest.size() - 1) + 1;
      if (line < skipped) kept += rest.substr(0, size);
      rest.remove_prefix(size);
    }
  }
  File result(file.name(), kept.append(rest));
  result.skipped_lines = std::move(skip_lines);
  return result;
}

std::string quoted(std::string_view text) {
  constexpr size_t kLongest = 40;
  const size_t size = simdutf::trim_partial_utf8(text.data(), std::min(text.size(), kLongest));
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, size < text.size() ? "..." : "");
}

}  // namespace perceptron::formats
