#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "formats/safetensors.h"
#include "formats/text.h"
#include "perceptron/pipeline.h"
#include "study/encoder_file.h"
#include "study/tensor_file.h"
#include "study/training.h"

namespace perceptron {

namespace {

using nlohmann::json;
constexpr int kFormatVersion = 4;

detail::State tensors_of(const Pipeline& pipeline) {
  detail::State tensors =
      detail::without_training_tensors(detail::state_of(detail::module_of(*pipeline.model)));
  for (const auto& [name, tensor] : study::encoder_tensors(pipeline.encoder)) {
    TORCH_CHECK_VALUE(tensors.emplace(name, tensor).second, "A model file needs the name '", name,
                      "' for itself. Rename the model's tensor.");
  }
  return tensors;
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

void migrate_options(json& options, std::string_view model, int version) {
  // Before version 4, a sign network's `lr` had other units, and `backprop` had one output error.
  if (version < 4 && (model == "multilayer" || options.contains("hidden_gain")))
    options.erase("lr");
  if (version < 4 && model == "backprop") options["output_error"] = "cross-entropy";
  if (version >= 3) return;
  // Versions 1 and 2 list the options of every model, and `hidden` as an array that may be empty.
  const auto hidden = options.at("hidden").get<std::vector<int64_t>>();
  options["hidden"] = hidden.empty() ? "256" : fmt::to_string(fmt::join(hidden, "+"));
}

void choose_options(const json& options, ModelSpec& spec) {
  for (const auto& [name, value] : options.items()) {
    if (value.is_null() || !spec.takes(name)) continue;
    spec.chosen[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
}

}  // namespace

void save_pipeline(const Pipeline& pipeline, const std::filesystem::path& path) {
  study::write_tensors(tensors_of(pipeline),
                       {{"format_version", std::to_string(kFormatVersion)},
                        {"model", pipeline.spec.family()},
                        {"classes", json(pipeline.classes()).dump()},
                        {"encoding", study::plan_json(pipeline.encoder).dump()},
                        {"options", options_json(pipeline).dump()},
                        {"decision", json{{"threshold", pipeline.decision.threshold},
                                          {"offsets", pipeline.decision.offsets}}
                                         .dump()}},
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
  if (!metadata.contains("checksum")) file.fail(kAltered);
  const detail::State tensors = study::read_tensors(contents);
  Pipeline pipeline;
  try {
    json options = json::parse(metadata["options"]);
    migrate_options(options, metadata["model"], version);
    pipeline = {.encoder = study::encoder_from(json::parse(metadata["encoding"]),
                                               json::parse(metadata["classes"]), tensors, version),
                .spec = find_model(metadata["model"], own),
                .seed = options.at("seed")};
    choose_options(options, pipeline.spec);
    pipeline.decision.gives_probabilities = pipeline.spec.gives_probabilities;
    if (metadata.contains("decision")) {
      const json decision = json::parse(metadata["decision"]);
      decision.at("threshold").get_to(pipeline.decision.threshold);
      decision.at("offsets").get_to(pipeline.decision.offsets);
    }
  } catch (const Error&) {
    file.fail(fmt::format(
        "its model {} is not built in. Open it from C++ or Python, and give that model's spec too.",
        formats::quoted(metadata["model"])));
  } catch (const std::exception&) {
    file.fail(kAltered);
  }
  const size_t offsets = pipeline.decision.offsets.size();
  if (offsets > 0 && offsets != pipeline.classes().size()) file.fail(kAltered);
  const Encoder& encoder = pipeline.encoder;
  pipeline.model = study::make_model(pipeline.spec, encoder.features(), encoder.schema.outputs(),
                                     encoder.dtype, pipeline.seed);
  study::load_into(detail::module_of(*pipeline.model), tensors, file);
  return pipeline;
}

}  // namespace perceptron
