#pragma once

#include <ATen/core/Tensor.h>
#include <torch/arg.h>

#include <cstdint>

#include "perceptron/error.h"

// Exact solvers: tensors in, weights out. `x` is [rows, features], dense or sparse CSR. `y` holds
// two-class labels (±1, 0/1 or bool), [rows, K] targets of ±1, or the indices of K > 2 classes;
// the last two make K one-against-the-rest problems. Results are double, on the CPU.
namespace perceptron {

struct SolverOptions {
  /// Stop when the duality gap is below this fraction of the objective.
  TORCH_ARG(double, tolerance) = 1e-6;
  /// Give up on a problem after about this many multiply-adds.
  TORCH_ARG(double, work_limit) = 4e11;
  /// [rows], positive. Multiplies each row's loss.
  TORCH_ARG(at::Tensor, row_weights);
  TORCH_ARG(Interrupt, interrupt);
};

struct Solution {
  at::Tensor weight;  // [K, features]
  at::Tensor bias;    // [K]
  double objective = 0;
  double gap = 0;          // no weights have an objective below objective − gap
  bool converged = false;  // false when the work limit came first
};

/// Minimizes ½‖w‖² + C·Σ max(0, 1 − y·(w·x + b)).
Solution solve_svm(const at::Tensor& x, const at::Tensor& y, double C = 1,
                   const SolverOptions& options = {});

/// Minimizes ½‖w‖² + C·Σ log(1 + exp(−y·(w·x + b))).
Solution solve_logistic(const at::Tensor& x, const at::Tensor& y, double C = 1,
                        const SolverOptions& options = {});

enum class Separable : uint8_t { kYes, kNo, kUndecided };

/// Whether a hyperplane separates the classes, with the evidence.
struct Separability {
  Separable answer = Separable::kUndecided;
  /// With kYes: a separator, [K, features] and [K].
  at::Tensor weight;
  at::Tensor bias;
  /// With kNo: [rows] non-negative weights that add up to 1 on each side of problem `output`, and
  /// whose two weighted means of rows agree to 10⁻⁹ of each column's size. That point lies in both
  /// convex hulls, so nothing separates them.
  at::Tensor hull_weights;
  int64_t output = 0;
};

Separability separability(const at::Tensor& x, const at::Tensor& y,
                          const SolverOptions& options = {});

struct MaxMargin {
  Separable separable = Separable::kUndecided;  // The rest is set only with kYes.
  Solution solution;                            // scaled so that the least y·score is 1
  double margin = 0;                            // the least of the K
  at::Tensor support_rows;                      // the rows that hold the hyperplanes in place
};

/// The hard-margin SVM: of all separators, the one farthest from the nearest row.
MaxMargin max_margin(const at::Tensor& x, const at::Tensor& y, const SolverOptions& options = {});

}  // namespace perceptron
