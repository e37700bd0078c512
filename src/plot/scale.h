#pragma once

#include "perceptron/figure.h"

namespace perceptron::plot {

/// An axis with its range and its ticks settled.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<Marks>& marks, double Point::* coordinate);

  /// 0 at the low end of the range and 1 at the high end.
  double fraction(double value) const;

  const std::vector<std::pair<double, std::string>>& ticks() const { return ticks_; }

 private:
  double warp(double value) const;
  void choose_ticks();

  bool logarithmic_;
  Range range_;  // warped
  std::vector<std::pair<double, std::string>> ticks_;
};

}  // namespace perceptron::plot
