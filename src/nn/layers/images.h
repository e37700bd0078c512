#pragma once

#include "perceptron/multilayer.h"

// A network's rows as images.
namespace perceptron::detail {

/// {height, width, channels}, or nothing where the rows are not images.
std::vector<int64_t> image_shape(const MultilayerPerceptronOptions& options);

/// [N, channels, height, width] as the flat rows that the layers take. Other input stays as it is.
at::Tensor images_as_rows(const at::Tensor& x, const MultilayerPerceptronOptions& options);

/// Throws unless the options `image` and `shift` fit the rows.
void check_image_options(const MultilayerPerceptronOptions& options);

/// Each image moved by its own random offset, with zeros where nothing was.
at::Tensor shifted(const at::Tensor& rows, const MultilayerPerceptronOptions& options,
                   uint64_t seed);

}  // namespace perceptron::detail
