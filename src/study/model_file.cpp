#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "formats/safetensors.h"
#include "formats/text.h"
#include "perceptron/pipeline.h"
#include "study/tensor_file.h"
#include "study/training.h"

namespace perceptron {

NLOHMANN_JSON_SERIALIZE_ENUM(Format, {{Format::kTable, "table"},
                                      {Format::kLibsvm, "libsvm"},
                                      {Format::kIdx, "idx"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Scaling, {{Scaling::kStandard, "standard"},
                                       {Scaling::kMaxAbs, "max-abs"},
                                       {Scaling::kNone, "none"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Kernel, {{Kernel::kRbf, "rbf"},
                                      {Kernel::kPolynomial, "polynomial"},
                                      {Kernel::kLinear, "linear"}})

namespace {

using nlohmann::json;
using study::Tensors;

constexpr std::string_view kFormatVersion = "2";

Tensors tensors_of(const Pipeline& pipeline) {
  Tensors tensors = study::tensors_of(*pipeline.module());
  tensors["encoder.mean"] = pipeline.encoder.mean;
  tensors["encoder.scale"] = pipeline.encoder.scale;
  if (pipeline.encoder.fill.defined()) tensors["encoder.fill"] = pipeline.encoder.fill;
  return tensors;
}

template <class T>
json or_null(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

template <class T>
void read_optional(const json& value, std::optional<T>& to) {
  if (!value.is_null()) to = value.get<T>();
}

json column_json(const Column& column) {
  return {{"name", column.name},
          {"position", column.position},
          {"categories", or_null(column.categories)}};
}

Column column_from(const json& entry) {
  Column column{.name = entry.at("name"), .position = entry.at("position")};
  read_optional(entry.at("categories"), column.categories);
  return column;
}

json encoding_json(const Encoder& encoder) {
  const Schema& schema = encoder.schema;
  json columns = json::array();
  for (const Column& column : schema.columns) columns.push_back(column_json(column));
  return {{"format", schema.format},
          {"inputs", schema.inputs},
          {"columns", std::move(columns)},
          {"label", column_json(schema.label)},
          {"width", schema.width},
          {"first_index", schema.first_index},
          {"against_rest", schema.against_rest},
          {"scaling", encoder.scaling}};
}

Encoder encoder_from(const json& entry, const json& classes) {
  Encoder encoder{.schema = {.format = entry.at("format"),
                             .inputs = entry.at("inputs"),
                             .classes = classes,
                             .against_rest = entry.at("against_rest"),
                             .label = column_from(entry.at("label")),
                             .width = entry.at("width"),
                             .first_index = entry.at("first_index")},
                  .scaling = entry.at("scaling")};
  for (const json& column : entry.at("columns"))
    encoder.schema.columns.push_back(column_from(column));
  return encoder;
}

json options_json(const TrainOptions& options) {
  return {{"C", options.C},
          {"lr", or_null(options.lr)},
          {"kernel", options.kernel},
          {"gamma", or_null(options.gamma)},
          {"degree", options.degree},
          {"hidden", options.hidden},
          {"rule", options.rule},
          {"seed", options.seed},
          {"tolerance", or_null(options.tolerance)}};
}

TrainOptions options_from(const json& entry) {
  TrainOptions options{.seed = entry.at("seed"),
                       .C = entry.at("C"),
                       .kernel = entry.at("kernel"),
                       .degree = entry.at("degree"),
                       .hidden = entry.at("hidden"),
                       .rule = entry.at("rule")};
  read_optional(entry.at("lr"), options.lr);
  read_optional(entry.at("gamma"), options.gamma);
  if (entry.contains("tolerance")) read_optional(entry.at("tolerance"), options.tolerance);
  return options;
}

/// Whether the schema is one that the readers can follow, and fits the file's tensors.
bool holds_together(const Schema& schema, const formats::RawTensor& mean) {
  const auto inside = [&](const Column& c) { return c.position >= 0 && c.position < schema.width; };
  const bool table = schema.format == Format::kTable;
  return mean.shape == std::vector{schema.inputs} && schema.classes.size() >= 2 &&
         std::ssize(schema.columns) == (table ? schema.inputs : 0) &&
         std::ranges::all_of(schema.columns, inside) && (!table || inside(schema.label)) &&
         (schema.first_index == 0 || schema.first_index == 1);
}

}  // namespace

void save_pipeline(const Pipeline& pipeline, const std::filesystem::path& path) {
  study::write_tensors(tensors_of(pipeline),
                       {{"format_version", std::string(kFormatVersion)},
                        {"model", std::string(pipeline.info->name)},
                        {"classes", json(pipeline.classes()).dump()},
                        {"encoding", encoding_json(pipeline.encoder).dump()},
                        {"options", options_json(pipeline.options).dump()}},
                       path);
}

Pipeline load_pipeline(const std::filesystem::path& path) {
  constexpr std::string_view kAltered = "this model file is altered. Copy or train it again.";
  const formats::File file(path);
  formats::Safetensors contents = formats::decode_safetensors(file);
  auto& metadata = contents.metadata;
  if (!metadata.contains("format_version")) {
    file.fail("this safetensors file is not a model from `perceptron train`, or it is altered.");
  }
  if (metadata["format_version"] != kFormatVersion && metadata["format_version"] != "1") {
    file.fail(fmt::format(
        "it has format version {}, and this program reads up to version {}. Upgrade it.",
        formats::quoted(metadata["format_version"]), kFormatVersion));
  }
  Pipeline pipeline;
  try {
    pipeline = {.encoder = encoder_from(json::parse(metadata["encoding"]),
                                        json::parse(metadata["classes"])),
                .info = &find_model(metadata["model"]),
                .options = options_from(json::parse(metadata["options"]))};
  } catch (const json::exception&) {
    file.fail(kAltered);
  }
  Encoder& encoder = pipeline.encoder;
  const formats::RawTensor& mean = contents.tensors["encoder.mean"];
  if (!metadata.contains("checksum") || !holds_together(encoder.schema, mean)) file.fail(kAltered);

  const at::ScalarType dtype = study::dtypes().at(mean.dtype);
  encoder.mean = at::empty(mean.shape, dtype);
  encoder.scale = at::empty(mean.shape, dtype);
  if (encoder.schema.format == Format::kTable) encoder.fill = at::empty(mean.shape, dtype);
  pipeline.model = study::make_model(*pipeline.info, encoder.features(), encoder.schema.outputs(),
                                     dtype, pipeline.options);
  study::read_tensors_into(tensors_of(pipeline), contents, file);
  return pipeline;
}

}  // namespace perceptron
