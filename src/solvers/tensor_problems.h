#pragma once

#include "perceptron/solvers.h"
#include "solvers/problem.h"

namespace perceptron::solvers {

/// The K two-class problems in a caller's tensors, and the way back to tensors.
class TensorProblems {
 public:
  TensorProblems(const at::Tensor& x, const at::Tensor& y, const SolverOptions& options,
                 std::string_view who);

  int64_t outputs() const { return signs_.size(1); }
  Problem problem(int64_t output, double C) const;

  /// The answers as a weight matrix and a bias, for the caller's origin.
  Solution solution(std::vector<Certified>& answers) const;

 private:
  at::Tensor center_;  // of the caller's rows, if they were moved to the origin
  at::Tensor row_weights_, signs_;
  Problem shared_;
};

}  // namespace perceptron::solvers
