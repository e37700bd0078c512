#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "formats/safetensors.h"
#include "formats/text.h"
#include "perceptron/pipeline.h"
#include "study/tensor_file.h"
#include "study/training.h"

namespace perceptron {

namespace {

using nlohmann::json;
constexpr int kFormatVersion = 3;

detail::State tensors_of(const Pipeline& pipeline) {
  detail::State tensors = detail::state_of(detail::module_of(*pipeline.model));
  for (const char* name : {"encoder.mean", "encoder.scale", "encoder.fill"}) {
    TORCH_CHECK_VALUE(!tensors.contains(name), "A model file needs the name '", name,
                      "' for itself. Rename the model's tensor.");
  }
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
  return {{"format", name_of(schema.format)},
          {"inputs", schema.inputs},
          {"columns", std::move(columns)},
          {"label", column_json(schema.label)},
          {"width", schema.width},
          {"first_index", schema.first_index},
          {"against_rest", schema.against_rest},
          {"scaling", name_of(encoder.scaling)},
          {"float", encoder.dtype == at::kFloat}};
}

Encoder encoder_from(const json& entry, const json& classes) {
  Encoder encoder{
      .schema = {.format = from_name<Format>(entry.at("format").get<std::string>()).value(),
                 .inputs = entry.at("inputs"),
                 .classes = classes,
                 .against_rest = entry.at("against_rest"),
                 .label = column_from(entry.at("label")),
                 .width = entry.at("width"),
                 .first_index = entry.at("first_index")},
      .scaling = from_name<Scaling>(entry.at("scaling").get<std::string>()).value()};
  if (entry.value("float", false)) encoder.dtype = at::kFloat;
  for (const json& column : entry.at("columns"))
    encoder.schema.columns.push_back(column_from(column));
  return encoder;
}

/// Numbers and bools as such, and null for a value that the model chooses itself.
json options_json(const Pipeline& pipeline) {
  json options{{"seed", pipeline.seed}};
  for (const auto& [name, text] : pipeline.spec.settings()) {
    const json typed = json::parse(text, nullptr, /*allow_exceptions=*/false);
    const bool plain = (typed.is_number() || typed.is_boolean()) && typed.dump() == text;
    options[name] = text.empty() ? json() : plain ? typed : json(text);
  }
  return options;
}

/// Versions 1 and 2 list the options of every model, and `hidden` as an array that may be empty.
/// A network's `lr` had another unit then.
void migrate_options(json& options, std::string_view model) {
  if (model == "multilayer") options.erase("lr");
  const auto hidden = options.at("hidden").get<std::vector<int64_t>>();
  options["hidden"] = hidden.empty() ? "256" : fmt::to_string(fmt::join(hidden, "+"));
}

void choose_options(const json& options, ModelSpec& spec) {
  for (const auto& [name, value] : options.items()) {
    if (value.is_null() || !spec.takes(name)) continue;
    spec.chosen[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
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
                       {{"format_version", std::to_string(kFormatVersion)},
                        {"model", pipeline.spec.family()},
                        {"classes", json(pipeline.classes()).dump()},
                        {"encoding", encoding_json(pipeline.encoder).dump()},
                        {"options", options_json(pipeline).dump()}},
                       path);
}

Pipeline load_pipeline(const std::filesystem::path& path, const std::vector<ModelSpec>& own) {
  constexpr std::string_view kAltered = "this model file is altered. Copy or train it again.";
  const formats::File file(path);
  formats::Safetensors contents = formats::decode_safetensors(file);
  auto& metadata = contents.metadata;
  if (!metadata.contains("format_version")) {
    file.fail("this safetensors file is not a model from `perceptron train`, or it is altered.");
  }
  const int version = parse<int>(metadata["format_version"]).value_or(0);
  if (version < 1 || version > kFormatVersion) {
    file.fail(fmt::format(
        "it has format version {}, and this program reads up to version {}. Upgrade it.",
        formats::quoted(metadata["format_version"]), kFormatVersion));
  }
  Pipeline pipeline;
  try {
    json options = json::parse(metadata["options"]);
    if (version < 3) migrate_options(options, metadata["model"]);
    pipeline = {.encoder = encoder_from(json::parse(metadata["encoding"]),
                                        json::parse(metadata["classes"])),
                .spec = find_model(metadata["model"], own),
                .seed = options.at("seed")};
    choose_options(options, pipeline.spec);
  } catch (const Error&) {
    file.fail(fmt::format(
        "its model {} is not built in. Open it with `load_pipeline` and that model's spec.",
        formats::quoted(metadata["model"])));
  } catch (const std::exception&) {
    file.fail(kAltered);
  }
  Encoder& encoder = pipeline.encoder;
  const formats::RawTensor& mean = contents.tensors["encoder.mean"];
  if (!metadata.contains("checksum") || !holds_together(encoder.schema, mean)) file.fail(kAltered);

  const at::ScalarType dtype = study::dtypes().at(mean.dtype);
  if (version < 3) encoder.dtype = dtype;
  encoder.mean = at::empty(mean.shape, dtype);
  encoder.scale = at::empty(mean.shape, dtype);
  if (encoder.schema.format == Format::kTable) encoder.fill = at::empty(mean.shape, dtype);
  pipeline.model = study::make_model(pipeline.spec, encoder.features(), encoder.schema.outputs(),
                                     encoder.dtype, pipeline.seed);
  study::read_tensors_into(tensors_of(pipeline), contents, file);
  return pipeline;
}

}  // namespace perceptron
