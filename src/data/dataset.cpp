#include "perceptron/dataset.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <array>

#include "core/matrix.h"
#include "data/label_files.h"
#include "data/readers.h"
#include "formats/arff.h"
#include "formats/idx.h"
#include "formats/libsvm.h"

namespace perceptron {
namespace data {
namespace {

Unlabelled read_libsvm_rows(const formats::Text& text, const Request& request) {
  std::optional<formats::FeatureSpace> space;
  if (request.schema != nullptr)
    space = {request.schema->inputs, request.schema->first_index, request.schema->indices};
  formats::SparseTable table =
      formats::read_libsvm(text, space, request.labelled && request.options.labels_file.empty());
  const auto& [features, first_index, indices] = table.space;
  const int64_t stored = table.offsets[table.rows];

  Unlabelled rows{.data = {}, .labels = std::move(table.labels)};
  rows.data.schema = space ? *request.schema
                           : Schema{.format = Format::kLibsvm,
                                    .inputs = features,
                                    .first_index = first_index,
                                    .indices = indices};
  rows.data.x = detail::csr_matrix(adopt(std::move(table.offsets), {table.rows + 1}),
                                   adopt(std::move(table.columns), {stored}),
                                   adopt(std::move(table.values), {stored}), features);
  rows.data.notes.push_back(fmt::format(
      "{}: LIBSVM, {} and {}{}, counted from {}.", text.file().name(), counted(table.rows, "row"),
      counted(features, "feature"), indices.empty() ? "" : " in use", first_index));
  if (table.beyond > 0) {
    rows.data.notes.push_back(fmt::format("Left out {} of features that training never saw.",
                                          counted(table.beyond, "value")));
  }
  return rows;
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
}

/// No option is silently ignored.
void check_options(const formats::File& file, Format format, const Request& request) {
  const ReadOptions& options = request.options;
  using Given = std::initializer_list<std::pair<const char*, bool>>;
  const auto refuse = [&](bool idle, std::string_view reason, Given given) {
    for (const auto& [name, is_set] : given) {
      if (idle && is_set) file.fail(fmt::format("`{}` does not apply, because {}.", name, reason));
    }
  };
  const Given columns{
      {"label", !options.label.empty()}, {"ignore", !options.ignore.empty()},
      {"keep", !options.keep.empty()},   {"categorical", !options.categorical.empty()},
      {"text", !options.text.empty()},   {"group", !options.group.empty()}};
  const Given layout{
      {options.header == false ? "header=false" : "header", options.header.has_value()},
      {"decimal", options.decimal != 0}};
  const std::string_view no_table =
      format == Format::kIdx ? "this file is IDX" : "this file is LIBSVM";
  refuse(format != Format::kTable && request.schema == nullptr, no_table, columns);
  refuse(format != Format::kTable, no_table, layout);
  refuse(format != Format::kTable, no_table, {{"id", !options.id.empty()}});
  refuse(format == Format::kIdx, no_table,
         {{"encoding", !options.encoding.empty()}, {"skip_lines", !options.skip_lines.empty()}});
  refuse(format == Format::kTable && formats::is_arff(formats::Text(file)), "this file is ARFF",
         layout);
  refuse(!options.labels_file.empty() && request.schema == nullptr,
         "the labels come from another file", {{"label", !options.label.empty()}});
}

Unlabelled read_rows(const formats::File& file, const Request& request) {
  if (file.first_line > 1) {
    const bool table = request.schema->format == Format::kTable;
    return (table ? read_table_rows : read_libsvm_rows)(formats::Text(file), request);
  }
  if (formats::is_idx(file)) {
    check_format(file, Format::kIdx, request);
    check_options(file, Format::kIdx, request);
    return read_idx_rows(file, request);
  }
  const formats::Text text(file);
  // A LIBSVM file of labels alone would pass for a table.
  const bool labels_alone =
      request.schema != nullptr && request.schema->format == Format::kLibsvm &&
      text.all().substr(0, 4096).find_first_of(",;") == std::string_view::npos;
  const Format format = labels_alone || formats::is_libsvm(text) ? Format::kLibsvm : Format::kTable;
  check_format(file, format, request);
  check_options(file, format, request);
  return (format == Format::kLibsvm ? read_libsvm_rows : read_table_rows)(text, request);
}

}  // namespace

Dataset read_file(const formats::File& given, const Request& request) {
  const ReadOptions& options = request.options;
  const bool idx = formats::is_idx(given);
  const formats::File file =
      idx ? given : formats::edited(given, options.encoding, options.skip_lines);
  Unlabelled rows = read_rows(file, request);
  if (request.labelled && (idx || !options.labels_file.empty())) {
    const std::filesystem::path path = labels_file_of(file.name(), options);
    if (path.empty()) file.fail("its labels file is not beside it. Give it with `labels_file`.");
    rows.labels = read_label_file(path, file, rows.data.size(), options);
  }
  return attach_labels(std::move(rows), file, request);
}

}  // namespace data

std::string Column::title() const {
  return name.empty()    ? fmt::format("column {}", position + 1)
         : namesakes > 0 ? fmt::format("{} #{}", name, namesakes + 1)
                         : name;
}

Dataset Dataset::select(const at::Tensor& rows) const {
  const auto some = [&](const at::Tensor& all) {
    return all.defined() ? all.index_select(0, rows) : all;
  };
  Dataset part{detail::select_rows(x, rows),
               some(y),
               schema,
               notes,
               documents,
               {},
               some(groups),
               some(lines)};
  for (const IdColumn& id : ids) {
    IdColumn& chosen = part.ids.emplace_back(id.name);
    const at::Tensor order = rows.to(at::kCPU, at::kLong).contiguous();
    for (const int64_t row : std::span(order.const_data_ptr<int64_t>(), order.numel()))
      chosen.cells.push_back(id.cells.at(row));
  }
  return part;
}

Dataset Dataset::from_tensors(const at::Tensor& x, const at::Tensor& y) {
  if (x.dim() == 4) {  // Images are kept as those of an IDX file are.
    Dataset data = from_tensors(detail::as_flat_rows(x).to(at::kFloat), y);
    data.schema = {
        .format = Format::kIdx, .inputs = data.schema.inputs, .classes = data.schema.classes};
    data.schema.image = {x.size(2), x.size(3), x.size(1)};
    return data;
  }
  TORCH_CHECK_VALUE(x.dim() == 2 && x.numel() > 0 && y.dim() == 1 && y.size(0) == x.size(0),
                    "Dataset: needs [rows, features] or [rows, channels, height, width], and "
                    "[rows] of labels, but got ",
                    x.sizes(), " and ", y.sizes(), ".");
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

Dataset Dataset::from_tensors(const at::Tensor& x, const at::Tensor& y, const Schema& schema) {
  for (const Column& column : schema.columns) {
    TORCH_CHECK_VALUE(column.kind == Kind::kNumber, "The model's ", data::mention(column),
                      " holds ", name_of(column.kind),
                      ", which an array cannot. Give a file or a data frame.");
  }
  TORCH_CHECK_VALUE(schema.indices.empty(),
                    "The model uses only some of a LIBSVM file's indices. Give it such a file.");
  TORCH_CHECK_VALUE(
      (x.dim() == 2 || x.dim() == 4) && c10::multiply_integers(x.sizes().slice(1)) == schema.inputs,
      "The model takes [rows, ", schema.inputs, "], or images with that many values, but got ",
      x.sizes(), ".");
  Dataset data = from_tensors(schema.format == Format::kLibsvm ? x : x.to_dense(),
                              y.defined() ? y : at::zeros({x.size(0)}, at::kLong));
  if (!y.defined()) data.y = y;
  const std::vector<int64_t>& image = data.schema.image;
  TORCH_CHECK_VALUE(image.empty() || schema.image.empty() ||
                        (schema.image.size() <= 3 &&
                         std::equal(schema.image.begin(), schema.image.end(), image.begin())),
                    "The model takes images of ", c10::Join("x", schema.image), ", but got ",
                    c10::Join("x", image), ". Give them as [rows, channels, height, width].");
  data.schema = schema;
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
  return data::read_file(formats::File("built-in sample", kSample), {ReadOptions{.lines = true}});
}

}  // namespace perceptron
