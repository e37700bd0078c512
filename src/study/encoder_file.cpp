#include "study/encoder_file.h"

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "data/matching.h"
#include "data/vocabulary.h"
#include "formats/cells.h"
#include "support/split.h"

namespace perceptron::study {
namespace {

using nlohmann::json;

void require(bool holds) {
  if (!holds) throw std::invalid_argument("encoder");
}

template <class Enum>
Enum enum_from(const json& name) {
  return from_name<Enum>(name.get<std::string>()).value();
}

std::string mark_text(char mark) {
  return mark == 0 ? "" : std::string(1, mark);
}

template <class T>
std::vector<T> list_of(const at::Tensor& tensor) {
  require(tensor.dim() == 1);
  return {tensor.const_data_ptr<T>(), tensor.const_data_ptr<T>() + tensor.numel()};
}

json columns_json(std::span<const Column> columns) {
  json list = json::array();
  for (const Column& column : columns) {
    json entry{{"name", column.name},
               {"position", column.position},
               {"kind", name_of(column.kind)},
               {"categories", column.categories ? json(*column.categories) : json()}};
    if (column.namesakes > 0) entry["namesakes"] = column.namesakes;
    if (column.matching != Matching::kFolded) entry["matching"] = name_of(column.matching);
    if (column.kind == Kind::kNumber) {
      entry.update({{"decimal", mark_text(column.decimal)},
                    {"unit", column.unit},
                    {"flags_missing", column.flags_missing},
                    {"range", {column.low, column.high}}});
    }
    list.push_back(std::move(entry));
  }
  return list;
}

Column column_from(const json& entry) {
  Column column{.name = entry.at("name"), .position = entry.at("position")};
  if (!entry.at("categories").is_null())
    column.categories = entry.at("categories").get<std::vector<std::string>>();
  column.kind = enum_from<Kind>(entry.value("kind", column.categories ? "category" : "number"));
  column.namesakes = entry.value("namesakes", 0);
  column.matching = enum_from<Matching>(entry.value("matching", "folded"));
  column.decimal = entry.value("decimal", "")[0];
  column.unit = entry.value("unit", "");
  column.flags_missing = entry.value("flags_missing", false);
  std::tie(column.low, column.high) = entry.value("range", std::pair(0.0, 0.0));
  require(column.namesakes >= 0 &&
          column.categories.has_value() == (column.kind == Kind::kCategory));
  return column;
}

/// Before version 3, categories matched by value and case, and single quotes were part of a cell.
void migrate(Column& column) {
  column.matching = Matching::kByValue;
  column.name = std::string(formats::without_single_quotes(column.name));
  if (!column.categories) return;
  for (std::string& category : *column.categories) {
    category = data::category_key(std::string(formats::without_single_quotes(category)),
                                  Matching::kByValue);
  }
}

std::shared_ptr<Vocabulary> vocabulary_from(const detail::State& tensors, int64_t j) {
  const auto part = [&](const char* name) {
    return tensors.at(fmt::format("encoder.text{}.{}", j, name));
  };
  const std::vector<uint8_t> bytes = list_of<uint8_t>(part("words"));
  Vocabulary read{.pairs = list_of<int64_t>(part("pairs")), .idf = list_of<double>(part("idf"))};
  if (!bytes.empty()) read.words = split(std::string(bytes.begin(), bytes.end()), "\n");
  const int64_t count = std::ssize(read.words);
  require(read.size() == count + std::ssize(read.pairs) &&
          std::ranges::all_of(read.pairs,
                              [&](int64_t pair) { return pair >= 0 && pair < count * count; }));
  return std::make_shared<Vocabulary>(std::move(read));
}

}  // namespace

json plan_json(const Encoder& encoder) {
  const Schema& schema = encoder.schema;
  return {{"format", name_of(schema.format)},
          {"inputs", schema.inputs},
          {"columns", columns_json(schema.columns)},
          {"left_out", columns_json(schema.left_out)},
          {"label", columns_json({&schema.label, 1})[0]},
          {"width", schema.width},
          {"separator", mark_text(schema.separator)},
          {"first_index", schema.first_index},
          {"image", schema.image},
          {"against_rest", schema.against_rest},
          {"scaling", name_of(encoder.scaling)},
          {"float", encoder.dtype == at::kFloat}};
}

detail::State encoder_tensors(const Encoder& encoder) {
  detail::State tensors{{"encoder.mean", encoder.mean}, {"encoder.scale", encoder.scale}};
  if (encoder.fill.defined()) tensors["encoder.fill"] = encoder.fill;
  if (!encoder.schema.indices.empty())
    tensors["encoder.indices"] = at::tensor(encoder.schema.indices, at::kInt);
  for (const auto& [j, vocabulary] : encoder.vocabularies) {
    const std::string prefix = fmt::format("encoder.text{}.", j);
    const std::string words = fmt::to_string(fmt::join(vocabulary->words, "\n"));
    tensors[prefix + "words"] =
        at::tensor(std::vector<uint8_t>(words.begin(), words.end()), at::kByte);
    tensors[prefix + "pairs"] = at::tensor(vocabulary->pairs, at::kLong);
    tensors[prefix + "idf"] = at::tensor(vocabulary->idf, at::kDouble);
  }
  return tensors;
}

Encoder encoder_from(const json& plan, std::vector<std::string> classes,
                     const detail::State& tensors, int version) {
  Encoder encoder{.schema = {.format = enum_from<Format>(plan.at("format")),
                             .inputs = plan.at("inputs"),
                             .classes = std::move(classes),
                             .against_rest = plan.at("against_rest"),
                             .label = column_from(plan.at("label")),
                             .width = plan.at("width"),
                             .first_index = plan.at("first_index"),
                             .image = plan.value("image", std::vector<int64_t>()),
                             .separator = plan.value("separator", "")[0]},
                  .scaling = enum_from<Scaling>(plan.at("scaling")),
                  .mean = tensors.at("encoder.mean"),
                  .scale = tensors.at("encoder.scale")};
  Schema& schema = encoder.schema;
  const bool table = schema.format == Format::kTable;
  encoder.dtype = plan.value("float", false) ? at::kFloat : encoder.mean.scalar_type();
  if (table) encoder.fill = tensors.at("encoder.fill");
  if (tensors.contains("encoder.indices"))
    schema.indices = list_of<int32_t>(tensors.at("encoder.indices"));
  for (const json& entry : plan.value("left_out", json::array()))
    schema.left_out.push_back(column_from(entry));
  if (version < 3) migrate(schema.label);
  for (const json& entry : plan.at("columns")) {
    const int64_t j = std::ssize(schema.columns);
    Column& column = schema.columns.emplace_back(column_from(entry));
    if (version < 3) migrate(column);
    if (column.kind == Kind::kText) encoder.vocabularies[j] = vocabulary_from(tensors, j);
    require(column.kind <= Kind::kText && column.position >= 0 && column.position < schema.width);
  }
  for (const at::Tensor& tensor :
       {encoder.mean, encoder.scale, table ? encoder.fill : encoder.mean}) {
    require(tensor.sizes() == at::IntArrayRef(schema.inputs) && tensor.is_floating_point() &&
            tensor.dtype() == encoder.mean.dtype());
  }
  require(schema.classes.size() >= 2 && std::ssize(schema.columns) == (table ? schema.inputs : 0) &&
          (!table || schema.label.position < schema.width) &&
          (schema.first_index == 0 || schema.first_index == 1) &&
          (schema.indices.empty() || std::ssize(schema.indices) == schema.inputs));
  return encoder;
}

}  // namespace perceptron::study
