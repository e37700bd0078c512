#include "perceptron/baselines.h"

#include <cmath>

#include "core/batch.h"
#include "core/checks.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "core/products.h"
#include "nn/linear/linear_training.h"
#include "nn/registration.h"
#include "perceptron/solvers.h"

namespace perceptron {
namespace {

/// The logistic loss curves by at most this, so a step that much longer still does not overshoot.
/// Only a rate that decays can afford its noise, and only a model with nothing to forget.
constexpr double kMostLogisticCurvature = 0.25;

Solution hard_margin(const detail::Batch& batch, const SolverOptions& settings) {
  MaxMargin best = max_margin(batch.rows, batch.signs, settings);
  TORCH_CHECK_VALUE(best.separable == Separable::kYes, "The maximum margin needs separable rows, ",
                    best.separable == Separable::kNo
                        ? "and no hyperplane separates these."
                        : "and the work limit came before a separator was found.",
                    " Use the SVM with a finite C.");
  return best.solution;
}

/// Divided by C·rows, the objective is the mean over the rows of decay·½‖w‖² + loss.
detail::StepRule sgd_rule(const BaselineOptions& options, bool logistic, const at::Tensor& rows,
                          int64_t total_rows, std::string_view who) {
  // A step then moves a typical row's score by about 1, and the bias does not outrun short rows.
  const double length = detail::mean_squared_length(rows, who);
  const double bias_share = std::clamp(length / 10, 0.01, 1.0);
  return {.loss = logistic ? simd::Loss::kLogistic : simd::Loss::kHinge,
          .rate = options.lr().value_or(1 / (length + bias_share)),
          .decay = 1 / (options.C() * static_cast<double>(total_rows)),
          .bias_share = bias_share};
}

}  // namespace

Baseline::Baseline(const BaselineOptions& options_, bool logistic)
    : options(options_), logistic_(logistic) {}

void Baseline::register_with(torch::nn::Module& module) {
  const bool hard = !logistic_ && options.solver() == Solver::kExact && options.C() == INFINITY;
  if (!hard) detail::check_positive(options.C(), "C", title());
  if (options.lr()) detail::check_positive(*options.lr(), "lr", title());
  detail::register_weights(module, *this, options.in_features(), options.out_features(), title());
  counters = detail::register_counters(module);
}

void Baseline::reset_parameters() {
  const detail::TrainingMode mode(weight);
  for (const at::Tensor& tensor : {weight, bias, counters}) tensor.zero_();
}

int64_t Baseline::update(const at::Tensor& x, const at::Tensor& y,
                         std::optional<int64_t> total_rows) {
  const std::string who = c10::str(title(), "::update");
  const detail::TrainingMode mode(weight);
  const detail::Batch batch(x, y, weight, options.out_features(), who);
  const int64_t total =
      total_rows.value_or(counters[detail::kSteps].item<int64_t>() + batch.size());
  detail::check_positive(static_cast<double>(total), "total_rows", who);
  if (options.lr()) detail::check_positive(*options.lr(), "lr", who);
  const detail::StepRule rule = sgd_rule(options, logistic_, batch.rows, total, who);

  const at::Tensor signs = batch.signs.to(weight.options());
  const at::Tensor shrunk = weight / (1 + rule.rate * rule.decay);
  const at::Tensor margins = signs * detail::linear_scores(batch.rows, shrunk, bias);
  detail::check_finite(margins, batch.rows, who);
  const at::Tensor error = signs * (logistic_ ? (-margins).sigmoid_() : margins <= 1);

  const double step = rule.rate / static_cast<double>(batch.size());
  detail::add_rows(shrunk, step, error, batch.rows, who);
  weight.copy_(shrunk);
  bias.add_(error.sum(0), step * rule.bias_share);
  counters[detail::kSteps].add_(batch.size());
  return margins.le(0).sum().item<int64_t>();
}

History Baseline::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const std::string who = c10::str(title(), "::fit");
  const detail::TrainingMode mode(weight);
  const detail::Batch batch(x, y, weight, options.out_features(), who);
  const double C = options.C();

  if (options.solver() == Solver::kSGD) {
    detail::StepRule rule = sgd_rule(options, logistic_, batch.rows, batch.size(), who);
    const int64_t own_steps = fit.initial_epoch() * batch.size();  // those of a run that is resumed
    if (logistic_ && !options.lr() && counters[detail::kSteps].item<int64_t>() == own_steps)
      rule.rate /= kMostLogisticCurvature;
    return detail::train_linear({*this, weight, bias, counters}, batch, rule, fit, who);
  }

  const auto settings = SolverOptions()
                            .tolerance(options.tolerance())
                            .row_weights(fit.row_weights())
                            .interrupt(fit.interrupt());
  const Solution solution = logistic_       ? solve_logistic(batch.rows, batch.signs, C, settings)
                            : C == INFINITY ? hard_margin(batch, settings)
                                            : solve_svm(batch.rows, batch.signs, C, settings);
  weight.copy_(solution.weight);
  bias.copy_(solution.bias);
  counters[detail::kSteps] = batch.size();  // for a later `update`
  return {.stop = solution.converged ? Stop::kConverged : Stop::kWorkLimit};
}

at::Tensor Baseline::losses(const at::Tensor& signed_scores) const {
  if (logistic_) return at::log_sigmoid(signed_scores).mul_(-options.C());
  return (1 - signed_scores).relu_().mul_(options.C() == INFINITY ? 0 : options.C());
}

double Baseline::penalty() const {
  return weight.to(at::kDouble).square().sum().item<double>() / 2;
}

void Baseline::print(std::ostream& stream) const {
  stream << "perceptron::" << title() << "(in_features=" << options.in_features()
         << ", out_features=" << options.out_features() << ", C=" << options.C()
         << ", solver=" << name_of(options.solver()) << ")";
}

LogisticRegressionImpl::LogisticRegressionImpl(const LogisticRegressionOptions& options_)
    : Baseline(options_, /*logistic=*/true) {
  register_with(*this);
}

at::Tensor LogisticRegressionImpl::predict_proba(const at::Tensor& x) const {
  return probabilities_from_scores(decision_function(x));
}

LinearSVMImpl::LinearSVMImpl(const LinearSVMOptions& options_)
    : Baseline(options_, /*logistic=*/false) {
  register_with(*this);
}

}  // namespace perceptron
