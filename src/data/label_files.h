#pragma once

#include "formats/file.h"
#include "formats/words.h"
#include "perceptron/dataset.h"

namespace perceptron::data {

/// The labels for the `rows` rows of `data`, from a file of their own: IDX, or text with one label
/// a line and perhaps a header.
formats::Labels read_label_file(const std::filesystem::path& path, const formats::File& data,
                                int64_t rows, const ReadOptions& options);

}  // namespace perceptron::data
