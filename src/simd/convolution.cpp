#include "simd/convolution.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "simd/rows.h"
#include "support/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/convolution.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

/// The images are divided into this many parts, whatever the number of threads.
constexpr int64_t kParts = 4;

template <class Body>
void for_each_part(const Convolution& c, const Body& body) {
  parallel_for(kParts, [&](int64_t part) {
    body(part, c.images * part / kParts, c.images * (part + 1) / kParts);
  });
}

/// One image with a border of zeros. A patch is then three runs of 3 · channels values.
template <class T>
struct Bordered {
  explicit Bordered(const Convolution& sizes)
      : c(sizes), stride((c.width + 2) * c.channels), values((c.height + 2) * stride + kMaxLanes) {
    for (int64_t row = 0; row < c.height / 2; ++row) {
      for (int64_t column = 0; column < c.width / 2; ++column)
        windows.push_back(2 * (row * stride + column * c.channels));
    }
  }

  T* row(int64_t i) { return &values[(i + 1) * stride + c.channels]; }

  void fill(const T* image) {
    for (int64_t i = 0; i < c.height; ++i)
      std::copy_n(image + i * c.width * c.channels, c.width * c.channels, row(i));
  }

  Convolution c;
  int64_t stride;
  hwy::AlignedVector<T> values;
  std::vector<int64_t> windows;  // where each pooling window's first patch starts
  std::array<int64_t, 4> within{0, c.channels, stride, stride + c.channels};  // by winner
};

/// Calls body(index in the weights, unit, patch row, place in that row's run).
template <class Body>
void for_each_weight(const Convolution& c, const Body& body) {
  for (int64_t unit = 0, index = 0; unit < c.units; ++unit) {
    for (int64_t channel = 0; channel < c.channels; ++channel) {
      for (int64_t k = 0; k < 9; ++k) body(index++, unit, k / 3, k % 3 * c.channels + channel);
    }
  }
}

template <class T>
struct Term {
  T coefficient;
  const T* patch;
};

/// to += Σ coefficient · patch, over kVectors vectors of each of the three runs, from `first` on.
template <size_t kVectors, class T>
HWY_INLINE void add_vectors(std::span<const Term<T>> terms, int64_t stride, int64_t first, T* to,
                            int64_t to_stride) {
  const Tag<T> d;
  const size_t lanes = hn::Lanes(d);
  hn::Vec<Tag<T>> sums[3 * kVectors];  // On Arm, std::array cannot hold vectors.
  for (auto& sum : sums) sum = hn::Zero(d);
  for (const Term<T>& term : terms) {
    const auto by = hn::Set(d, term.coefficient);
#pragma GCC unroll 9
    for (size_t i = 0; i < 3 * kVectors; ++i) {
      sums[i] = hn::MulAdd(
          by, hn::LoadU(d, term.patch + first + i / kVectors * stride + i % kVectors * lanes),
          sums[i]);
    }
  }
#pragma GCC unroll 9
  for (size_t i = 0; i < 3 * kVectors; ++i) {
    T* const at = to + first + i / kVectors * to_stride + i % kVectors * lanes;
    hn::StoreU(hn::Add(sums[i], hn::LoadU(d, at)), d, at);
  }
}

/// The same for runs of `length`, rounded up to whole vectors.
template <class T>
HWY_INLINE void add_patches(std::span<const Term<T>> terms, int64_t stride, int64_t length, T* to,
                            int64_t to_stride) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(Tag<T>()));
  int64_t first = 0;
  for (; first + 2 * lanes < length; first += 3 * lanes)
    add_vectors<3>(terms, stride, first, to, to_stride);
  for (; first < length; first += lanes) add_vectors<1>(terms, stride, first, to, to_stride);
}

/// Two vectors of units at one window. `weight` is [9 · channels, 2 vectors].
template <class T>
HWY_INLINE void pool_window(const Bordered<T>& image, int64_t window, const T* weight,
                            const T* bias, int64_t units, T* scores, uint8_t* winners) {
  const Tag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  hn::Vec<Tag<T>> sums[8];  // [winner][vector]
  for (auto& sum : sums) sum = hn::Zero(d);
  const std::array<int64_t, 4> within = image.within;
  for (int64_t row = 0; row < 3; ++row) {
    const T* x = &image.values[window + row * image.stride];
    for (const T* const end = x + 3 * image.c.channels; x < end; ++x, weight += 2 * lanes) {
      const auto low = hn::Load(d, weight);
      const auto high = hn::Load(d, weight + lanes);
#pragma GCC unroll 4
      for (size_t k = 0; k < 4; ++k) {
        const auto value = hn::Set(d, x[within[k]]);
        sums[2 * k] = hn::MulAdd(value, low, sums[2 * k]);
        sums[2 * k + 1] = hn::MulAdd(value, high, sums[2 * k + 1]);
      }
    }
  }
  const hn::RebindToSigned<Tag<T>> whole;
  const hn::Rebind<uint8_t, Tag<T>> bytes;
#pragma GCC unroll 2
  for (int64_t v = 0; v < 2; ++v) {
    if (v * lanes >= units) break;
    auto best = sums[v];
    auto winner = hn::Zero(whole);
#pragma GCC unroll 3
    for (int k = 1; k < 4; ++k) {
      winner = hn::IfThenElse(hn::RebindMask(whole, hn::Gt(sums[2 * k + v], best)),
                              hn::Set(whole, k), winner);
      best = hn::Max(best, sums[2 * k + v]);
    }
    const auto count = static_cast<size_t>(units - v * lanes);
    hn::StoreN(hn::Add(best, hn::LoadN(d, bias + v * lanes, count)), d, scores + v * lanes, count);
    hn::StoreN(hn::DemoteTo(bytes, winner), bytes, winners + v * lanes, count);
  }
}

template <class T>
void forward(const Convolution& c, const T* images, const T* weight, const T* bias, T* scores,
             uint8_t* winners) {
  const auto block = static_cast<int64_t>(2 * hn::Lanes(Tag<T>()));
  const int64_t patch = 9 * c.channels;
  hwy::AlignedVector<T> packed((c.units + block) * patch);  // [units / block, patch, block]
  for_each_weight(c, [&](int64_t index, int64_t unit, int64_t row, int64_t place) {
    packed[(unit / block * patch + row * 3 * c.channels + place) * block + unit % block] =
        weight[index];
  });
  for_each_part(c, [&](int64_t /*part*/, int64_t first, int64_t last) HWY_ATTR {
    Bordered<T> image(c);
    for (int64_t n = first; n < last; ++n) {
      image.fill(images + n * c.inputs());
      for (int64_t unit = 0; unit < c.units; unit += block) {
        int64_t at = n * c.scores() + unit;
        for (const int64_t window : image.windows) {
          pool_window(image, window, &packed[unit * patch], bias + unit, c.units - unit,
                      scores + at, winners + at);
          at += c.units;
        }
      }
    }
  });
}

template <class T>
void backward_to_weights(const Convolution& c, const T* images, const T* errors,
                         const uint8_t* winners, T* step) {
  const int64_t run = padded(3 * c.channels);
  const int64_t size = c.units * 3 * run;
  hwy::AlignedVector<T> sums(kParts * size);  // [part, unit, 3, run]
  for_each_part(c, [&](int64_t part, int64_t first, int64_t last) HWY_ATTR {
    Bordered<T> image(c);
    std::vector<Term<T>> terms(image.windows.size());
    for (int64_t n = first; n < last; ++n) {
      image.fill(images + n * c.inputs());
      for (int64_t unit = 0; unit < c.units; ++unit) {
        int64_t at = n * c.scores() + unit;
        for (size_t p = 0; p < terms.size(); ++p, at += c.units) {
          terms[p] = {errors[at], &image.values[image.windows[p] + image.within[winners[at]]]};
        }
        add_patches<T>(terms, image.stride, 3 * c.channels, &sums[part * size + unit * 3 * run],
                       run);
      }
    }
  });
  for_each_weight(c, [&](int64_t index, int64_t unit, int64_t row, int64_t place) {
    step[index] = 0;
    for (int64_t part = 0; part < kParts; ++part)
      step[index] += sums[part * size + (unit * 3 + row) * run + place];
  });
}

template <class T>
void backward_to_input(const Convolution& c, const T* weight, const T* errors,
                       const uint8_t* winners, T* below) {
  const int64_t run = padded(3 * c.channels);
  hwy::AlignedVector<T> packed(c.units * 3 * run);  // [unit, 3, run], and zero past each run's end
  for_each_weight(c, [&](int64_t index, int64_t unit, int64_t row, int64_t place) {
    packed[(unit * 3 + row) * run + place] = weight[index];
  });
  for_each_part(c, [&](int64_t /*part*/, int64_t first, int64_t last) HWY_ATTR {
    Bordered<T> image(c);
    std::vector<Term<T>> terms(4 * c.units);  // a list for each winner
    for (int64_t n = first, at = first * c.scores(); n < last; ++n) {
      std::ranges::fill(image.values, 0);
      for (const int64_t window : image.windows) {
        std::array<size_t, 4> counts{};
        for (int64_t unit = 0; unit < c.units; ++unit, ++at) {
          terms[winners[at] * c.units + counts[winners[at]]++] = {errors[at],
                                                                  &packed[unit * 3 * run]};
        }
        for (size_t k = 0; k < 4; ++k) {
          add_patches<T>({&terms[k * c.units], counts[k]}, run, 3 * c.channels,
                         &image.values[window + image.within[k]], image.stride);
        }
      }
      for (int64_t i = 0; i < c.height; ++i) {
        std::copy_n(image.row(i), c.width * c.channels,
                    below + (n * c.height + i) * c.width * c.channels);
      }
    }
  });
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

template <class T>
void convolve_and_pool(const Convolution& sizes, const T* images, const T* weight, const T* bias,
                       T* scores, uint8_t* winners) {
  HWY_EXPORT_T(Loops, forward<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(sizes, images, weight, bias, scores, winners);
}

template <class T>
void sum_patches(const Convolution& sizes, const T* images, const T* errors, const uint8_t* winners,
                 T* step) {
  HWY_EXPORT_T(Loops, backward_to_weights<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(sizes, images, errors, winners, step);
}

template <class T>
void spread_errors(const Convolution& sizes, const T* weight, const T* errors,
                   const uint8_t* winners, T* below) {
  HWY_EXPORT_T(Loops, backward_to_input<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(sizes, weight, errors, winners, below);
}

template void convolve_and_pool(const Convolution&, const float*, const float*, const float*,
                                float*, uint8_t*);
template void convolve_and_pool(const Convolution&, const double*, const double*, const double*,
                                double*, uint8_t*);
template void sum_patches(const Convolution&, const float*, const float*, const uint8_t*, float*);
template void sum_patches(const Convolution&, const double*, const double*, const uint8_t*,
                          double*);
template void spread_errors(const Convolution&, const float*, const float*, const uint8_t*, float*);
template void spread_errors(const Convolution&, const double*, const double*, const uint8_t*,
                            double*);

}  // namespace perceptron::simd
#endif
