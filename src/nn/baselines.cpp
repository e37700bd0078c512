#include "perceptron/baselines.h"

#include <cmath>

#include "nn/batch.h"
#include "nn/linear_training.h"
#include "nn/registration.h"
#include "nn/row_subsets.h"
#include "perceptron/solvers.h"
#include "solvers/checks.h"

namespace perceptron {
namespace {

Solution hard_margin(const detail::Batch& batch, const SolverOptions& settings) {
  MaxMargin best = max_margin(batch.rows, batch.signs, settings);
  TORCH_CHECK_VALUE(best.separable == Separable::kYes, "The maximum margin needs separable rows, ",
                    best.separable == Separable::kNo
                        ? "and no hyperplane separates these."
                        : "and the work limit came before a separator was found.",
                    " Use the SVM with a finite C.");
  return best.solution;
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
  for (const at::Tensor& tensor : {weight, bias, counters}) tensor.zero_();
}

History Baseline::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const std::string who = c10::str(title(), "::fit");
  const detail::Batch batch(x, y, weight, options.out_features(), who);
  const double C = options.C();

  if (options.solver() == Solver::kSGD) {
    // A step then moves a typical row's score by about 1, and the bias does not outrun short rows.
    const double length = detail::mean_squared_length(batch.rows, who);
    const double bias_share = std::clamp(length / 10, 0.01, 1.0);
    // Divided by C·rows, the objective is the mean over the rows of decay·½‖w‖² + loss.
    return detail::train_linear(
        {weight, bias, weight, bias, counters}, batch,
        {.loss = logistic_ ? kernels::Loss::kLogistic : kernels::Loss::kHinge,
         .rate = options.lr().value_or(1 / (length + bias_share)),
         .decay = 1 / (C * static_cast<double>(batch.size())),
         .bias_share = bias_share},
        fit, who);
  }

  const auto settings =
      SolverOptions().tolerance(options.tolerance()).row_weights(fit.row_weights());
  const Solution solution = logistic_       ? solve_logistic(batch.rows, batch.signs, C, settings)
                            : C == INFINITY ? hard_margin(batch, settings)
                                            : solve_svm(batch.rows, batch.signs, C, settings);
  const torch::NoGradGuard no_grad;
  weight.copy_(solution.weight);
  bias.copy_(solution.bias);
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
         << ", solver=" << (options.solver() == Solver::kExact ? "exact" : "sgd") << ")";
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
