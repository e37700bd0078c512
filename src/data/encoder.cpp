#include "perceptron/encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/column_scaling.h"
#include "core/matrix.h"
#include "data/column_profile.h"
#include "data/readers.h"
#include "data/table_notes.h"
#include "data/vocabulary.h"
#include "perceptron/error.h"
#include "support/parallel.h"

namespace perceptron {
namespace {

/// A column with no category or word in the training rows keeps one feature, which is always zero.
int64_t features_of(const Encoder& encoder, int64_t j) {
  const Column& column = encoder.schema.columns[j];
  if (column.kind == Kind::kText) return std::max<int64_t>(1, encoder.vocabularies.at(j)->size());
  if (column.categories) return std::max<int64_t>(1, std::ssize(*column.categories));
  return column.flags_missing ? 2 : 1;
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

/// Keeps the categories that `codes` use.
void keep_seen(std::vector<std::string>& categories, const at::Tensor& codes) {
  const at::Tensor tally =
      at::bincount(codes.add(1).nan_to_num_(0).to(at::kLong), {}, std::ssize(categories) + 1);
  const int64_t* count = tally.const_data_ptr<int64_t>();
  std::vector<std::string> seen;
  for (std::string& category : categories) {
    if (*++count > 0) seen.push_back(std::move(category));
  }
  categories = std::move(seen);
}

/// Rewrites indices into `from` as indices into `to`, with −1 where it lacks one.
void translate(const at::Tensor& codes, const std::vector<std::string>& from,
               const std::vector<std::string>& to) {
  if (from == to) return;
  boost::unordered_flat_map<std::string_view, double> known;
  for (size_t k = 0; k < to.size(); ++k) known.emplace(to[k], k);
  std::vector<double> index(from.size());
  std::ranges::transform(from, index.begin(), [&](const std::string& name) {
    return known.contains(name) ? known[name] : -1;
  });
  auto cells = codes.accessor<double, 1>();
  for (int64_t i = 0; i < cells.size(0); ++i) {
    if (!std::isnan(cells[i])) cells[i] = index[static_cast<size_t>(cells[i])];
  }
}

/// The features as a CSR matrix, from scaled numbers and from indices of categories and documents.
at::Tensor expand(const Encoder& encoder, const at::Tensor& inputs, const at::Tensor& missing,
                  const Dataset& data) {
  const std::vector<Column>& columns = encoder.schema.columns;
  const int64_t rows = inputs.size(0);
  const int64_t width = inputs.size(1);
  const at::Tensor doubles = inputs.to(at::kDouble);
  const double* const x = doubles.const_data_ptr<double>();
  const bool* const is_missing = missing.defined() ? missing.const_data_ptr<bool>() : nullptr;
  std::vector<int32_t> first{0};
  std::vector<std::unique_ptr<data::TermWeigher>> weighers(width);
  for (int64_t j = 0; j < width; ++j)
    first.push_back(static_cast<int32_t>(first.back() + features_of(encoder, j)));
  for (const auto& [j, vocabulary] : encoder.vocabularies)
    weighers[j] = std::make_unique<data::TermWeigher>(*vocabulary, *data.documents.at(j));

  // Each part of the rows writes into room for the most that it can have, and the gaps are closed
  // after.
  const int64_t parts = rows > 10'000 ? 8 : 1;
  const int64_t flags = std::ranges::count_if(columns, &Column::flags_missing);
  std::vector<int64_t> room{0};
  for (int64_t part = 0, i = 0; part < parts; ++part) {
    for (room.push_back(room.back()); i < rows * (part + 1) / parts; ++i) {
      room.back() += width + flags;
      for (const auto& [j, vocabulary] : encoder.vocabularies)
        room.back() += weighers[j]->most_entries(x[i * width + j]);
    }
  }
  if (room.back() > INT32_MAX)
    throw Error("the encoded table is over the limit of 2,147,483,647 values. Use a part of it.");
  auto offsets = formats::allocate<int32_t>(rows + 1);
  auto features = formats::allocate<int32_t>(room.back());
  auto values = formats::allocate<double>(room.back());
  parallel_for(parts, [&](int64_t part) {
    int64_t at = room[part];
    const auto put = [&](double feature, double value) {
      features[at] = static_cast<int32_t>(feature);
      values[at++] = value;
    };
    for (int64_t i = rows * part / parts; i < rows * (part + 1) / parts;
         offsets[++i] = static_cast<int32_t>(at)) {
      for (int64_t j = 0; j < width; ++j) {
        const double cell = x[i * width + j];
        if (weighers[j]) {
          at += weighers[j]->write(cell, first[j], &features[at], &values[at]);
        } else if (!columns[j].categories) {
          put(first[j], cell);
          if (columns[j].flags_missing && is_missing != nullptr && is_missing[i * width + j])
            put(first[j] + 1, 1);
        } else if (cell >= 0 && cell < first[j + 1] - first[j]) {
          put(first[j] + cell, 1);
        }
      }
    }
  });
  int32_t stored = offsets[0] = 0;
  for (int64_t part = 0, i = 0; part < parts; ++part) {
    const auto gap = static_cast<int32_t>(room[part] - stored);
    while (i < rows * (part + 1) / parts) offsets[++i] -= gap;
    std::memmove(&features[stored], &features[room[part]], (offsets[i] - stored) * sizeof(int32_t));
    std::memmove(&values[stored], &values[room[part]], (offsets[i] - stored) * sizeof(double));
    stored = offsets[i];
  }
  return detail::csr_matrix(data::adopt(std::move(offsets), {rows + 1}),
                            data::adopt(std::move(features), {stored}),
                            data::adopt(std::move(values), {stored}), first.back());
}

}  // namespace

Encoder Encoder::fit(const Dataset& train, std::optional<Scaling> scaling) {
  const bool table = train.schema.format == Format::kTable;
  Encoder encoder{.schema = train.schema,
                  .scaling = scaling.value_or(table ? Scaling::kStandard : Scaling::kMaxAbs),
                  .dtype = train.x.scalar_type()};
  at::Tensor x = train.x;
  if (table) {
    std::vector<double> fill;
    for (const data::ColumnProfile& profile : data::profile_columns(x)) {
      Column& column = encoder.schema.columns[fill.size()];
      const bool number = column.kind == Kind::kNumber;
      fill.push_back(number ? profile.mean : -1);
      if (number)
        std::tie(column.flags_missing, column.low, column.high) =
            std::tuple(profile.missing > 0, profile.low, profile.high);
    }
    encoder.fill = at::tensor(fill, at::kDouble).to(x.scalar_type());
    if (data::has_missing(train)) x = at::where(x.isnan(), encoder.fill, x);
  }
  std::tie(encoder.mean, encoder.scale) = detail::fit_scaling(x, encoder.scaling, "Encoder");

  for (int64_t j = 0; j < std::ssize(encoder.schema.columns); ++j) {
    Column& column = encoder.schema.columns[j];
    if (column.kind == Kind::kNumber) continue;
    if (column.categories) keep_seen(*column.categories, train.x.select(1, j));
    if (column.kind == Kind::kText) {
      encoder.vocabularies[j] = std::make_shared<Vocabulary>(
          Vocabulary::fit(*train.documents.at(j), train.x.select(1, j)));
    }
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
  const at::Tensor missing =
      perceptron::data::has_missing(data) ? data.x.isnan().contiguous() : at::Tensor();
  at::Tensor x = writable(std::move(data.x)).to(mean.scalar_type());
  bool expands = false;
  for (int64_t j = 0; j < std::ssize(schema.columns); ++j) {
    const Column& known = schema.columns[j];
    const Column& given = data.schema.columns[j];
    TORCH_CHECK_VALUE(known.kind == given.kind, "Encoder: ", known.title(), " is a ",
                      name_of(known.kind), " column in one dataset and a ", name_of(given.kind),
                      " column in the other.");
    if (known.categories && given.categories)
      translate(x.select(1, j), *given.categories, *known.categories);
    expands = expands || known.kind != Kind::kNumber || known.flags_missing;
  }
  if (missing.defined()) at::where_out(x, missing, fill, x);
  if (scaling != Scaling::kNone) detail::scale_in_place(x, mean, scale, "Encoder");
  if (!expands) return x.to(dtype);
  x = expand(*this, x, missing, data).to(dtype);
  const bool mostly_zero =
      !vocabularies.empty() || (x.size(1) > 200 && x.size(1) > 8 * schema.inputs);
  return mostly_zero ? x : detail::densified(x);
}

int64_t Encoder::features() const {
  int64_t count = schema.inputs;
  for (int64_t j = 0; j < std::ssize(schema.columns); ++j) count += features_of(*this, j) - 1;
  return count;
}

std::string Encoder::feature_name(int64_t feature) const {
  if (schema.format == Format::kLibsvm)
    return fmt::format("feature {}", schema.indices.empty() ? feature + schema.first_index
                                                            : schema.indices.at(feature));
  for (int64_t j = 0; j < std::ssize(schema.columns); feature -= features_of(*this, j++)) {
    if (feature >= features_of(*this, j)) continue;
    const Column& column = schema.columns[j];
    if (column.kind == Kind::kText && vocabularies.at(j)->size() > 0)
      return column.title() + ": " + vocabularies.at(j)->term(feature);
    if (!column.categories || column.categories->empty())
      return column.title() + (feature > 0 ? " is missing" : "");
    const std::string& category = (*column.categories)[feature];
    return column.title() + (category.empty() ? " is blank" : "=" + category);
  }
  return fmt::format("pixel {}", feature);
}

std::pair<at::Tensor, at::Tensor> Encoder::unscaled(const at::Tensor& weight,
                                                    const at::Tensor& bias) const {
  std::vector<int64_t> first_features(schema.inputs);
  for (int64_t j = 1; j < schema.inputs; ++j)
    first_features[j] =
        first_features[j - 1] + (schema.columns.empty() ? 1 : features_of(*this, j - 1));
  const at::Tensor numbers = at::tensor(first_features);
  const at::Tensor scaled = weight.detach().to(at::kCPU, at::kDouble);
  const at::Tensor per_unit = scaled.index_select(1, numbers) / scale;
  return {scaled.index_copy(1, numbers, per_unit),
          bias.detach().to(at::kCPU, at::kDouble) - per_unit.mv(mean.to(at::kDouble))};
}

std::pair<at::Tensor, at::Tensor> read_tensors(const std::filesystem::path& path,
                                               const ReadOptions& options) {
  Dataset data = read_dataset(path, options);
  if (!data.schema.left_out.empty()) {
    throw Error(fmt::format(
        "{}: these columns would be left out: {}. Name each in `ignore`, `text` or `keep`.",
        path.string(), data::list_left_out(data.schema.left_out)));
  }
  const Encoder encoder = Encoder::fit(data);
  const at::Tensor y = data.y;
  return {encoder.transform(std::move(data)).to(at::kFloat), y};
}

}  // namespace perceptron
