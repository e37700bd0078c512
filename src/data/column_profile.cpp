#include "data/column_profile.h"

#include <ATen/ATen.h>

#include "support/parallel.h"

namespace perceptron::data {

std::vector<ColumnProfile> profile_columns(const at::Tensor& x) {
  const at::Tensor doubles = x.to(at::kDouble).contiguous();
  const int64_t rows = x.size(0);
  const int64_t width = x.size(1);
  const double* const values = doubles.const_data_ptr<double>();
  std::vector<double> origins(width);  // Distances from a column's own cell keep their digits.
  for (int64_t j = 0; j < width; ++j) {
    int64_t i = 0;
    while (i < rows && std::isnan(values[i * width + j])) ++i;
    origins[j] = i < rows ? values[i * width + j] : 0;
  }

  enum Total : uint8_t { kMissing, kSum, kSquares, kLow, kHigh, kTotals };
  const int64_t parts = x.numel() > 100'000 + 64 * width ? 4 : 1;
  std::vector<std::vector<double>> totals(parts);
  parallel_for(parts, [&](int64_t part) {
    totals[part].resize(kTotals * width);
    const auto of = [&](Total total) { return &totals[part][total * width]; };
    const auto [missing, sum, squares, low, high] =
        std::array{of(kMissing), of(kSum), of(kSquares), of(kLow), of(kHigh)};
    const double* const origin = origins.data();
    for (int64_t i = rows * part / parts; i < rows * (part + 1) / parts; ++i) {
      const double* const row = values + i * width;
#pragma omp simd
      for (int64_t j = 0; j < width; ++j) {
        const double given = row[j] - origin[j];
        const double distance = std::isnan(given) ? 0 : given;
        missing[j] += std::isnan(given) ? 1 : 0;
        sum[j] += distance;
        squares[j] += distance * distance;
        low[j] = given < low[j] ? given : low[j];
        high[j] = given > high[j] ? given : high[j];
      }
    }
  });

  std::vector<ColumnProfile> profiles(width);
  for (int64_t j = 0; j < width; ++j) {
    std::array<double, kTotals> all{};
    for (const std::vector<double>& part : totals) {
      for (const Total total : {kMissing, kSum, kSquares}) all[total] += part[total * width + j];
      all[kLow] = std::min(all[kLow], part[kLow * width + j]);
      all[kHigh] = std::max(all[kHigh], part[kHigh * width + j]);
    }
    const double count = std::max(1.0, static_cast<double>(rows) - all[kMissing]);
    const double shift = all[kSum] / count;
    const double variance = all[kSquares] / count - shift * shift;
    profiles[j] = {static_cast<int64_t>(all[kMissing]), origins[j] + shift,
                   variance < 0 ? 0 : std::sqrt(variance), origins[j] + all[kLow],
                   origins[j] + all[kHigh]};
  }
  return profiles;
}

}  // namespace perceptron::data
