#include "perceptron/kernel_perceptron.h"

#include <array>
#include <cmath>

#include "nn/batch.h"
#include "nn/epochs.h"
#include "nn/expansion.h"
#include "nn/kernel_training.h"
#include "nn/products.h"
#include "nn/registration.h"
#include "nn/row_subsets.h"
#include "perceptron/sparse.h"
#include "solvers/checks.h"
#include "solvers/labels.h"
#include "solvers/rows_view.h"

namespace perceptron {
namespace {

using detail::kKernelFit;

/// Sparse rows cannot be moved to a nearer origin, so the RBF takes them as they are only if their
/// squared lengths leave its distances enough digits.
bool keeps_digits(const at::Tensor& rows, const detail::KernelFunction& kernel) {
  if (kernel.kind != Kernel::kRbf || rows.size(0) == 0) return true;
  const double most = rows.scalar_type() == at::kFloat ? 1e3 : 1e9;
  return kernel.gamma * squared_lengths(rows).max().item<double>() < most;
}

at::Tensor first_row(const at::Tensor& rows) {
  return detail::row_range(rows, 0, 1).to_dense();
}

/// 1 / mean ‖x‖², from the rows' mean for the RBF. scikit-learn's "scale" is much the same.
double default_gamma(const at::Tensor& rows, Kernel kernel) {
  const int64_t most = std::clamp<int64_t>(20'000'000 / rows.size(1), 2, 4096);
  const at::Tensor sample = detail::sample_rows(rows, most).clone().to_dense();
  if (kernel == Kernel::kRbf) sample.sub_(sample.mean(0));
  const auto spread = squared_lengths(sample).mean().item<double>();
  return spread > 0 ? 1 / spread : 1;
}

void empty_out(at::TensorList tensors) {
  for (const at::Tensor& tensor : tensors) tensor.set_data(tensor.slice(0, 0, 0).clone());
}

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
  detail::Epochs epochs(fit, batch.size(), counters, Stop::kEpochLimit);
  const auto known_gamma = gamma.item<double>();
  const at::Tensor width = at::full_like(
      gamma, known_gamma > 0 ? known_gamma : default_gamma(batch.rows, options.kernel()));
  const at::Tensor known = support();
  detail::KernelFunction kernel{options.kernel(), width.item<double>(), options.degree()};
  const bool sparse =
      known.size(0) > 0 ? detail::is_sparse(known) : detail::is_very_sparse(batch.rows);
  if (!sparse || !keeps_digits(known, kernel) || !keeps_digits(batch.rows, kernel))
    kernel.origin = first_row(batch.rows);

  const at::Tensor earlier =
      at::cat({support_running, (support_running - support_weights) * epochs.steps()}, 1);
  detail::KernelTrainer trainer(
      batch, kernel,
      detail::to_row_weights(fit.row_weights(), batch.size(), gamma.scalar_type(), kKernelFit),
      support_scores(kernel, known, earlier, batch.rows).cpu());
  while (epochs.go_on()) {
    const int64_t mistakes =
        trainer.run_epoch(epochs.order(), options.block_size(), epochs.steps());
    epochs.finish_one(mistakes, /*converged=*/mistakes == 0);
  }
  int64_t steps = epochs.steps();
  if (epochs.history.converged()) {
    const double most = static_cast<double>(steps) +
                        static_cast<double>(epochs.left()) * static_cast<double>(batch.size());
    steps = std::max(
        steps, static_cast<int64_t>(std::min({1.1 * trainer.steps_to_agree() + 1, most, 1e18})));
  }

  const at::Tensor added = trainer.weights().any(1).nonzero().flatten();
  const at::Tensor weights =
      at::cat({earlier, trainer.weights().index_select(0, added).to(earlier.device())});
  const at::Tensor running = weights.slice(1, 0, outputs).contiguous();
  set_support(
      detail::join_rows(kernel.laid_out(known), kernel.laid_out(select_rows(batch.rows, added))));
  support_running.set_data(running);
  support_weights.set_data(options.averaged() ? running - weights.slice(1, outputs) / steps
                                              : running.clone());
  gamma.copy_(width);
  epochs.count_into(counters, steps);
  return epochs.history;
}

at::Tensor KernelPerceptronImpl::decision_function(const at::Tensor& x) const {
  const torch::NoGradGuard no_grad;
  const at::Tensor rows = detail::as_rows(x, support_rows, "KernelPerceptron");
  detail::check_finite(rows, rows, "KernelPerceptron");
  const at::Tensor known = support();
  detail::KernelFunction kernel{options.kernel(), gamma.item<double>(), options.degree()};
  if (!detail::is_sparse(known) || !keeps_digits(known, kernel)) kernel.origin = first_row(known);
  const at::Tensor scores = support_scores(kernel, known, support_weights, rows);
  detail::check_finite(scores, rows, "KernelPerceptron");
  return detail::with_batch_shape(scores, x);
}

at::Tensor KernelPerceptronImpl::support() const {
  if (support_offsets.numel() == 0) return support_rows;
  return csr_matrix(support_offsets, support_columns, support_values, options.in_features());
}

void KernelPerceptronImpl::set_support(const at::Tensor& rows) {
  empty_out({support_rows, support_offsets, support_columns, support_values});
  if (!detail::is_sparse(rows)) return support_rows.set_data(rows);
  support_offsets.set_data(rows.crow_indices().to(at::kLong, false, /*copy=*/true));
  support_columns.set_data(rows.col_indices().to(at::kLong, false, /*copy=*/true));
  support_values.set_data(rows.values().clone());
}

void KernelPerceptronImpl::load(torch::serialize::InputArchive& archive) {
  detail::keeping_shapes(*this, [&] {
    for (auto& buffer : named_buffers()) {
      if (archive.try_read(buffer.key(), *buffer, /*is_buffer=*/true)) continue;
      TORCH_CHECK_VALUE(detail::empty_if_absent(buffer.key()), "load: the file has no '",
                        buffer.key(), "'.");
      buffer->set_data(buffer->new_empty({0}));
    }
  });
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
  gamma = register_buffer("gamma", at::zeros({1}));
  counters = detail::register_counters(*this);
  reset_parameters();
}

void KernelPerceptronImpl::reset_parameters() {
  empty_out({support_rows, support_offsets, support_columns, support_values, support_weights,
             support_running});
  gamma.fill_(options.gamma().value_or(0));
  counters.zero_();
}

void KernelPerceptronImpl::pretty_print(std::ostream& stream) const {
  constexpr std::array kKernels{"rbf", "polynomial", "linear"};
  stream << "perceptron::KernelPerceptron(in_features=" << options.in_features()
         << ", out_features=" << options.out_features()
         << ", kernel=" << kKernels.at(static_cast<size_t>(options.kernel()))
         << ", support_rows=" << support_weights.size(0) << ")";
}

}  // namespace perceptron
