#pragma once

#include <cstdint>

// A 3×3 convolution over zero-padded images, followed by 2×2 max pooling. Pooling in the same loop
// saves writing the convolution out, and on the way back only the winning quarter of it has an
// error.
//
// Images are [images, height, width, channels], weights [units, channels, 3, 3], and scores, their
// errors and `winners` [images, height / 2, width / 2, units]. A winner is 2·row + column in its
// window. Each result is the same at any thread count.
namespace perceptron::simd {

struct Convolution {
  int64_t images, height, width, channels, units;

  int64_t inputs() const { return height * width * channels; }
  int64_t scores() const { return (height / 2) * (width / 2) * units; }
};

template <class T>
void convolve_and_pool(const Convolution& sizes, const T* images, const T* weight, const T* bias,
                       T* scores, uint8_t* winners);

/// step = Σ error · the winner's patch, shaped like the weights.
template <class T>
void sum_patches(const Convolution& sizes, const T* images, const T* errors, const uint8_t* winners,
                 T* step);

/// below = Σ error · the unit's weights, each at its winner's patch, shaped like the images.
template <class T>
void spread_errors(const Convolution& sizes, const T* weight, const T* errors,
                   const uint8_t* winners, T* below);

}  // namespace perceptron::simd
