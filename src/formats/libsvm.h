#pragma once

#include <optional>

#include "formats/buffer.h"
#include "formats/text.h"
#include "formats/words.h"

namespace perceptron::formats {

constexpr int64_t kMaxFeatures = 50'000'000;

/// The file's feature index for each column.
struct FeatureSpace {
  int64_t features = 0;
  int64_t first_index = 1;       // of column 0; the others follow it,
  std::vector<int32_t> indices;  // unless they are listed here, in order
};

/// Compressed sparse rows, with the columns of each row in increasing order.
struct SparseTable {
  int64_t rows = 0;
  FeatureSpace space;
  Buffer<int32_t> offsets;  // [rows + 1]
  Buffer<int32_t> columns;
  Buffer<double> values;
  Labels labels;
  int64_t beyond = 0;  // the entries left out because a given space lacks their features
};

/// Whether one of the first lines reads as `label index:value ...`.
bool is_libsvm(const Text& text);

/// Without a `space`, the indices start at 0 if a 0 occurs, and else at 1. Where they run high
/// and most are unused, only those in use become columns. Unless `labelled`, a label may be any
/// word.
SparseTable read_libsvm(const Text& text, const std::optional<FeatureSpace>& space = {},
                        bool labelled = true, size_t chunk_bytes = kChunkBytes);

}  // namespace perceptron::formats
