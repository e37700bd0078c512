#include "perceptron/encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/column_scaling.h"
#include "core/matrix.h"
#include "data/readers.h"

namespace perceptron {
namespace {

/// A text column that is empty in the training rows keeps one feature, which is always zero.
int64_t features_of(const Column& column) {
  return column.categories ? std::max<int64_t>(1, std::ssize(*column.categories)) : 1;
}

/// `x` itself if nothing else holds it, and else a copy of its values.
at::Tensor writable(at::Tensor x) {
  const bool shared = x.use_count() > 1 || x.is_inference();
  if (x.layout() == at::kStrided) {
    const bool own = !shared && x.storage().use_count() == 1 && x.is_contiguous();
    return own ? x : x.clone(at::MemoryFormat::Contiguous);
  }
  const at::Tensor values = x.values();  // a second holder of the storage
  if (!shared && values.storage().use_count() <= 2) return x;
  return detail::csr_matrix(x.crow_indices(), x.col_indices(), values.clone(), x.size(1));
}

/// Each column's mean over the cells that are not missing, or 0. Unlike nanmean, it takes no copy,
/// is exact for a constant column, and does not depend on the thread count.
at::Tensor observed_means(const at::Tensor& x) {
  const at::Tensor rows = x.to(at::kDouble).contiguous();
  const int64_t width = x.size(1);
  const double* const values = rows.const_data_ptr<double>();
  std::vector<double> origin(width);
  for (int64_t j = 0; j < width; ++j) {
    int64_t i = 0;
    while (i + 1 < x.size(0) && std::isnan(values[i * width + j])) ++i;
    origin[j] = values[i * width + j];
  }
  std::vector<double> sum(width);
  std::vector<double> count(width);
  for (const double* row = values; row < values + rows.numel(); row += width) {
#pragma omp simd
    for (int64_t j = 0; j < width; ++j) {
      const double distance = row[j] - origin[j];
      sum[j] += std::isnan(distance) ? 0 : distance;
      count[j] += std::isnan(distance) ? 0 : 1;
    }
  }
  for (int64_t j = 0; j < width; ++j) origin[j] = count[j] > 0 ? origin[j] + sum[j] / count[j] : 0;
  return at::tensor(origin, at::kDouble).to(x.scalar_type());
}

/// Keeps the categories that `codes` use, and returns the new index of the commonest.
double keep_seen(std::vector<std::string>& categories, const at::Tensor& codes) {
  const at::Tensor tally =
      at::bincount(codes.add(1).nan_to_num_(0).to(at::kLong), {}, std::ssize(categories) + 1);
  const int64_t* const counts = tally.const_data_ptr<int64_t>() + 1;
  std::vector<std::string> seen;
  int64_t most = 0;
  double commonest = -1;
  for (size_t code = 0; code < categories.size(); ++code) {
    if (counts[code] == 0) continue;
    if (counts[code] > most) commonest = static_cast<double>(seen.size());
    most = std::max(most, counts[code]);
    seen.push_back(std::move(categories[code]));
  }
  categories = std::move(seen);
  return commonest;
}

/// Rewrites indices into `from` as indices into `to`, with −1 where it lacks one.
void translate(const at::Tensor& codes, const std::vector<std::string>& from,
               const std::vector<std::string>& to) {
  if (from == to) return;
  std::vector<double> index;
  for (const std::string& category : from) {
    const auto found = std::ranges::lower_bound(to, category);
    index.push_back(
        found != to.end() && *found == category ? static_cast<double>(found - to.begin()) : -1);
  }
  auto cells = codes.accessor<double, 1>();
  for (int64_t i = 0; i < cells.size(0); ++i) {
    if (!std::isnan(cells[i])) cells[i] = index[static_cast<size_t>(cells[i])];
  }
}

/// Every column gives each row one entry: its number, or a 1 at its category's feature.
at::Tensor expand_categories(const at::Tensor& x, const std::vector<Column>& columns) {
  const at::Tensor where = at::empty(x.sizes(), at::kLong);
  const int64_t width = x.size(1);
  std::vector<int64_t> first{0};
  for (const Column& column : columns) first.push_back(first.back() + features_of(column));
  auto* value = x.data_ptr<double>();
  auto* feature = where.data_ptr<int64_t>();
  for (int64_t i = 0; i < x.size(0); ++i) {
    for (int64_t j = 0; j < width; ++j, ++value, ++feature) {
      *feature = first[j];
      if (!columns[j].categories) continue;
      *feature += std::max<int64_t>(0, static_cast<int64_t>(*value));
      *value = *value >= 0 ? 1 : 0;
    }
  }
  const int64_t features = first.back();
  if (features <= 200 || features <= 8 * width) {
    return at::zeros({x.size(0), features}, x.options()).scatter_(1, where, x);
  }
  return detail::csr_matrix(at::arange(0, x.numel() + 1, width), where.flatten(), x.flatten(),
                            features);
}

}  // namespace

Encoder Encoder::fit(const Dataset& train, std::optional<Scaling> scaling) {
  const bool table = train.schema.format == Format::kTable;
  Encoder encoder{.schema = train.schema,
                  .scaling = scaling.value_or(table ? Scaling::kStandard : Scaling::kMaxAbs),
                  .dtype = train.x.scalar_type()};
  at::Tensor x = train.x;
  if (table) {
    encoder.fill = observed_means(x);
    if (data::has_missing(train)) x = at::where(x.isnan(), encoder.fill, x);
  }
  std::tie(encoder.mean, encoder.scale) = detail::fit_scaling(x, encoder.scaling, "Encoder");

  for (int64_t j = 0; j < std::ssize(encoder.schema.columns); ++j) {
    auto& categories = encoder.schema.columns[j].categories;
    if (!categories) continue;
    encoder.fill[j] = keep_seen(*categories, train.x.select(1, j));
    encoder.mean[j] = 0;
    encoder.scale[j] = 1;
  }
  return encoder;
}

at::Tensor Encoder::transform(Dataset data) const {
  TORCH_CHECK_VALUE(
      data.x.size(1) == schema.inputs && data.schema.columns.size() == schema.columns.size(),
      "Encoder: it was fitted on ", schema.inputs, " columns, but got ", data.x.size(1),
      " or another format. Read the file with the encoder's schema.");
  const bool missing = perceptron::data::has_missing(data);
  at::Tensor x = writable(std::move(data.x)).to(mean.scalar_type());
  bool has_text = false;
  for (int64_t j = 0; j < std::ssize(schema.columns); ++j) {
    const auto& known = schema.columns[j].categories;
    const auto& given = data.schema.columns[j].categories;
    TORCH_CHECK_VALUE(known.has_value() == given.has_value(),
                      "Encoder: ", schema.columns[j].title(),
                      " holds text in one dataset and numbers in the other.");
    if (known && given) translate(x.select(1, j), *given, *known);
    has_text = has_text || known;
  }
  if (missing) at::where_out(x, x.isnan(), fill, x);

  if (scaling != Scaling::kNone) detail::scale_in_place(x, mean, scale, "Encoder");
  return (has_text ? expand_categories(x, schema.columns) : x).to(dtype);
}

int64_t Encoder::features() const {
  int64_t count = schema.inputs;
  for (const Column& column : schema.columns) count += features_of(column) - 1;
  return count;
}

std::string Encoder::feature_name(int64_t feature) const {
  if (schema.format == Format::kLibsvm)
    return fmt::format("feature {}", feature + schema.first_index);
  for (const Column& column : schema.columns) {
    if (feature < features_of(column)) {
      const bool text = column.categories && !column.categories->empty();
      return text ? column.title() + "=" + (*column.categories)[feature] : column.title();
    }
    feature -= features_of(column);
  }
  return fmt::format("pixel {}", feature);
}

std::pair<at::Tensor, at::Tensor> read_tensors(const std::filesystem::path& path,
                                               const ReadOptions& options) {
  Dataset data = read_dataset(path, options);
  const Encoder encoder = Encoder::fit(data);
  const at::Tensor y = data.y;
  return {encoder.transform(std::move(data)).to(at::kFloat), y};
}

}  // namespace perceptron
