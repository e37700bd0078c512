#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "formats/file.h"

// The format of MNIST: a big-endian list of sizes, then unsigned bytes.
namespace perceptron::formats {

struct Idx {
  int64_t rows = 0;
  int64_t features = 0;            // the product of the other sizes; 1 for labels
  std::vector<int64_t> row_shape;  // those sizes
  std::string_view values;
};

bool is_idx(const File& file);
Idx read_idx(const File& file);

/// The labels file beside an images file, by its usual name; empty if there is none.
std::filesystem::path find_idx_labels(const std::filesystem::path& images);

}  // namespace perceptron::formats
