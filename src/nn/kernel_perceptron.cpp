#include "perceptron/kernel_perceptron.h"

#include <array>
#include <cmath>

#include "nn/batch.h"
#include "nn/expansion.h"
#include "nn/row_order.h"
#include "perceptron/sparse.h"

namespace perceptron {
namespace {

constexpr std::string_view kKernelFit = "KernelPerceptron::fit";
constexpr int64_t kMaxSupportValues = 500'000'000;

at::Tensor first_row(const at::Tensor& rows) {
  return select_rows(rows, at::zeros({1}, at::kLong)).to_dense();
}

/// 1 / mean ‖x‖², from the rows' mean for the RBF. scikit-learn's "scale" is much the same.
double default_gamma(const at::Tensor& rows, Kernel kernel) {
  at::Tensor sample =
      detail::sample_rows(rows, std::clamp<int64_t>(20'000'000 / rows.size(1), 2, 4096)).to_dense();
  if (kernel == Kernel::kRbf) sample = sample - sample.mean(0);
  const auto spread = squared_lengths(sample).mean().item<double>();
  return spread > 0 ? 1 / spread : 1;
}

/// Goes through a block in order. Each mistake moves the scores of the rows after it, by that row
/// of the block's own kernel matrix. Returns the [rows, outputs] steps.
template <class T>
at::Tensor settle(const at::Tensor& scores, const at::Tensor& targets, const at::Tensor& gram) {
  const at::Tensor by_output = scores.t().contiguous();
  at::Tensor steps = at::zeros_like(targets);
  const int64_t rows = targets.size(0);
  const auto y = targets.accessor<T, 2>();
  auto step = steps.accessor<T, 2>();
  for (int64_t k = 0; k < targets.size(1); ++k) {
    T* const score = by_output.data_ptr<T>() + k * rows;
    for (int64_t i = 0; i < rows; ++i) {
      if (y[i][k] * score[i] > 0) continue;
      const T taken = step[i][k] = y[i][k];
      const T* const alike = gram.const_data_ptr<T>() + i * rows;
#pragma omp simd
      for (int64_t j = i + 1; j < rows; ++j) score[j] += taken * alike[j];
    }
  }
  return steps;
}

/// One `fit`. A row's weights are 2K columns: the running weights, then their lag, which is each
/// step times the number of steps before it. After T steps the mean is running − lag / T.
///
/// Every training row's scores are kept from the end of the last epoch, so a block is multiplied
/// only with this epoch's mistakes, and an epoch with few of those is nearly free.
class KernelTrainer {
 public:
  KernelTrainer(const detail::Batch& batch, const detail::KernelFunction& kernel,
                const at::Tensor& row_weights, at::Tensor scores)
      : batch_(batch),
        kernel_(kernel),
        recent_(kernel),
        outputs_(batch.signs.size(1)),
        targets_(batch.signs.to(scores.scalar_type())),
        scores_(std::move(scores)),
        weights_(at::zeros_like(scores_)) {
    if (row_weights.defined()) targets_ *= row_weights.unsqueeze(1);
  }

  /// Returns the epoch's mistakes.
  int64_t run_epoch(const at::Tensor& order, int64_t block_size, int64_t steps_before) {
    int64_t mistakes = 0;
    for (int64_t first = 0; first < order.numel(); first += block_size) {
      mistakes += run_block(order.slice(0, first, first + block_size), steps_before + first);
    }
    if (mistakes > 0) scores_ += recent_.at_rows(batch_.rows).cpu();
    detail::check_finite(scores_, batch_.rows, kKernelFit);
    recent_.clear();
    return mistakes;
  }

  /// The steps after which the mean of the weights makes no mistake, given that they make none.
  double steps_to_agree() const {
    return (scores_.slice(1, outputs_) / scores_.slice(1, 0, outputs_)).max().item<double>();
  }

  const at::Tensor& weights() const { return weights_; }

 private:
  int64_t run_block(const at::Tensor& indices, int64_t steps_before) {
    const at::Tensor rows = kernel_.prepare(select_rows(batch_.rows, indices));
    const at::Tensor targets = targets_.index_select(0, indices);
    at::Tensor scores = scores_.index_select(0, indices);
    if (recent_.size() > 0) scores += recent_.at_block(rows).cpu();
    scores = scores.slice(1, 0, outputs_);
    if ((targets * scores).min().item<double>() > 0) return 0;

    const at::Tensor gram = kernel_.between(rows, rows, squared_lengths(rows)).cpu();
    const at::Tensor steps = AT_DISPATCH_FLOATING_TYPES(
        gram.scalar_type(), "settle", [&] { return settle<scalar_t>(scores, targets, gram); });
    const at::Tensor wrong = steps.any(1).nonzero().flatten();
    const at::Tensor taken = steps.index_select(0, wrong);
    const at::Tensor weights = at::cat({taken, taken * (wrong + steps_before).unsqueeze(1)}, 1);
    recent_.append(select_rows(rows, wrong), weights);
    weights_.index_add_(0, indices.index_select(0, wrong), weights);
    TORCH_CHECK_VALUE(recent_.size() * rows.size(1) <= kMaxSupportValues, kKernelFit,
                      ": the support rows are over the limit of 500,000,000 values. Use fewer rows "
                      "or features, or a linear model.");
    return taken.count_nonzero().item<int64_t>();
  }

  const detail::Batch& batch_;
  const detail::KernelFunction& kernel_;
  detail::Expansion recent_;
  int64_t outputs_;
  at::Tensor targets_;  // on the CPU, like the two below
  at::Tensor scores_;
  at::Tensor weights_;
};

/// Scores by a support set, which may be empty.
at::Tensor support_scores(const detail::KernelFunction& kernel, const at::Tensor& support,
                          const at::Tensor& weights, const at::Tensor& rows) {
  if (support.size(0) == 0) return weights.new_zeros({rows.size(0), weights.size(1)});
  detail::Expansion expansion(kernel);
  expansion.append(kernel.prepare(support), weights);
  return expansion.at_rows(rows);
}

}  // namespace

History KernelPerceptronImpl::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const torch::NoGradGuard no_grad;
  const int64_t outputs = options.out_features();
  const detail::Batch batch(x, y, support_rows, outputs, kKernelFit);
  detail::check_finite(batch.rows, batch.rows, kKernelFit);
  const int64_t limit = fit.epoch_limit(batch.size());
  const auto known_gamma = gamma.item<double>();
  const at::Tensor width = at::full_like(
      gamma, known_gamma > 0 ? known_gamma : default_gamma(batch.rows, options.kernel()));
  const detail::KernelFunction kernel{options.kernel(), width.item<double>(), options.degree(),
                                      first_row(batch.rows)};

  auto steps = counters[detail::kSteps].item<int64_t>();
  const auto epochs_before = counters[detail::kEpochs].item<int64_t>();
  const at::Tensor earlier =
      at::cat({support_running, (support_running - support_weights) * steps}, 1);
  KernelTrainer trainer(
      batch, kernel,
      detail::to_row_weights(fit.row_weights(), batch.size(), gamma.scalar_type(), kKernelFit),
      support_scores(kernel, support_rows, earlier, batch.rows).cpu());
  History history;
  while (history.epochs() < limit && !history.converged()) {
    const at::Tensor order = detail::row_order(batch.size(), fit, epochs_before + history.epochs());
    history.mistakes.push_back(trainer.run_epoch(order, options.block_size(), steps));
    steps += batch.size();
    if (history.mistakes.back() == 0) history.stop = Stop::kConverged;
    if (fit.progress()) fit.progress()(history.epochs(), limit);
  }
  if (history.converged()) {
    const auto most = static_cast<double>(steps) + static_cast<double>(limit - history.epochs()) *
                                                       static_cast<double>(batch.size());
    steps = std::max(
        steps, static_cast<int64_t>(std::min({1.1 * trainer.steps_to_agree() + 1, most, 1e18})));
  }

  const at::Tensor added = trainer.weights().any(1).nonzero().flatten();
  const at::Tensor weights =
      at::cat({earlier, trainer.weights().index_select(0, added).to(earlier.device())});
  const at::Tensor running = weights.slice(1, 0, outputs).contiguous();
  support_rows.set_data(at::cat({support_rows, select_rows(batch.rows, added).to_dense()}));
  support_running.set_data(running);
  support_weights.set_data(options.averaged() ? running - weights.slice(1, outputs) / steps
                                              : running.clone());
  gamma.copy_(width);
  counters.copy_(at::tensor({steps, epochs_before + history.epochs()}));
  return history;
}

at::Tensor KernelPerceptronImpl::decision_function(const at::Tensor& x) const {
  const torch::NoGradGuard no_grad;
  const at::Tensor rows = detail::as_rows(x, support_rows, "KernelPerceptron");
  detail::check_finite(rows, rows, "KernelPerceptron");
  const detail::KernelFunction kernel{options.kernel(), gamma.item<double>(), options.degree(),
                                      support_rows.slice(0, 0, 1)};
  const at::Tensor scores = support_scores(kernel, support_rows, support_weights, rows);
  detail::check_finite(scores, rows, "KernelPerceptron");
  return detail::with_batch_shape(scores, x);
}

KernelPerceptronImpl::KernelPerceptronImpl(const KernelPerceptronOptions& options_)
    : options(options_) {
  KernelPerceptronImpl::reset();
}

void KernelPerceptronImpl::reset() {
  for (const auto& [name, value] : {std::pair{"in_features", options.in_features()},
                                    {"out_features", options.out_features()},
                                    {"degree", options.degree()},
                                    {"block_size", options.block_size()}}) {
    detail::check_positive(static_cast<double>(value), name, "KernelPerceptron");
  }
  detail::check_positive(options.gamma().value_or(1), "gamma", "KernelPerceptron");
  support_rows = register_buffer("support_rows", at::zeros({0, options.in_features()}));
  support_weights = register_buffer("support_weights", at::zeros({0, options.out_features()}));
  support_running = register_buffer("support_running", at::zeros({0, options.out_features()}));
  gamma = register_buffer("gamma", at::zeros({1}));
  counters = detail::register_counters(*this);
  reset_parameters();
}

void KernelPerceptronImpl::reset_parameters() {
  for (const at::Tensor& tensor : {support_rows, support_weights, support_running}) {
    tensor.set_data(tensor.new_zeros({0, tensor.size(1)}));
  }
  gamma.fill_(options.gamma().value_or(0));
  counters.zero_();
}

void KernelPerceptronImpl::pretty_print(std::ostream& stream) const {
  constexpr std::array kKernels{"rbf", "polynomial", "linear"};
  stream << "perceptron::KernelPerceptron(in_features=" << options.in_features()
         << ", out_features=" << options.out_features()
         << ", kernel=" << kKernels.at(static_cast<size_t>(options.kernel()))
         << ", support_rows=" << support_rows.size(0) << ")";
}

}  // namespace perceptron
