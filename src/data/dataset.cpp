#include "perceptron/dataset.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <array>

#include "core/matrix.h"
#include "data/readers.h"
#include "formats/idx.h"
#include "formats/libsvm.h"

namespace perceptron {
namespace data {
namespace {

Unlabelled read_libsvm_rows(const formats::Text& text, const Request& request) {
  std::optional<formats::FeatureSpace> space;
  if (request.schema != nullptr) space = {request.schema->inputs, request.schema->first_index};
  formats::SparseTable table = formats::read_libsvm(text, space);
  const auto [features, first_index] = table.space;
  const int64_t stored = table.offsets[table.rows];

  Unlabelled rows{.data = {}, .labels = std::move(table.labels)};
  rows.data.schema =
      space ? *request.schema
            : Schema{.format = Format::kLibsvm, .inputs = features, .first_index = first_index};
  rows.data.x = detail::csr_matrix(adopt(std::move(table.offsets), {table.rows + 1}),
                                   adopt(std::move(table.columns), {stored}),
                                   adopt(std::move(table.values), {stored}), features);
  rows.data.notes.push_back(fmt::format("{}: LIBSVM, {} and {}, counted from {}.",
                                        text.file().name(), counted(table.rows, "row"),
                                        counted(features, "feature"), first_index));
  if (table.beyond > 0) {
    rows.data.notes.push_back(fmt::format("Left out {} of features that training never saw.",
                                          counted(table.beyond, "value")));
  }
  return rows;
}

formats::Labels read_idx_labels(const formats::File& images, int64_t rows, const Request& request) {
  const std::filesystem::path path = labels_file_of(images.name(), request.options);
  if (path.empty()) images.fail("its labels file is not beside it. Give it with `labels_file`.");
  const formats::File file(path);
  const formats::Idx idx = formats::read_idx(file);
  if (idx.features != 1 || idx.rows != rows) {
    file.fail(fmt::format("it does not hold one label for each of the {} of {}.",
                          counted(rows, "image"), images.name()));
  }
  formats::Labels labels;
  std::array<int32_t, 256> codes{};  // one more than the code; 0 for a byte not yet seen
  for (const char byte : idx.values) {
    int32_t& code = codes[static_cast<uint8_t>(byte)];
    if (code == 0) {
      labels.words.push_back({.text = std::to_string(static_cast<uint8_t>(byte))});
      code = static_cast<int32_t>(labels.words.size());
    }
    ++labels.words[code - 1].count;
    labels.codes.push_back(code - 1);
  }
  return labels;
}

Unlabelled read_idx_rows(const formats::File& file, const Request& request) {
  const formats::Idx idx = formats::read_idx(file);
  if (idx.row_shape.empty()) file.fail("this IDX file holds labels. Give the file of images.");
  Unlabelled rows;
  rows.data.schema = request.schema != nullptr
                         ? *request.schema
                         : Schema{.format = Format::kIdx, .inputs = idx.features};
  if (idx.row_shape.size() > 1) rows.data.schema.image = idx.row_shape;
  if (rows.data.schema.inputs != idx.features) {
    file.fail(fmt::format("its images have {} pixels, but those in training had {}.", idx.features,
                          rows.data.schema.inputs));
  }
  if (request.labelled) rows.labels = read_idx_labels(file, idx.rows, request);
  rows.data.x = adopt(formats::allocate<float>(idx.rows * idx.features), {idx.rows, idx.features});
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read.
  rows.data.x.copy_(
      at::from_blob(const_cast<char*>(idx.values.data()), rows.data.x.sizes(), at::kByte));
  rows.data.notes.push_back(fmt::format("{}: IDX, {} of {}.", file.name(),
                                        counted(idx.rows, "image"),
                                        counted(idx.features, "pixel")));
  return rows;
}

void check_format(const formats::File& file, Format format, const Request& request) {
  constexpr std::array kNames{"a table", "LIBSVM", "IDX"};
  const char* const name = kNames.at(static_cast<size_t>(format));
  if (request.schema != nullptr && request.schema->format != format) {
    file.fail(fmt::format("this file is {}, but the training file was {}. Save both the same way.",
                          name, kNames.at(static_cast<size_t>(request.schema->format))));
  }
  const ReadOptions& options = request.options;
  const bool names_columns = !options.label.empty() || !options.ignore.empty() ||
                             !options.keep.empty() || !options.categorical.empty();
  if (format != Format::kTable && request.schema == nullptr && names_columns) {
    file.fail(
        fmt::format("`label`, `ignore`, `keep` and `categorical` choose among a table's "
                    "columns, and this file is {}.",
                    name));
  }
}

Dataset read_file(const formats::File& file, const Request& request) {
  if (formats::is_idx(file)) {
    check_format(file, Format::kIdx, request);
    return attach_labels(read_idx_rows(file, request), file, request);
  }
  const formats::Text text(file);
  // A LIBSVM file of labels alone would pass for a table.
  const bool labels_alone =
      request.schema != nullptr && request.schema->format == Format::kLibsvm &&
      text.all().substr(0, 4096).find_first_of(",;") == std::string_view::npos;
  const bool libsvm = labels_alone || formats::is_libsvm(text);
  check_format(file, libsvm ? Format::kLibsvm : Format::kTable, request);
  return attach_labels((libsvm ? read_libsvm_rows : read_table_rows)(text, request), file, request);
}

}  // namespace
}  // namespace data

std::string Column::title() const {
  return name.empty() ? fmt::format("column {}", position + 1) : name;
}

Dataset Dataset::select(const at::Tensor& rows) const {
  return {detail::select_rows(x, rows), y.defined() ? y.index_select(0, rows) : y, schema, notes};
}

Dataset Dataset::from_tensors(const at::Tensor& x, const at::Tensor& y) {
  TORCH_CHECK_VALUE(x.dim() == 2 && x.numel() > 0 && y.dim() == 1 && y.size(0) == x.size(0),
                    "Dataset: needs [rows, features] and [rows], but got ", x.sizes(), " and ",
                    y.sizes(), ".");
  const bool sparse = x.layout() != at::kStrided;
  Dataset data{.x = (sparse ? x.to_sparse_csr() : x).detach().cpu(),
               .y = y.to(at::kCPU, at::kLong)};
  // A copy, since an encoder may work in a dataset's memory, and `x` could be a view of an array.
  data.x =
      data.x.to(x.scalar_type() == at::kFloat ? at::kFloat : at::kDouble, false, /*copy=*/true);
  TORCH_CHECK_VALUE(x.is_floating_point() || sparse || data.x.to(x.scalar_type()).equal(x.cpu()),
                    "Dataset: the rows have integers that Double would round. Subtract an offset.");
  const bool signs = data.y.min().item<int64_t>() < 0;
  TORCH_CHECK_VALUE((signs ? y.abs() == 1 : y.cpu() == data.y).all().item<bool>(),
                    "Dataset: labels must be class indices or ±1.");
  if (signs) data.y = data.y.clamp_min(0);

  Schema& schema = data.schema;
  schema = {.format = sparse ? Format::kLibsvm : Format::kTable, .inputs = x.size(1)};
  for (int64_t k = 0; k <= std::max<int64_t>(1, data.y.max().item<int64_t>()); ++k) {
    schema.classes.push_back(std::to_string(signs ? 2 * k - 1 : k));
  }
  for (int64_t j = 0; j < schema.inputs && !sparse; ++j) schema.columns.push_back({.position = j});
  schema.label.position = schema.inputs;
  schema.width = schema.inputs + 1;
  return data;
}

Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options) {
  return data::read_file(formats::File(path), {options});
}

Dataset read_dataset(const std::filesystem::path& path, const Schema& schema, Labelled labelled,
                     const ReadOptions& options) {
  return data::read_file(formats::File(path), {options, &schema, labelled == Labelled::kYes});
}

std::filesystem::path labels_file_of(const std::filesystem::path& path,
                                     const ReadOptions& options) {
  return options.labels_file.empty() ? formats::find_idx_labels(path) : options.labels_file;
}

Dataset builtin_sample() {
  constexpr std::string_view kSample =
#include "sample.csv.inc"
      ;
  return data::read_file(formats::File("built-in sample", kSample), {ReadOptions()});
}

}  // namespace perceptron
