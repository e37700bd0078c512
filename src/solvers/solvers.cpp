#include "perceptron/solvers.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solvers/input.h"
#include "solvers/problem.h"
#include "support/parallel.h"

namespace perceptron {
namespace {

using solvers::Certified;
using solvers::Problem;
using solvers::Vector;

at::Tensor to_tensor(Vector& values, int64_t size) {
  return at::from_blob(values.data(), {size}, at::kDouble).clone();
}

/// The mean of dense rows that lie so far from the origin, next to their spread, that the solvers
/// would lose digits there. With a free bias, moving the origin changes nothing else.
at::Tensor distant_center(const at::Tensor& x) {
  if (detail::is_sparse(x)) return {};
  const at::Tensor sample =
      x.detach().slice(0, 0, x.size(0), 1 + x.size(0) / 64).to(at::kCPU, at::kDouble).contiguous();
  const auto values = sample.accessor<double, 2>();
  for (int64_t j = 0; j < sample.size(1); ++j) {
    double spread = 0;
    for (int64_t i = 1; i < sample.size(0); ++i) {
      spread = std::max(spread, std::abs(values[i][j] - values[0][j]));
    }
    if (std::abs(values[0][j]) > 10 * (spread > 0 ? spread : 10)) return sample.mean(0);
  }
  return {};
}

at::Tensor checked_matrix(const at::Tensor& x, std::string_view who) {
  TORCH_CHECK_VALUE(x.defined() && x.dim() == 2 && x.numel() > 0, who,
                    ": the input must be a non-empty [rows, features] matrix.");
  return x;
}

/// The K two-class problems in a caller's tensors.
class Problems {
 public:
  Problems(const at::Tensor& x, const at::Tensor& y, const SolverOptions& options,
           std::string_view who)
      : center_(distant_center(checked_matrix(x, who))),
        view_(center_.defined() ? x.detach().cpu() - center_ : x, who),
        row_weights_(detail::to_row_weights(options.row_weights(), x.size(0), at::kDouble, who)) {
    detail::check_positive(options.tolerance(), "tolerance", who);
    const int64_t rows = x.size(0);
    const double top = y.defined() && y.dim() == 1 && y.numel() > 0 ? y.max().item<double>() : 1;
    const int64_t classes = top >= 2 && top < static_cast<double>(rows) ? std::llround(top) + 1 : 1;
    signs_ = detail::to_signs(y, {rows}, y.defined() && y.dim() == 2 ? y.size(1) : classes, who);

    shared_.rows = view_.rows();
    shared_.features = x.size(1);
    const int64_t stored = std::visit([](const auto& r) { return r.stored(); }, shared_.rows);
    shared_.row_length = static_cast<double>(stored) / static_cast<double>(rows) + 1;
    shared_.tolerance = options.tolerance();
    shared_.work_left = options.work_limit();
    shared_.signs.rows.resize(rows);
    std::iota(shared_.signs.rows.begin(), shared_.signs.rows.end(), 0);
    shared_.signs.coefficients.assign(rows, 1 / static_cast<double>(rows));
    shared_.mean_squares = shared_.zero_line();
    kernels::sum_squares(shared_.rows, shared_.signs, shared_.mean_squares);
    if (!std::isfinite(shared_.mean_square_length())) detail::fail_not_finite(x, who);
  }

  int64_t outputs() const { return signs_.size(1); }

  Problem problem(int64_t output, double C) const {
    Problem problem = shared_;
    const int8_t* signs = signs_.const_data_ptr<int8_t>() + output;
    const double* weights =
        row_weights_.defined() ? row_weights_.const_data_ptr<double>() : nullptr;
    const int64_t stride = outputs();
    problem.cost.resize(kernels::padded(problem.count()));
    for (int64_t i = 0; i < problem.count(); ++i) {
      problem.signs.coefficients[i] = signs[i * stride];
      problem.cost[i] = weights != nullptr ? C * weights[i] : C;
    }
    return problem;
  }

  /// The lines as a weight and a bias, for the caller's origin.
  Solution solution(std::vector<Certified>& answers) const {
    const int64_t features = shared_.features;
    Solution result{.weight = at::zeros({outputs(), features}, at::kDouble),
                    .bias = at::zeros({outputs()}, at::kDouble),
                    .converged = true};
    for (int64_t k = 0; k < outputs(); ++k) {
      Certified& answer = answers[k];
      answer.line.resize(features + 1);  // It is empty where the work ran out at once.
      std::copy_n(answer.line.begin(), features, result.weight.data_ptr<double>() + k * features);
      result.bias.data_ptr<double>()[k] = answer.line[features];
      result.objective += answer.objective;
      result.gap += std::max(0.0, answer.objective - answer.lower_bound);
      result.converged = result.converged && answer.within(shared_.tolerance);
    }
    if (center_.defined()) result.bias -= result.weight.mv(center_);
    return result;
  }

  /// One separator for each output, or the evidence against the first output that has none.
  Separability separate(std::vector<Certified>& separators) const {
    Separability result{.answer = Separable::kYes};
    for (int64_t k = 0; k < outputs(); ++k) {
      Problem one = problem(k, 1);
      solvers::Evidence evidence = solvers::find_separator(one);
      if (!evidence.hull_weights.empty()) {
        return {.answer = Separable::kNo,
                .hull_weights = to_tensor(evidence.hull_weights, one.count()),
                .output = k};
      }
      if (evidence.separator.empty()) result.answer = Separable::kUndecided;
      separators.push_back({.line = std::move(evidence.separator)});
    }
    return result;
  }

 private:
  at::Tensor center_;
  detail::RowsView view_;
  at::Tensor row_weights_, signs_;
  Problem shared_;
};

bool has_both_classes(const Problem& problem) {
  return std::ranges::any_of(problem.signs.coefficients,
                             [&](double y) { return y != problem.sign(0); });
}

Solution solve_each(const Problems& problems, double C, Certified (*solve)(Problem&)) {
  std::vector<Certified> answers(problems.outputs());
  parallel_for(problems.outputs(), [&](int64_t k) {
    Problem problem = problems.problem(k, C);
    if (has_both_classes(problem)) {
      answers[k] = solve(problem);
    } else {  // A bias of 40 alone takes either loss to zero, to the last digit of a double.
      answers[k] = {.line = problem.zero_line(), .objective = 0};
      answers[k].line[problem.features] = 40 * problem.sign(0);
    }
  });
  return problems.solution(answers);
}

}  // namespace

Solution solve_svm(const at::Tensor& x, const at::Tensor& y, double C,
                   const SolverOptions& options) {
  detail::check_positive(C, "C", "solve_svm");
  return solve_each(Problems(x, y, options, "solve_svm"), C, solvers::solve_hinge);
}

Solution solve_logistic(const at::Tensor& x, const at::Tensor& y, double C,
                        const SolverOptions& options) {
  detail::check_positive(C, "C", "solve_logistic");
  return solve_each(Problems(x, y, options, "solve_logistic"), C, solvers::solve_log_loss);
}

Separability separability(const at::Tensor& x, const at::Tensor& y, const SolverOptions& options) {
  const Problems problems(x, y, options, "separability");
  std::vector<Certified> separators;
  Separability result = problems.separate(separators);
  if (result.answer != Separable::kYes) return result;
  const Solution lines = problems.solution(separators);
  return {.answer = Separable::kYes, .weight = lines.weight, .bias = lines.bias};
}

MaxMargin max_margin(const at::Tensor& x, const at::Tensor& y, const SolverOptions& options) {
  const Problems problems(x, y, options, "max_margin");
  std::vector<Certified> answers;
  MaxMargin result{.separable = problems.separate(answers).answer};
  if (result.separable != Separable::kYes) return result;

  parallel_for(problems.outputs(), [&](int64_t k) {
    Problem problem = problems.problem(k, solvers::kInfinity);
    TORCH_CHECK_VALUE(has_both_classes(problem),
                      "max_margin: a margin needs rows of both classes, but output ", k,
                      " has only one.");
    answers[k] = solvers::solve_hard_margin(problem, answers[k].line);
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
