#include "solvers/tensor_problems.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.h"
#include "core/labels.h"
#include "core/rows_view.h"
#include "solvers/tensor_products.h"

namespace perceptron::solvers {
namespace {

/// A column is distant if its values are this many times their range. Moving the origin costs a
/// copy of the rows; not moving it costs two digits for each factor of ten.
constexpr double kDistantRatio = 10;
/// The range that a constant column is taken to have.
constexpr double kConstantRange = 10;
/// Enough rows to tell a column's magnitude, and too few to cost anything.
constexpr int64_t kSampleRows = 64;

int64_t sample_stride(int64_t rows) {
  return 1 + rows / kSampleRows;
}

/// Whether a column of dense rows lies so far from the origin, compared with its range, that the
/// solvers would lose digits there. With a free bias, moving the origin changes nothing else.
template <class T>
bool is_distant(const simd::Rows<T>& rows) {
  if (rows.sparse()) return false;
  for (int64_t j = 0; j < rows.features; ++j) {
    const double size = std::abs(rows.values[j]);
    double range = 0;
    for (int64_t i = 0; i < rows.count && kDistantRatio * range < size;
         i += sample_stride(rows.count)) {
      range =
          std::max<double>(range, std::abs(rows.values[i * rows.features + j] - rows.values[j]));
    }
    if (size > kDistantRatio * (range > 0 ? range : kConstantRange)) return true;
  }
  return false;
}

at::Tensor sample_of(const at::Tensor& x) {
  return x.detach().slice(0, 0, x.size(0), sample_stride(x.size(0))).to(at::kCPU, at::kDouble);
}

bool is_distant(const at::Tensor& x, const simd::AnyRows* on_host, std::string_view who) {
  const auto of = [](const auto& rows) { return is_distant(rows); };
  return on_host != nullptr ? std::visit(of, *on_host)
                            : std::visit(of, detail::RowsView(sample_of(x), who).rows());
}

}  // namespace

TensorProblems::TensorProblems(const at::Tensor& x, const at::Tensor& y,
                               const SolverOptions& options, std::string_view who) {
  TORCH_CHECK_VALUE(x.defined() && x.dim() == 2 && x.numel() > 0, who,
                    ": the input must be a non-empty [rows, features] matrix.");
  row_weights_ = detail::to_row_weights(options.row_weights(), x.size(0), at::kDouble, who);
  shared_.products = products_with(x, who);
  if (is_distant(x, shared_.products->rows(), who)) {
    const at::Tensor plain = stays_on_device(x) ? x.detach() : x.detach().cpu();
    center_ = sample_of(plain).mean(0);
    shared_.products = products_with(plain - center_.to(plain.device()), who);
  }
  detail::check_positive(options.tolerance(), "tolerance", who);
  const int64_t rows = x.size(0);
  const double top = y.defined() && y.dim() == 1 && y.numel() > 0 ? y.max().item<double>() : 1;
  const int64_t classes = top >= 2 && top < static_cast<double>(rows) ? std::llround(top) + 1 : 1;
  signs_ = detail::to_signs(y, {rows}, y.defined() && y.dim() == 2 ? y.size(1) : classes, who);

  shared_.features = x.size(1);
  const int64_t stored = detail::is_sparse(x) ? x._nnz() : x.numel();
  shared_.row_length = static_cast<double>(stored) / static_cast<double>(rows) + 1;
  shared_.tolerance = options.tolerance();
  shared_.work_left = options.work_limit();
  shared_.interrupt = options.interrupt();
  shared_.signs.rows.resize(rows);
  std::iota(shared_.signs.rows.begin(), shared_.signs.rows.end(), 0);
  shared_.signs.coefficients.assign(rows, 1 / static_cast<double>(rows));
  shared_.mean_squares = shared_.zero_weights();
  shared_.products->sum_squares(shared_.signs, shared_.mean_squares);
  if (!std::isfinite(shared_.mean_square_length())) detail::fail_not_finite(x, who);
}

Problem TensorProblems::problem(int64_t output, double C) const {
  Problem problem = shared_;
  const int8_t* signs = signs_.const_data_ptr<int8_t>() + output;
  const double* weights = row_weights_.defined() ? row_weights_.const_data_ptr<double>() : nullptr;
  const int64_t stride = outputs();
  problem.cost.resize(simd::padded(problem.count()));
  for (int64_t i = 0; i < problem.count(); ++i) {
    problem.signs.coefficients[i] = signs[i * stride];
    problem.cost[i] = weights != nullptr ? C * weights[i] : C;
  }
  return problem;
}

Solution TensorProblems::solution(std::vector<Certified>& answers) const {
  const int64_t features = shared_.features;
  Solution result{.weight = at::empty({outputs(), features}, at::kDouble),
                  .bias = at::empty({outputs()}, at::kDouble),
                  .converged = true};
  for (int64_t k = 0; k < outputs(); ++k) {
    Certified& answer = answers[k];
    answer.weights.resize(features + 1);  // It is empty where the work ran out at once.
    std::copy_n(answer.weights.begin(), features, result.weight.data_ptr<double>() + k * features);
    result.bias.data_ptr<double>()[k] = answer.weights[features];
    result.objective += answer.objective;
    result.gap += std::max(0.0, answer.objective - answer.lower_bound);
    result.converged = result.converged && answer.within(shared_.tolerance);
  }
  if (center_.defined()) result.bias -= result.weight.mv(center_);
  return result;
}

}  // namespace perceptron::solvers
