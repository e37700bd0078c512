#include "perceptron/kernel_perceptron.h"

#include <cmath>

#include "core/batch.h"
#include "core/checks.h"
#include "core/labels.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "core/products.h"
#include "core/rows_view.h"
#include "nn/kernel/expansion.h"
#include "nn/kernel/kernel_training.h"
#include "nn/registration.h"
#include "nn/state.h"
#include "perceptron/epochs.h"

namespace perceptron {
namespace {

using detail::kKernelFit;

/// Sparse rows cannot be moved to a nearer origin, so the RBF takes them as they are only if their
/// squared lengths leave its distances enough digits.
bool keeps_digits(const at::Tensor& rows, const detail::KernelFunction& kernel) {
  if (kernel.kind != Kernel::kRbf || rows.size(0) == 0) return true;
  const double most = rows.scalar_type() == at::kFloat ? 1e3 : 1e9;
  return (kernel.gamma * detail::squared_lengths(rows).max()).item<double>() < most;
}

at::Tensor first_row(const at::Tensor& rows) {
  return detail::row_range(rows, 0, 1).to_dense();
}

/// 1 / mean ‖x‖², from the rows' mean for the RBF. scikit-learn's "scale" is much the same.
double default_gamma(const at::Tensor& rows, Kernel kernel) {
  const int64_t most = std::clamp<int64_t>(20'000'000 / rows.size(1), 2, 4096);
  const at::Tensor sample = detail::sample_rows(rows, most).clone().to_dense();
  if (kernel == Kernel::kRbf) sample.sub_(sample.mean(0));
  const auto variance = detail::squared_lengths(sample).mean().item<double>();
  return variance > 0 ? 1 / variance : 1;
}

void empty_out(at::TensorList tensors) {
  for (const at::Tensor& tensor : tensors) detail::assign(tensor, tensor.slice(0, 0, 0));
}

/// Scores by a support set, which may be empty.
at::Tensor support_scores(const detail::KernelFunction& kernel, const at::Tensor& support,
                          const at::Tensor& weights, const at::Tensor& rows) {
  if (support.size(0) == 0) {  // Zeros, but for a NaN in the rows.
    return detail::squared_lengths(rows).outer(weights.new_zeros({weights.size(1)}));
  }
  detail::Expansion expansion(kernel);
  expansion.append(kernel.prepare(support), weights);
  return expansion.at_rows(rows);
}

}  // namespace

History KernelPerceptronImpl::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const detail::TrainingMode mode(gamma);
  const detail::FullPrecision precision;
  const int64_t outputs = options.out_features();
  const detail::Batch batch(x, y, support_rows, outputs, kKernelFit);
  detail::check_finite(batch.rows, batch.rows, kKernelFit);
  EpochLoop loop(fit, batch.size(), counters);
  const auto known_gamma = gamma.item<double>();
  const at::Tensor known = support().clone();
  detail::KernelFunction kernel{
      options.kernel(),
      at::full_like(gamma,
                    known_gamma > 0 ? known_gamma : default_gamma(batch.rows, options.kernel())),
      options.degree()};
  const bool sparse =
      known.size(0) > 0 ? detail::is_sparse(known) : detail::is_very_sparse(batch.rows);
  if (!sparse || !keeps_digits(known, kernel) || !keeps_digits(batch.rows, kernel))
    kernel.origin = first_row(batch.rows);

  const at::Tensor earlier =
      at::cat({support_running, (support_running - support_weights) * loop.steps()}, 1);
  detail::KernelTrainer trainer(
      batch, kernel,
      detail::to_row_weights(fit.row_weights(), batch.size(), gamma.scalar_type(), kKernelFit),
      support_scores(kernel, known, earlier, batch.rows).cpu());
  // A resumed run takes its own support rows back, so that none of them is listed twice.
  const int64_t older = known.size(0) - (fit.initial_epoch() > 0 ? support_sources.numel() : 0);
  if (older < known.size(0))
    trainer.weights().index_add_(0, support_sources.cpu(), earlier.slice(0, older).cpu());

  const auto train_epoch = [&]() -> EpochLoop::Result {
    const int64_t mistakes =
        trainer.run_epoch(loop.order(), options.block_size(), loop.steps(), fit.interrupt());
    return {mistakes, /*converged=*/mistakes == 0};
  };
  const auto publish = [&] {
    if (loop.history.converged()) {
      const double most = static_cast<double>(loop.left()) * static_cast<double>(batch.size());
      const double wanted = 1.1 * trainer.steps_to_agree() + 1 - static_cast<double>(loop.steps());
      loop.add_steps(static_cast<int64_t>(std::max(0.0, std::min({wanted, most, 1e18}))));
    }
    const at::Tensor added = trainer.weights().any(1).nonzero().flatten();
    const at::Tensor weights =
        at::cat({earlier.slice(0, 0, older),
                 trainer.weights().index_select(0, added).to(earlier.device())});
    const at::Tensor running = weights.slice(1, 0, outputs);
    set_support(detail::join_rows(kernel.laid_out(detail::row_range(known, 0, older)),
                                  kernel.laid_out(detail::select_rows(batch.rows, added))));
    detail::assign(support_sources, added);
    detail::assign(support_running, running);
    detail::assign(support_weights, options.averaged()
                                        ? running - weights.slice(1, outputs) / loop.steps()
                                        : running);
    gamma.copy_(kernel.gamma);
  };
  return loop.run(*this, Stop::kEpochLimit, train_epoch, publish);
}

at::Tensor KernelPerceptronImpl::decision_function(const at::Tensor& x) const {
  const detail::FullPrecision
      precision;  // As for cdist: half precision leaves a distance no digits.
  const at::Tensor rows = detail::as_rows(x, support_rows, "KernelPerceptron");
  if (detail::is_sparse(rows)) detail::RowsView(rows, "KernelPerceptron");  // checks the indices
  const at::Tensor known = support();
  detail::KernelFunction kernel{options.kernel(), gamma, options.degree()};
  if (!detail::is_sparse(known) || !keeps_digits(known, kernel)) kernel.origin = first_row(known);
  return detail::with_batch_shape(support_scores(kernel, known, support_weights, rows), x);
}

at::Tensor KernelPerceptronImpl::support() const {
  if (support_offsets.numel() == 0) return support_rows;
  return detail::csr_matrix(support_offsets, support_columns, support_values,
                            options.in_features());
}

void KernelPerceptronImpl::set_support(const at::Tensor& rows) {
  empty_out({support_rows, support_offsets, support_columns, support_values});
  if (!detail::is_sparse(rows)) return support_rows.set_data(rows);
  detail::assign(support_offsets, rows.crow_indices());
  detail::assign(support_columns, rows.col_indices());
  detail::assign(support_values, rows.values());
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
  support_offsets = register_buffer("support_offsets", at::zeros({0}, at::kLong));
  support_columns = register_buffer("support_columns", at::zeros({0}, at::kLong));
  support_values = register_buffer("support_values", at::zeros({0}));
  support_weights = register_buffer("support_weights", at::zeros({0, options.out_features()}));
  support_running = register_buffer("support_running", at::zeros({0, options.out_features()}));
  support_sources = register_buffer("support_sources", at::zeros({0}, at::kLong));
  gamma = register_buffer("gamma", at::zeros({1}));
  counters = detail::register_counters(*this);
  reset_parameters();
}

void KernelPerceptronImpl::reset_parameters() {
  const detail::TrainingMode mode(gamma);
  empty_out({support_rows, support_offsets, support_columns, support_values, support_weights,
             support_running, support_sources});
  gamma.fill_(options.gamma().value_or(0));
  counters.zero_();
}

void KernelPerceptronImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::KernelPerceptron(in_features=" << options.in_features()
         << ", out_features=" << options.out_features() << ", kernel=" << name_of(options.kernel())
         << ", support_rows=" << support_weights.size(0) << ")";
}

}  // namespace perceptron
