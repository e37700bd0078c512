#include "formats/text.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <utility>

#include "perceptron/error.h"
#include "support/parallel.h"

namespace perceptron::formats {
namespace {

constexpr std::string_view kSaveAs = "Save it as \"CSV UTF-8\".";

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

}  // namespace

Text::Text(const File& file) : file_(file), text_(file.bytes()) {
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  if (text_.starts_with("PK\3\4") || text_.starts_with("\xD0\xCF\x11\xE0")) {
    file.fail(fmt::format("this is a workbook or a zip archive, not text. {}", kSaveAs));
  }
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    file.fail(fmt::format("the text is UTF-16, not UTF-8. {}", kSaveAs));
  }
  const std::string_view head = text_.substr(0, kChunkBytes);
  if (head.find('\0') != std::string_view::npos) {
    file.fail(fmt::format("this is a binary file, or text that is not UTF-8. {}", kSaveAs));
  }
  if (text_.find_first_not_of(" \t\r\n") == std::string_view::npos) file.fail("the file is empty.");
  if (count_byte(head, '\r') > 2 * count_byte(head, '\n')) newline_ = '\r';
  check_encoding(head.substr(0, head.rfind(newline_) + 1));
}

void Text::check_encoding(std::string_view part) const {
  const simdutf::result result = simdutf::validate_utf8_with_errors(part.data(), part.size());
  if (result.error != simdutf::SUCCESS) {
    fail_at(part.data() + result.count, fmt::format("the text is not UTF-8. {}", kSaveAs));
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

void Text::fail_at(const char* at, std::string_view message) const {
  const int64_t line = 1 + count_byte({text_.data(), at}, newline_);
  throw Error(fmt::format("{}, line {}: {}", file_.name(), line, message));
}

std::string quoted(std::string_view text) {
  constexpr size_t kLongest = 40;
  const size_t size = simdutf::trim_partial_utf8(text.data(), std::min(text.size(), kLongest));
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, size < text.size() ? "..." : "");
}

}  // namespace perceptron::formats
