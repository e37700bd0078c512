#include "nn/linear/linear_training.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "core/checks.h"
#include "core/labels.h"
#include "core/rows_view.h"
#include "perceptron/epochs.h"
#include "support/parallel.h"

namespace perceptron::detail {
namespace {

/// With this many outputs, the weights for sparse rows are stored by feature. With fewer, padding
/// them to whole vectors would cost more memory than it saves time.
constexpr int64_t kManyOutputs = simd::kMaxLanes / 2;

/// Weights as the pass wants them: padded rows on the CPU, then the biases, in one tensor. A row
/// holds one output's weights, or if `by_feature` one feature's.
template <class T>
class Weights {
 public:
  Weights() = default;
  Weights(const at::Tensor& weight, const at::Tensor& bias, bool by_feature)
      : outputs_(weight.size(0)),
        features_(weight.size(1)),
        output_stride_(by_feature ? 1 : simd::padded(features_)),
        feature_stride_(by_feature ? simd::padded(outputs_) : 1),
        size_(by_feature ? features_ * feature_stride_ : outputs_ * output_stride_),
        storage_(at::zeros({size_ + outputs_}, weight.scalar_type())) {
    weight_view().copy_(weight);
    bias_view().copy_(bias);
  }

  std::span<T> all() const {
    return {storage_.data_ptr<T>(), static_cast<size_t>(storage_.numel())};
  }
  T* weight(int64_t k) const { return all().data() + k * output_stride_; }
  T* bias(int64_t k) const { return all().data() + size_ + k; }

  void copy_output(const Weights& from, int64_t k) const {
    for (int64_t j = 0; j < features_; ++j)
      weight(k)[j * feature_stride_] = from.weight(k)[j * feature_stride_];
    *bias(k) = *from.bias(k);
  }

  const at::Tensor& storage() const { return storage_; }
  at::Tensor weight_view() const {
    return storage_.as_strided({outputs_, features_}, {output_stride_, feature_stride_});
  }
  at::Tensor bias_view() const { return storage_.slice(0, size_); }

 private:
  int64_t outputs_ = 0;
  int64_t features_ = 0;
  int64_t output_stride_ = 0;
  int64_t feature_stride_ = 0;
  int64_t size_ = 0;
  at::Tensor storage_;
};

template <class T>
class Trainer {
 public:
  Trainer(const LinearState& state, const Batch& batch, const StepRule& rule,
          const FitOptions& options, std::string_view who)
      : state_(state),
        batch_(batch),
        rule_(rule),
        options_(options),
        who_(who),
        view_(batch.rows, who),
        row_weights_(to_row_weights(options.row_weights(), batch.size(),
                                    state.model.weight.scalar_type(), who)),
        outputs_(state.model.weight.size(0)),
        by_feature_(is_sparse(batch.rows) && outputs_ >= kManyOutputs),
        running_(state.running_weight, state.running_bias, by_feature_) {
    if (rule.variant != Variant::kPlain)
      kept_ = Weights<T>(state.model.weight, state.model.bias, by_feature_);
    if (rule.variant == Variant::kAveraged) {
      lag_ = Weights<T>(at::zeros_like(state.model.weight), at::zeros_like(state.model.bias),
                        by_feature_);
    }
  }

  History run() {
    const bool descent = rule_.loss != simd::Loss::kPerceptron;
    EpochLoop loop(options_, batch_.size(), state_.counters);
    std::vector<int32_t> order(options_.shuffle() ? batch_.size() : 0);
    std::vector<int32_t> next_order(order.size());
    loop.shuffle(next_order);
    std::vector<double> pocket_errors;
    if (rule_.variant == Variant::kPocket) pocket_errors = errors(kept_);

    simd::Pass<T> pass = learning_pass(loop);
    const auto train_epoch = [&]() -> EpochLoop::Result {
      order.swap(next_order);
      if (options_.shuffle()) pass.order = order.data();
      pass.remaining = 1 - loop.fraction_done();
      std::vector<double> updates;
      const auto job = [&](int64_t which) {
        if (which == 0) updates = sweep(pass, running_);
        if (which == 1 && loop.left() > 1) loop.shuffle(next_order, /*ahead=*/1);
      };
      if (outputs_ == 1 && order.size() >= 4096) {  // A second thread would be idle.
        parallel_for(2, job);
      } else {
        job(0);
        job(1);
      }
      if (rule_.variant == Variant::kAveraged) fold_into_mean(loop.steps() + batch_.size());
      if (rule_.variant == Variant::kPocket) pocket_the_better(pocket_errors);
      const auto mistakes = static_cast<int64_t>(std::reduce(updates.begin(), updates.end()));
      return {mistakes, /*converged=*/!descent && mistakes == 0};
    };
    return loop.run(state_.model, descent ? Stop::kScheduleEnd : Stop::kEpochLimit, train_epoch,
                    [&] { publish(); });
  }

 private:
  simd::Pass<T> learning_pass(EpochLoop& loop) const {
    simd::Pass<T> pass = blank_pass();
    pass.loss = rule_.loss;
    pass.rate = rule_.rate;
    pass.threshold = rule_.threshold;
    pass.decay = rule_.decay;
    pass.bias_share = rule_.bias_share;
    pass.spent_per_row = loop.fraction_of(1);
    if (options_.record_updates() > 0) pass.log = &loop.history.update_rows;
    pass.log_limit = options_.record_updates();
    return pass;
  }

  /// A pass that moves nothing, and so only counts the misclassified rows.
  simd::Pass<T> blank_pass() const {
    return {.rows = view_.as<T>(),
            .signs_stride = outputs_,
            .row_weights = row_weights_.defined() ? row_weights_.const_data_ptr<T>() : nullptr,
            .feature_stride = by_feature_ ? simd::padded(outputs_) : 0,
            .rate = 0};
  }

  /// Returns each output's updates, or if `weighted` the sum of their rows' weights. The outputs
  /// are independent, so dividing them among threads changes no result.
  std::vector<double> sweep(const simd::Pass<T>& shared, const Weights<T>& weights,
                            bool weighted = false) const {
    const bool worthwhile = shared.rows.stored() * outputs_ > 200'000 && shared.log == nullptr &&
                            !at::in_parallel_region();
    const int64_t unit = by_feature_ ? simd::kMaxLanes : 1;  // No two threads share a vector.
    const int64_t units = (outputs_ + unit - 1) / unit;
    const int64_t parts = worthwhile ? std::min<int64_t>(units, at::get_num_threads()) : 1;
    std::vector<double> updates(outputs_);
    parallel_for(parts, [&](int64_t part) {
      const int64_t first = units * part / parts * unit;
      simd::Pass<T> pass = shared;
      pass.outputs = std::min(outputs_, units * (part + 1) / parts * unit) - first;
      pass.signs = batch_.signs.const_data_ptr<int8_t>() + first;
      // Each thread writes to copies of its biases and counts, which would share a cache line.
      std::vector<T> bias(weights.bias(first), weights.bias(first + pass.outputs));
      std::vector<int64_t> counts(pass.outputs);
      pass.weight = weights.weight(first);
      pass.bias = bias.data();
      pass.updates = counts.data();
      if (weighted) pass.weighted_updates = updates.data() + first;
      if (rule_.variant == Variant::kAveraged) {
        pass.weight_lag = lag_.weight(first);
        pass.bias_lag = lag_.bias(first);
      }
      if (!simd::run_pass(pass)) fail_not_finite(batch_.rows, who_);
      std::ranges::copy(bias, weights.bias(first));
      if (!weighted) std::ranges::copy(counts, updates.begin() + first);
    });
    return updates;
  }

  std::vector<double> errors(const Weights<T>& weights) const {
    return sweep(blank_pass(), weights, /*weighted=*/row_weights_.defined());
  }

  void pocket_the_better(std::vector<double>& fewest) {
    const std::vector<double> now = errors(running_);
    for (int64_t k = 0; k < outputs_; ++k) {
      if (now[k] > fewest[k]) continue;
      fewest[k] = now[k];
      kept_.copy_output(running_, k);
    }
  }

  void fold_into_mean(int64_t steps) {
    const auto fraction =
        static_cast<T>(static_cast<double>(batch_.size()) / static_cast<double>(steps));
    const std::span<T> mean = kept_.all();
    const std::span<T> last = running_.all();
    const std::span<T> lag = lag_.all();
    for (size_t j = 0; j < mean.size(); ++j) {
      mean[j] += fraction * (last[j] - std::exchange(lag[j], 0) - mean[j]);
    }
  }

  void publish() {
    check_finite(running_.storage(), batch_.rows, who_);
    state_.running_weight.copy_(running_.weight_view());
    state_.running_bias.copy_(running_.bias_view());
    if (rule_.variant != Variant::kPlain) {
      state_.model.weight.copy_(kept_.weight_view());
      state_.model.bias.copy_(kept_.bias_view());
    }
  }

  const LinearState& state_;
  const Batch& batch_;
  const StepRule& rule_;
  const FitOptions& options_;
  std::string_view who_;
  RowsView view_;
  at::Tensor row_weights_;
  int64_t outputs_;
  bool by_feature_;
  Weights<T> running_;
  Weights<T> kept_;  // the mean, or the pocket
  Weights<T> lag_;
};

}  // namespace

History train_linear(const LinearState& state, const Batch& batch, const StepRule& rule,
                     const FitOptions& options, std::string_view who) {
  const at::ScalarType dtype = state.model.weight.scalar_type();
  if (dtype == at::kFloat) return Trainer<float>(state, batch, rule, options, who).run();
  TORCH_CHECK_TYPE(dtype == at::kDouble, who, ": the module must be Float or Double, but is ",
                   dtype, ".");
  return Trainer<double>(state, batch, rule, options, who).run();
}

}  // namespace perceptron::detail
