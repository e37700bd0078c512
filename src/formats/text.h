#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file.h"

namespace perceptron::formats {

/// A run of whole lines, for one thread to parse.
struct Chunk {
  std::string_view text;
  int64_t first_row = 0;  // were every line before it a row
  int64_t max_rows = 0;
  int64_t first_mark = 0;  // the same for the character that `split` was asked to count
};

/// A file that is UTF-8 text.
class Text {
 public:
  /// Fails, saying how to save the file, if it is empty, binary, or in a format that is known and
  /// not read.
  explicit Text(const File& file);

  const File& file() const { return file_; }
  std::string_view all() const { return text_; }
  char newline() const { return newline_; }

  /// Cuts `part` into chunks of about `size` bytes, and checks their encoding. An empty chunk at
  /// the end holds the totals.
  std::vector<Chunk> split(std::string_view part, size_t size, char mark = '\0') const;

  /// The number of the line that `at` points into, counting any that were left out.
  int64_t line_of(const char* at) const { return lines_of({at})[0]; }
  std::vector<int64_t> lines_of(const std::vector<const char*>& ascending) const;

  /// Throws Error, as "name, line N: message", for the line that `at` points into.
  [[noreturn]] void fail_at(const char* at, std::string_view message) const;

 private:
  void check_encoding(std::string_view part) const;

  const File& file_;
  std::string_view text_;
  char newline_ = '\n';
};

/// The file as UTF-8, if it has another `encoding`, and without the lines of those numbers.
File edited(const File& file, const std::string& encoding, std::vector<int64_t> skip_lines);

constexpr size_t kChunkBytes = size_t{2} << 20;

/// The text in quotes, for a message: cut if it is long, and without control characters.
std::string quoted(std::string_view text);

}  // namespace perceptron::formats
