#include "nn/binary/input_bits.h"

#include <ATen/ATen.h>

#include "core/matrix.h"
#include "core/rows_view.h"

namespace perceptron::detail {
namespace {

/// The thresholds come from about this many values.
constexpr int64_t kThresholdValues = 2'000'000;
/// One bit is enough if it keeps this fraction of the variance, as it does of handwriting.
constexpr double kOneBitKeeps = 0.88;
constexpr int64_t kSeveralBits = 4;
/// Weights of ±1 can weigh a feature only through its number of bits, so a narrow row gets more for
/// each, towards this many in all.
constexpr int64_t kFewestRowBits = 512;
constexpr int64_t kMostFeatureBits = 64;

/// The fraction of the columns' variance that a cut at `middle` explains.
double kept_by(const at::Tensor& values, const at::Tensor& middle) {
  const at::Tensor bit = values.gt(middle).to(values.dtype());
  const at::Tensor covariance = ((values - values.mean(0)) * bit).mean(0);
  const at::Tensor explained =
      covariance.square() / bit.var(0, /*unbiased=*/false).clamp_min(1e-12);
  return (explained.sum() / values.var(0, /*unbiased=*/false).sum()).item<double>();
}

}  // namespace

at::Tensor fit_input_thresholds(const at::Tensor& rows, int64_t channels,
                                std::optional<int64_t> count) {
  const int64_t features = rows.size(1);
  const at::Tensor values = sample_rows(rows, std::max<int64_t>(200, kThresholdValues / features))
                                .to_dense()
                                .reshape({-1, channels});
  const at::Tensor lowest = values.amin(0);
  const at::Tensor middle = (lowest + values.amax(0)) / 2;
  if (!count) {
    const int64_t for_width =
        features > channels ? 1 : std::min(kFewestRowBits / features, kMostFeatureBits);
    count = std::max(for_width, kept_by(values, middle) < kOneBitKeeps ? kSeveralBits : 1);
  }
  if (*count == 1) return values.mean(0, /*keepdim=*/true);

  // At even quantiles. Where many values are the lowest, as in an image, they start just past
  // those.
  const at::Tensor sorted = std::get<0>(values.sort(0));
  const auto size = static_cast<double>(values.size(0));
  const at::Tensor first = (values.eq(lowest).sum(0) - 1)
                               .to(at::kDouble)
                               .clamp_min(size / static_cast<double>(*count + 1));
  const at::Tensor steps = at::arange(*count, first.options()).unsqueeze(1) / *count;
  const at::Tensor chosen = sorted.gather(0, (first + steps * (size - 1 - first)).to(at::kLong));
  // Nothing is above the highest value, so a bit there would be wasted.
  return at::where(chosen < values.amax(0), chosen, middle);
}

at::Tensor to_input_bits(const at::Tensor& rows, const at::Tensor& thresholds) {
  const int64_t count = thresholds.size(0);
  const int64_t features = rows.size(1);
  if (!is_sparse(rows) || features != thresholds.size(1) || thresholds.min().item<double>() < 0) {
    const at::Tensor values = rows.to_dense().unflatten(1, {-1, 1, thresholds.size(1)});
    at::Tensor bits = values.new_empty({values.size(0), values.size(1), count, values.size(3)});
    return at::gt_out(bits, values, thresholds).flatten(1).mul_(2);
  }
  // Each set bit's place in the flattened result, in order.
  const int64_t width = count * features;
  const at::Tensor columns = rows.col_indices().to(at::kLong);
  const at::Tensor starts = width * at::arange(rows.size(0) + 1, columns.options());
  const at::Tensor entries =
      starts.slice(0, 0, -1).repeat_interleave(rows.crow_indices().diff()) + columns;
  const at::Tensor places = (entries + features * at::arange(count, columns.options()).unsqueeze(1))
                                .masked_select(rows.values() > thresholds.index_select(1, columns))
                                .msort();
  return csr_matrix(at::searchsorted(places, starts), places % width,
                    rows.values().new_full(places.sizes(), 2), width);
}

}  // namespace perceptron::detail
