#pragma once

#include <array>
#include <cmath>

namespace perceptron::simd {

/// 1 / (1 + eᵐ) for m ≤ kEdge, to 10⁻⁵, as a table of chords. Each row's step waits for the last
/// one's, and on narrow rows an exponential and a division would be most of that wait.
template <class T>
class LogisticGradient {
 public:
  static constexpr T kEdge = 16;  // Beyond ±16 the gradient is within 10⁻⁶ of 0 or 1.

  static const LogisticGradient& shared() {
    static const LogisticGradient table;
    return table;
  }

  T operator()(T margin) const {
    if (margin < -kEdge) [[unlikely]]
      return 1;
    const Chord& chord = chords_[static_cast<int>(margin * kPerUnit + kEdge * kPerUnit)];
    return chord.at_zero + chord.slope * margin;
  }

 private:
  static constexpr int kPerUnit = 40;

  struct Chord {
    T at_zero, slope;
  };

  LogisticGradient() {
    const auto exact = [](double margin) { return 1 / (1 + std::exp(margin)); };
    for (int i = 0; i < std::ssize(chords_); ++i) {
      const double from = static_cast<double>(i) / kPerUnit - kEdge;
      const double slope = (exact(from + 1.0 / kPerUnit) - exact(from)) * kPerUnit;
      chords_[i] = {static_cast<T>(exact(from) - slope * from), static_cast<T>(slope)};
    }
  }

  std::array<Chord, 2 * static_cast<size_t>(kEdge) * kPerUnit + 1> chords_;
};

}  // namespace perceptron::simd
