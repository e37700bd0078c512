#pragma once

#include <cstdint>
#include <vector>

// A network with one bit for each weight and activation. A set bit is +1.
namespace perceptron::simd {

constexpr int64_t kWordBits = 32;

constexpr int64_t words_for(int64_t bits) {
  return (bits + kWordBits - 1) / kWordBits;
}

/// Its input is `groups` runs of `bits` bits, each run padded with zeros to whole words. For a
/// convolution those are the channels of the 3×3 pixels around a position, with zeros off the
/// image.
struct BitLayer {
  int64_t groups = 1;
  int64_t bits = 0;
  int64_t units = 0;
  int64_t height = 0, width = 0;  // of a convolution's input; 0 for a dense layer

  /// [blocks, words, 32]: for each block of 32 units and each input word, those units' weights. So
  /// a vector holds one word of several units, and no sum runs across its lanes.
  const uint32_t* weights = nullptr;
  /// [blocks · 32]. A unit fires if at most this many of its weights differ from its input; with
  /// pooling, at any of 2×2 positions. A unit that only fills its block has −1.
  const int32_t* thresholds = nullptr;
  bool pools = true;  // whether 2×2 max pooling follows a convolution

  int64_t words() const { return groups * words_for(bits); }
  int64_t blocks() const { return words_for(units); }
};

/// Input bit [position, level, channel] is whether that value is above levels[level, channel].
template <class T>
struct BitNetwork {
  int64_t positions = 1;  // the image's pixels, if the first layer is a convolution
  int64_t channels = 0;
  int64_t level_count = 0;
  const T* levels = nullptr;
  std::vector<BitLayer> layers;
};

/// Writes [count, outputs]: each output's threshold less its differences, or NaN for a row that is
/// not finite.
template <class T>
void run_bits(const BitNetwork<T>& network, const T* rows, int64_t count, T* leads);

}  // namespace perceptron::simd
