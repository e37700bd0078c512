#pragma once

#include <fmt/format.h>
#include <perceptron/perceptron.h>

#include "tensors.h"

namespace perceptron {

using Names = std::vector<std::string>;

inline Dataset read_text(const std::string& text, const ReadOptions& options = {}) {
  return read_dataset(ScratchFile(text).path(), options);
}

inline Names titles(const Dataset& data) {
  Names names;
  for (const Column& column : data.schema.columns) names.push_back(column.title());
  return names;
}

/// The header, then `count` rows of a pattern in which {0} is the row's number and {1} its class.
inline std::string rows_of(const std::string& header, const std::string& pattern, int count = 30) {
  std::string text = header + "\n";
  for (int i = 1; i <= count; ++i)
    text += fmt::format(fmt::runtime(pattern), i, 2 * i > count ? 1 : 0) + "\n";
  return text;
}

}  // namespace perceptron
