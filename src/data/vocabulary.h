#pragma once

#include "data/documents.h"

namespace perceptron {

/// A text column's features: every word of the training rows, and then every pair of neighbouring
/// words that is in two of those rows or more.
struct Vocabulary {
  /// `cells` is the column of the training rows, as indices into `documents`.
  static Vocabulary fit(const Documents& documents, const at::Tensor& cells);

  int64_t size() const { return std::ssize(idf); }
  std::string term(int64_t feature) const;

  std::vector<std::string> words;  // sorted
  std::vector<int64_t> pairs;      // first word · words + second word, sorted
  std::vector<double> idf;  // for each feature, 1 + ln((1 + rows) / (1 + the rows that have it))
};

namespace data {

/// TF-IDF for the documents of any file: each feature's count times its idf, scaled to length 1.
class TermWeigher {
 public:
  TermWeigher(const Vocabulary& vocabulary, const Documents& documents);

  int64_t most_entries(double document) const { return 2 * std::ssize(documents_[document]); }

  /// Writes the document's features in order, from `first_feature` on, and returns their number.
  int64_t write(double document, int32_t first_feature, int32_t* features, double* values) const;

 private:
  const Vocabulary& vocabulary_;
  const Documents& documents_;
  std::vector<int32_t> known_;  // for each of the documents' words, its feature or −1
  boost::unordered_flat_map<int64_t, int32_t> pairs_;
};

}  // namespace data
}  // namespace perceptron
