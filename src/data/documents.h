#pragma once

#include <span>

#include "formats/words.h"
#include "perceptron/dataset.h"

namespace perceptron {

struct Documents {
  std::vector<std::string> words;  // sorted
  std::vector<int32_t> tokens;     // indices into those, for one document after another
  std::vector<int64_t> offsets{0};

  std::span<const int32_t> operator[](double document) const {
    const auto i = static_cast<size_t>(document);
    return std::span(tokens).subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }
};

namespace data {

/// A document for each of a column's distinct cells.
std::shared_ptr<const Documents> cut_into_words(const std::vector<formats::Word>& cells);

}  // namespace data
}  // namespace perceptron
