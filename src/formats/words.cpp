#include "formats/words.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace perceptron::formats {

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 13> kMarks{
      "", "?", ".", "NA", "NaN", "nan", "NAN", "N/A", "n/a", "#N/A", "NULL", "null", "<NA>"};
  return cell.size() <= 4 && std::ranges::find(kMarks, cell) != kMarks.end();
}

std::optional<double> to_number(std::string_view cell, char decimal) {
  using fast_float::chars_format;
  const fast_float::parse_options options(chars_format::general | chars_format::allow_leading_plus,
                                          decimal);
  double value = 0;
  const char* const end = cell.data() + cell.size();
  const auto result = fast_float::from_chars_advanced(cell.data(), end, value, options);
  if (result.ptr != end || result.ec == std::errc::invalid_argument || std::isnan(value)) return {};
  return value;
}

std::string unescape(std::string_view cell) {
  if (!cell.contains('"') && !cell.contains('\r')) return std::string(cell);
  std::string text;
  for (size_t j = 0; j < cell.size(); j += cell.substr(j).starts_with("\"\"") ? 2 : 1) {
    if (!cell.substr(j).starts_with("\r\n")) text += cell[j];
  }
  return text;
}

int32_t WordCodes::add(std::string_view text, int64_t count) {
  // Most labels are a short list, where looking at each beats hashing.
  auto code = static_cast<int32_t>(texts_.size());
  if (texts_.size() <= 4)
    code = static_cast<int32_t>(std::ranges::find(texts_, text) - texts_.begin());
  if (code == std::ssize(texts_)) code = codes_.try_emplace(text, code).first->second;
  if (code == std::ssize(texts_)) {
    texts_.push_back(text);
    counts_.push_back(0);
  }
  counts_[code] += count;
  return code;
}

std::vector<int32_t> WordCodes::merge(const WordCodes& other) {
  std::vector<int32_t> codes(other.texts_.size());
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = add(other.texts_[i], other.counts_[i]);
  return codes;
}

std::vector<Word> WordCodes::words() const {
  std::vector<Word> words(texts_.size());
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = {unescape(texts_[i]), counts_[i], texts_[i].data()};
  }
  return words;
}

void ChunkLabels::append(const ChunkLabels& next) {
  const std::vector<int32_t> ours = vocabulary.merge(next.vocabulary);
  for (const int32_t code : next.codes) codes.push_back(code == kNoLabel ? kNoLabel : ours[code]);
}

}  // namespace perceptron::formats
