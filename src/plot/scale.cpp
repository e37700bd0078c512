#include "plot/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace perceptron::plot {

Scale::Scale(const Axis& axis, const std::vector<Marks>& marks, double Point::* coordinate)
    : logarithmic_(axis.logarithmic), range_{INFINITY, -INFINITY}, ticks_(axis.ticks) {
  if (axis.range) {
    range_ = {warp(axis.range->low), warp(axis.range->high)};
  } else {
    for (const Marks& some : marks) {
      for (const Point& point : some.points) {
        const double value = warp(point.*coordinate);
        if (std::isfinite(value))
          range_ = {std::min(range_.low, value), std::max(range_.high, value)};
      }
    }
    const double air = 0.05 * (range_.high - range_.low);
    range_ = air >= 0 ? Range{range_.low - air, range_.high + air} : Range();
  }
  if (range_.high <= range_.low) {
    const double air = std::max(1.0, 1e-6 * std::abs(range_.low));
    range_ = {range_.low - air, range_.low + air};
  }
  if (ticks_.empty()) choose_ticks();
  std::erase_if(ticks_,
                [&](const auto& tick) { return std::abs(fraction(tick.first) - 0.5) > 0.5001; });
}

double Scale::warp(double value) const {
  return logarithmic_ ? std::log10(value) : value;
}

double Scale::fraction(double value) const {
  // Cairo's coordinates overflow far outside the page.
  return std::clamp((warp(value) - range_.low) / (range_.high - range_.low), -1e3, 1e3);
}

void Scale::choose_ticks() {
  const double span = range_.high - range_.low;
  if (logarithmic_) {
    for (int power = static_cast<int>(std::floor(range_.low)); power <= range_.high; ++power) {
      for (const double digit : {1, 2, 3, 4, 5, 7}) {
        const double value = digit * std::pow(10.0, power);
        const bool round = digit == 2 || digit == 5;
        if (digit == 1 || span <= (round ? 2.7 : 0.8))
          ticks_.emplace_back(value, fmt::format("{:g}", value));
      }
    }
    return;
  }
  const bool long_labels =
      std::max(std::abs(range_.low), std::abs(range_.high)) > 1e4 * std::min(span, 10.0);
  const double rough = span / (long_labels ? 3 : 7);
  double step = std::pow(10.0, std::floor(std::log10(rough)));
  step *= rough <= step ? 1 : rough <= 2 * step ? 2 : rough <= 5 * step ? 5 : 10;
  for (int i = 0; i < 10; ++i) {
    const double value = (std::ceil(range_.low / step) + i) * step + 0.0;
    std::string label = fmt::format("{:.12g}", value);
    if (label[0] == '-') label.replace(0, 1, "−");
    ticks_.emplace_back(value, label);
  }
}

}  // namespace perceptron::plot
