#include "perceptron/solvers.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "core/checks.h"
#include "solvers/tensor_problems.h"
#include "support/parallel.h"

namespace perceptron {
namespace {

using solvers::Certified;
using solvers::Problem;
using solvers::TensorProblems;
using solvers::Vector;

/// This bias alone takes either loss to zero, to the last digit of a double.
constexpr double kOneClassBias = 40;

at::Tensor to_tensor(Vector& values, int64_t size) {
  return at::from_blob(values.data(), {size}, at::kDouble).clone();
}

/// One separator for each output, or the evidence against the first output that has none.
Separability separate(const TensorProblems& problems, std::vector<Certified>& separators) {
  Separability result{.answer = Separable::kYes};
  for (int64_t k = 0; k < problems.outputs(); ++k) {
    Problem one = problems.problem(k, 1);
    solvers::Evidence evidence = solvers::find_separator(one);
    if (!evidence.hull_weights.empty()) {
      return {.answer = Separable::kNo,
              .hull_weights = to_tensor(evidence.hull_weights, one.count()),
              .output = k};
    }
    if (evidence.separator.empty()) result.answer = Separable::kUndecided;
    separators.push_back({.weights = std::move(evidence.separator)});
  }
  return result;
}

bool has_both_classes(const Problem& problem) {
  return std::ranges::any_of(problem.signs.coefficients,
                             [&](double y) { return y != problem.sign(0); });
}

Solution solve_each(const TensorProblems& problems, double C, Certified (*solve)(Problem&)) {
  std::vector<Certified> answers(problems.outputs());
  parallel_for(problems.outputs(), [&](int64_t k) {
    Problem problem = problems.problem(k, C);
    if (has_both_classes(problem)) {
      answers[k] = solve(problem);
    } else {
      answers[k] = {.weights = problem.zero_weights(), .objective = 0};
      answers[k].weights[problem.features] = kOneClassBias * problem.sign(0);
    }
  });
  return problems.solution(answers);
}

}  // namespace

Solution solve_svm(const at::Tensor& x, const at::Tensor& y, double C,
                   const SolverOptions& options) {
  detail::check_positive(C, "C", "solve_svm");
  return solve_each(TensorProblems(x, y, options, "solve_svm"), C, solvers::solve_hinge);
}

Solution solve_logistic(const at::Tensor& x, const at::Tensor& y, double C,
                        const SolverOptions& options) {
  detail::check_positive(C, "C", "solve_logistic");
  return solve_each(TensorProblems(x, y, options, "solve_logistic"), C, solvers::solve_log_loss);
}

Separability separability(const at::Tensor& x, const at::Tensor& y, const SolverOptions& options) {
  const TensorProblems problems(x, y, options, "separability");
  std::vector<Certified> separators;
  Separability result = separate(problems, separators);
  if (result.answer != Separable::kYes) return result;
  const Solution found = problems.solution(separators);
  return {.answer = Separable::kYes, .weight = found.weight, .bias = found.bias};
}

MaxMargin max_margin(const at::Tensor& x, const at::Tensor& y, const SolverOptions& options) {
  const TensorProblems problems(x, y, options, "max_margin");
  std::vector<Certified> answers;
  MaxMargin result{.separable = separate(problems, answers).answer};
  if (result.separable != Separable::kYes) return result;

  parallel_for(problems.outputs(), [&](int64_t k) {
    Problem problem = problems.problem(k, solvers::kInfinity);
    TORCH_CHECK_VALUE(has_both_classes(problem),
                      "max_margin: a margin needs rows of both classes, but output ", k,
                      " has only one.");
    answers[k] = solvers::solve_hard_margin(problem, answers[k].weights);
  });
  result.solution = problems.solution(answers);
  result.margin = 1 / result.solution.weight.norm(2, {1}).max().item<double>();
  at::Tensor alpha = at::zeros({x.size(0)}, at::kDouble);
  for (Certified& answer : answers) {
    if (!answer.alpha.empty()) alpha += to_tensor(answer.alpha, x.size(0));
  }
  result.support_rows = alpha.nonzero().flatten();
  return result;
}

}  // namespace perceptron
