#include "data/documents.h"

#include <algorithm>

#include "formats/unicode.h"
#include "support/parallel.h"

namespace perceptron::data {
namespace {

bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/// No word spans a space, so ICU has to see each distinct run between spaces only once.
Documents cut_part(std::span<const formats::Word> cells) {
  formats::WordBreaker breaker;
  Documents part;
  boost::unordered_flat_map<std::string, int32_t> codes;
  std::vector<int32_t> of_runs;
  boost::unordered_flat_map<std::string_view, std::pair<uint32_t, uint32_t>>
      runs;  // a range of those
  for (const formats::Word& cell : cells) {
    const std::string_view text = formats::is_missing(cell.text) ? std::string_view() : cell.text;
    for (const char *first = text.data(), *const end = first + text.size(); first < end;) {
      const char* const last = std::find_if(first, end, is_blank);
      const auto [run, added] = runs.try_emplace({first, last}, of_runs.size(), 0);
      if (added) {
        for (const std::string& word : breaker.words(run->first)) {
          const auto [code, unknown] = codes.try_emplace(word, codes.size());
          if (unknown) part.words.push_back(word);
          of_runs.push_back(code->second);
        }
        run->second.second = of_runs.size();
      }
      for (uint32_t i = run->second.first; i < run->second.second; ++i)
        part.tokens.push_back(of_runs[i]);
      first = std::find_if_not(last, end, is_blank);
    }
    part.offsets.push_back(std::ssize(part.tokens));
  }
  return part;
}

}  // namespace

std::shared_ptr<const Documents> cut_into_words(const std::vector<formats::Word>& cells) {
  std::vector<Documents> parts(cells.size() > 10'000 ? 4 : 1);
  parallel_for(std::ssize(parts), [&](int64_t p) {
    const size_t first = cells.size() * p / parts.size();
    parts[p] =
        cut_part(std::span(cells).subspan(first, cells.size() * (p + 1) / parts.size() - first));
  });
  const auto all = std::make_shared<Documents>();
  boost::unordered_flat_map<std::string_view, int32_t> codes;
  for (const Documents& part : parts) {
    for (const std::string& word : part.words) {
      if (codes.try_emplace(word).second) all->words.push_back(word);
    }
  }
  std::ranges::sort(all->words);
  for (int32_t code = 0; code < std::ssize(all->words); ++code) codes[all->words[code]] = code;
  for (const Documents& part : parts) {
    std::vector<int32_t> sorted(part.words.size());
    std::ranges::transform(part.words, sorted.begin(),
                           [&](const std::string& word) { return codes[word]; });
    for (size_t i = 1; i < part.offsets.size(); ++i)
      all->offsets.push_back(std::ssize(all->tokens) + part.offsets[i]);
    for (const int32_t token : part.tokens) all->tokens.push_back(sorted[token]);
  }
  return all;
}

}  // namespace perceptron::data
