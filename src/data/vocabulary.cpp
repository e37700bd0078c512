#include "data/vocabulary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/parallel.h"

namespace perceptron {
namespace {

/// Counts the rows that have a term, however often each has it.
struct RowCount {
  int32_t rows = 0;
  int32_t last = -1;

  void meet(int32_t row) { rows += std::exchange(last, row) != row ? 1 : 0; }
};

}  // namespace

Vocabulary Vocabulary::fit(const Documents& documents, const at::Tensor& cells) {
  const at::Tensor column = cells.to(at::kDouble).contiguous();
  const std::span rows(column.const_data_ptr<double>(), column.numel());
  const auto idf_of = [&](int32_t count) {
    return 1 + std::log(static_cast<double>(1 + rows.size()) / (1 + count));
  };

  Vocabulary fitted;
  std::vector<RowCount> counts(documents.words.size());
  for (int32_t row = 0; row < std::ssize(rows); ++row) {
    for (const int32_t word : documents[rows[row]]) counts[word].meet(row);
  }
  std::vector<int64_t> feature(counts.size());
  for (size_t word = 0; word < counts.size(); ++word) {
    if (counts[word].rows == 0) continue;
    feature[word] = fitted.size();
    fitted.words.push_back(documents.words[word]);
    fitted.idf.push_back(idf_of(counts[word].rows));
  }

  const int64_t parts = documents.tokens.size() > 1'000'000 ? 4 : 1;  // by their second word
  std::vector<std::vector<std::pair<int64_t, int32_t>>> found(parts);
  parallel_for(parts, [&](int64_t part) {
    boost::unordered_flat_map<int64_t, RowCount> seen;
    for (int32_t row = 0; row < std::ssize(rows); ++row) {
      const std::span<const int32_t> tokens = documents[rows[row]];
      for (size_t i = 1; i < tokens.size(); ++i) {
        if ((tokens[i] & (parts - 1)) != part || counts[tokens[i]].rows < 2 ||
            counts[tokens[i - 1]].rows < 2)
          continue;
        seen[feature[tokens[i - 1]] * std::ssize(fitted.words) + feature[tokens[i]]].meet(row);
      }
    }
    for (const auto& [pair, count] : seen) {
      if (count.rows >= 2) found[part].emplace_back(pair, count.rows);
    }
  });
  for (int64_t part = 1; part < parts; ++part)
    found[0].insert(found[0].end(), found[part].begin(), found[part].end());
  std::ranges::sort(found[0]);
  for (const auto& [pair, count] : found[0]) {
    fitted.pairs.push_back(pair);
    fitted.idf.push_back(idf_of(count));
  }
  return fitted;
}

std::string Vocabulary::term(int64_t feature) const {
  const int64_t count = std::ssize(words);
  if (feature < count) return words[feature];
  return words[pairs[feature - count] / count] + " " + words[pairs[feature - count] % count];
}

namespace data {

TermWeigher::TermWeigher(const Vocabulary& vocabulary, const Documents& documents)
    : vocabulary_(vocabulary), documents_(documents) {
  auto next = vocabulary.words.begin();
  for (const std::string& word : documents.words) {
    while (next != vocabulary.words.end() && *next < word) ++next;
    known_.push_back(next != vocabulary.words.end() && *next == word
                         ? static_cast<int32_t>(next - vocabulary.words.begin())
                         : -1);
  }
  pairs_.reserve(vocabulary.pairs.size());
  auto feature = static_cast<int32_t>(vocabulary.words.size());
  for (const int64_t pair : vocabulary.pairs) pairs_.emplace(pair, feature++);
}

int64_t TermWeigher::write(double document, int32_t first_feature, int32_t* features,
                           double* values) const {
  int32_t* end = features;
  int64_t before = -1;
  for (const int32_t token : documents_[document]) {
    const int32_t word = known_[token];
    const int64_t first = std::exchange(before, word);
    if (word < 0) continue;
    *end++ = word;
    const auto pair = pairs_.find(first * std::ssize(vocabulary_.words) + word);
    if (pair != pairs_.end()) *end++ = pair->second;
  }
  std::sort(features, end);
  int64_t count = 0;
  for (const int32_t* at = features; at < end; ++at) {
    const double idf = vocabulary_.idf[*at];
    if (count > 0 && features[count - 1] == *at) {
      values[count - 1] += idf;
    } else {
      features[count] = *at;
      values[count++] = idf;
    }
  }
  const double length = std::sqrt(std::transform_reduce(values, values + count, values, 0.0));
  for (int64_t i = 0; i < count; ++i) {
    features[i] += first_feature;
    values[i] /= length;
  }
  return count;
}

}  // namespace data
}  // namespace perceptron
