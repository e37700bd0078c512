#include "simd/bits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "support/parallel.h"

// This file alone gains from the next instruction set after AVX-512: its population count.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_ALL_SVE | (HWY_AVX3_DL - 1))
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/bits.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Inputs go through a layer four at a time, which share each load of the weights: four rows, or
/// the four positions that a convolution pools.
constexpr int64_t kTile = 4;
using Counts = std::array<std::array<int32_t, kWordBits>, kTile>;

template <class D>
HWY_INLINE uint32_t bits_of(D d, hn::Mask<D> mask) {
  std::array<uint8_t, 8> bytes{};
  hn::StoreMaskBits(d, mask, bytes.data());
  return bytes[0] | (uint32_t{bytes[1]} << 8);
}

/// For four inputs of `words` words, one after the other, and one block of units.
HWY_INLINE void count_differences(const uint32_t* inputs, int64_t words, const uint32_t* weights,
                                  Counts& counts) {
  constexpr int64_t kWordsInByte = 31;  // A word adds up to 8 to a byte's count.
  const hn::CappedTag<uint32_t, kWordBits / 2> d;
  const hn::Repartition<uint8_t, decltype(d)> bytes;
  const hn::RebindToSigned<decltype(d)> ints;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t unit = 0; unit < kWordBits; unit += 2 * lanes) {
    for (int64_t first = 0; first < words; first += kWordsInByte) {
      hn::Vec<decltype(bytes)> sums[kTile][2];
      for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(bytes);
      for (int64_t w = first; w < std::min(words, first + kWordsInByte); ++w) {
        const uint32_t* const own = weights + w * kWordBits + unit;
        const hn::Vec<decltype(d)> halves[2]{hn::LoadU(d, own), hn::LoadU(d, own + lanes)};
        for (int64_t i = 0; i < kTile; ++i) {
          const auto input = hn::Set(d, inputs[i * words + w]);
          for (int h = 0; h < 2; ++h)
            sums[i][h] = hn::Add(
                sums[i][h], hn::PopulationCount(hn::BitCast(bytes, hn::Xor(input, halves[h]))));
        }
      }
      for (int64_t i = 0; i < kTile; ++i) {
        for (int h = 0; h < 2; ++h) {
          int32_t* const count = &counts[i][unit + h * lanes];
          const auto sum = hn::BitCast(ints, hn::SumsOf4(sums[i][h]));
          hn::StoreU(first == 0 ? sum : hn::Add(sum, hn::LoadU(ints, count)), ints, count);
        }
      }
    }
  }
}

HWY_INLINE uint32_t fired(const std::array<int32_t, kWordBits>& counts, const int32_t* thresholds) {
  const hn::CappedTag<int32_t, kWordBits / 2> d;
  uint32_t silent = 0;
  for (size_t unit = 0; unit < kWordBits; unit += hn::Lanes(d))
    silent |= bits_of(d, hn::Gt(hn::LoadU(d, &counts[unit]), hn::LoadU(d, thresholds + unit)))
              << unit;
  return ~silent;
}

/// Four rows through a dense layer.
inline void dense_layer(const BitLayer& layer, const uint32_t* inputs, uint32_t* outputs) {
  const int64_t words = layer.words();
  const int64_t blocks = layer.blocks();
  Counts counts;
  for (int64_t b = 0; b < blocks; ++b) {
    count_differences(inputs, words, layer.weights + b * words * kWordBits, counts);
    for (int64_t i = 0; i < kTile; ++i)
      outputs[i * blocks + b] = fired(counts[i], layer.thresholds + b * kWordBits);
  }
}

/// One image through a convolution. `patches` has room for four inputs.
inline void convolution_layer(const BitLayer& layer, const uint32_t* image, uint32_t* patches,
                              uint32_t* outputs) {
  const int64_t depth = words_for(layer.bits);
  const int64_t words = layer.words();
  Counts counts;
  const int64_t spare = layer.pools ? 1 : 0;  // Pooling drops a last odd row or column.
  for (int64_t top = 0; top + spare < layer.height; top += 2) {
    for (int64_t left = 0; left + spare < layer.width; left += 2) {
      for (int64_t y = 0; y < 4; ++y) {  // the 4×4 pixels that the four patches cover
        for (int64_t x = 0; x < 4; ++x) {
          const int64_t row = top + y - 1;
          const int64_t column = left + x - 1;
          const bool inside = row >= 0 && row < layer.height && column >= 0 && column < layer.width;
          for (int64_t w = 0; w < depth; ++w) {
            const uint32_t word = inside ? image[(row * layer.width + column) * depth + w] : 0;
            for (int64_t i = 0; i < kTile; ++i) {
              const int64_t down = y - i / 2;
              const int64_t across = x - i % 2;
              if (down >= 0 && down < 3 && across >= 0 && across < 3)
                patches[i * words + (3 * down + across) * depth + w] = word;
            }
          }
        }
      }
      for (int64_t b = 0; b < layer.blocks(); ++b) {
        count_differences(patches, words, layer.weights + b * words * kWordBits, counts);
        uint32_t any = 0;
        for (int64_t i = 0; i < kTile; ++i) {
          const uint32_t own = fired(counts[i], layer.thresholds + b * kWordBits);
          any |= own;
          if (!layer.pools && top + i / 2 < layer.height && left + i % 2 < layer.width)
            outputs[((top + i / 2) * layer.width + left + i % 2) * layer.blocks() + b] = own;
        }
        if (layer.pools) *outputs++ = any;
      }
    }
  }
}

/// Returns whether the row is finite.
template <class T>
bool pack_row(const BitNetwork<T>& network, const T* row, uint32_t* words) {
  const hn::CappedTag<T, kWordBits / 2> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t channels = network.channels;
  auto spoiled = hn::Zero(d);  // 0 · x is NaN just if x is not finite
  if (network.layers[0].height > 0) {
    const int64_t depth = words_for(network.level_count * channels);
    std::fill_n(words, network.positions * depth, 0);
    for (int64_t bit = 0; bit < network.level_count * channels; ++bit) {
      const T* const values = row + bit % channels;
      for (int64_t p = 0; p < network.positions; ++p)
        words[p * depth + bit / kWordBits] |= uint32_t{values[p * channels] > network.levels[bit]}
                                              << (bit % kWordBits);
    }
    for (int64_t j = 0; j < network.positions * channels; j += lanes)
      spoiled =
          hn::MulAdd(hn::Zero(d), hn::LoadN(d, row + j, network.positions * channels - j), spoiled);
    return hn::AllFalse(d, hn::IsNaN(spoiled));
  }
  for (int64_t level = 0; level < network.level_count; ++level) {
    const T* const limits = network.levels + level * channels;
    for (int64_t first = 0; first < channels; first += kWordBits) {
      const bool whole = first + kWordBits <= channels;
      uint32_t word = 0;
      auto sum = hn::Zero(d);
      for (int64_t j = first; j < first + kWordBits && (whole || j < channels); j += lanes) {
        const auto values = whole ? hn::LoadU(d, row + j) : hn::LoadN(d, row + j, channels - j);
        const auto above = hn::Gt(
            values, whole ? hn::LoadU(d, limits + j) : hn::LoadN(d, limits + j, channels - j));
        word |= bits_of(d, above) << (j - first);
        sum = hn::MulAdd(hn::Zero(d), values, sum);
      }
      spoiled = hn::Add(spoiled, sum);
      *words++ = word;
    }
  }
  return hn::AllFalse(d, hn::IsNaN(spoiled));
}

template <class T>
void through_bits(const BitNetwork<T>& network, const T* rows, int64_t count, T* leads) {
  const std::vector<BitLayer>& layers = network.layers;
  const auto input_words = [](const BitLayer& layer) {
    return layer.height > 0 ? layer.height * layer.width * words_for(layer.bits) : layer.words();
  };
  int64_t most = 0;
  for (const BitLayer& layer : layers) most = std::max({most, input_words(layer), layer.words()});
  std::vector<uint32_t> inputs(kTile * most), outputs(inputs.size()), patches(inputs.size());
  const int64_t features = network.positions * network.channels;

  for (int64_t first = 0; first < count; first += kTile) {
    const int64_t size = std::min(kTile, count - first);
    std::array<bool, kTile> finite{};
    for (int64_t i = 0; i < size; ++i)
      finite[i] =
          pack_row(network, rows + (first + i) * features, &inputs[i * input_words(layers[0])]);
    for (size_t l = 0; l + 1 < layers.size(); ++l, inputs.swap(outputs)) {
      if (layers[l].height == 0) dense_layer(layers[l], inputs.data(), outputs.data());
      for (int64_t i = 0; layers[l].height > 0 && i < size; ++i) {
        convolution_layer(layers[l], &inputs[i * input_words(layers[l])], patches.data(),
                          &outputs[i * input_words(layers[l + 1])]);
      }
    }
    const BitLayer& top = layers.back();
    Counts counts;
    for (int64_t unit = 0; unit < top.units; ++unit) {
      if (unit % kWordBits == 0)
        count_differences(inputs.data(), top.words(), top.weights + unit * top.words(), counts);
      for (int64_t i = 0; i < size; ++i) {
        leads[(first + i) * top.units + unit] =
            finite[i]
                ? static_cast<T>(top.thresholds[unit]) - static_cast<T>(counts[i][unit % kWordBits])
                : std::numeric_limits<T>::quiet_NaN();
      }
    }
  }
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

template <class T>
void run_bits(const BitNetwork<T>& network, const T* rows, int64_t count, T* leads) {
  constexpr int64_t kRowsInPart = 512;
  HWY_EXPORT_T(Loops, through_bits<T>);
  parallel_for((count + kRowsInPart - 1) / kRowsInPart, [&](int64_t part) {
    const int64_t first = part * kRowsInPart;
    HWY_DYNAMIC_DISPATCH_T(Loops)(network, rows + first * network.positions * network.channels,
                                  std::min(kRowsInPart, count - first),
                                  leads + first * network.layers.back().units);
  });
}
template void run_bits(const BitNetwork<float>&, const float*, int64_t, float*);
template void run_bits(const BitNetwork<double>&, const double*, int64_t, double*);

}  // namespace perceptron::simd
#endif
