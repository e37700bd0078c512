#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perceptron::formats {

/// Empty, NA, NaN, ? and the like.
bool is_missing(std::string_view cell);

/// The number that the whole cell spells, which may be infinite but not NaN.
std::optional<double> to_number(std::string_view cell, char decimal = '.');

/// The cell with each doubled quote as one, and each CRLF as a newline.
std::string unescape(std::string_view cell);

/// One distinct value of a text or label column.
struct Word {
  std::string text;
  int64_t count = 0;
  const char* first = nullptr;  // where in the file it first stands
};

/// Gives each distinct text a code, in order of appearance. It borrows the texts.
class WordCodes {
 public:
  int32_t add(std::string_view text, int64_t count = 1);

  /// Adds all of `other`, and returns the code here of each of its codes.
  std::vector<int32_t> merge(const WordCodes& other);

  /// By code, unescaped.
  std::vector<Word> words() const;

 private:
  boost::unordered_flat_map<std::string_view, int32_t> codes_;
  std::vector<std::string_view> texts_;
  std::vector<int64_t> counts_;
};

constexpr int32_t kNoLabel = -1;

struct Labels {
  std::vector<int32_t> codes;  // for each row, an index into `words` or kNoLabel
  std::vector<Word> words;
};

/// The labels of a part of a file.
struct ChunkLabels {
  std::vector<int32_t> codes;
  WordCodes vocabulary;

  void append(const ChunkLabels& next);
  Labels finish() && { return {std::move(codes), vocabulary.words()}; }
};

}  // namespace perceptron::formats
