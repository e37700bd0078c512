#include <array>
#include <nlohmann/json.hpp>

#include "perceptron/report.h"

namespace perceptron {
namespace report {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json nullable(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json only_if(bool applies, const Json& value) {
  return applies ? value : Json();
}

Json separable_json(Separable answer) {
  return only_if(answer != Separable::kUndecided, answer == Separable::kYes);
}

Json interval_json(Interval interval) {
  return only_if(std::isfinite(interval.low), {interval.low, interval.high});
}

Json data_json(int64_t rows, const Encoder& encoder, Separable separable) {
  return {{"rows", rows},
          {"features", encoder.features()},
          {"classes", encoder.schema.classes},
          {"separable", separable_json(separable)}};
}

Json model_json(const ModelSpec& spec, const std::optional<ModelResult>& fitted) {
  const ModelResult result = fitted.value_or(ModelResult());
  const History& history = result.history;
  const bool exists = fitted.has_value();
  return {{"name", spec.name},
          {"train_accuracy", only_if(exists, result.train_accuracy)},
          {"test_accuracy", nullable(result.test_accuracy)},
          {"margin", nullable(result.margin)},
          {"margin_share", nullable(result.margin_share)},
          {"objective", nullable(result.objective)},
          {"converged", only_if(exists && history.stop != Stop::kScheduleEnd, history.converged())},
          {"stop", only_if(exists, name_of(history.stop))},
          {"epochs", only_if(history.epochs() > 0, history.epochs())},
          {"updates", only_if(history.epochs() > 0, history.updates())},
          {"C", nullable(result.C)},
          {"fit_seconds", only_if(exists, result.fit_seconds)},
          {"collapsed", only_if(exists && spec.has_curves, history.collapsed)},
          {"curves", history.curves},
          {"mean_test_accuracy", nullptr}};
}

Json study_json(const ModelStudy& model) {
  Json json = model_json(model.spec, model.first);
  const size_t count = model.test_accuracies.size();
  json["mean_test_accuracy"] = only_if(count > 0, model.test_accuracy.mean());
  json["test_accuracy_deviation"] = only_if(count > 1, model.test_accuracy.deviation());
  json["mean_margin_share"] = nullable(model.margin_share);
  json["repeats"] = count;
  json["collapsed_repeats"] = only_if(model.spec.has_curves, model.collapsed_repeats);
  json["curve_bands"] = Json::object();
  for (const auto& [name, band] : model.curves) {
    json["curve_bands"][name] = {{"mean", band.mean}, {"low", band.low}, {"high", band.high}};
  }
  json["difference"] = nullptr;
  if (const std::optional<Difference>& gain = model.difference) {
    json["difference"] = {{"mean", gain->mean},
                          {"interval", interval_json(gain->holm.interval)},
                          {"single_interval", interval_json(gain->interval)},
                          {"p_value", gain->holm.p_value},
                          {"significant", gain->holm.significant},
                          {"wins", gain->wins},
                          {"ties", gain->ties},
                          {"losses", gain->losses}};
  }
  return json;
}

}  // namespace
}  // namespace report

std::string to_json(const Comparison& comparison) {
  using report::Json;
  constexpr std::array kDesigns{"splits", "test_set", "fresh_samples"};
  const FirstSplit& first = comparison.first;
  Json models = Json::array();
  for (const ModelStudy& model : comparison.models) models.push_back(report::study_json(model));
  return Json{{"data", report::data_json(comparison.rows, first.encoder, comparison.separable)},
              {"models", models},
              {"repeats", comparison.repeats},
              {"design", kDesigns.at(static_cast<size_t>(comparison.design))},
              {"train_rows", comparison.train_rows},
              {"test_rows", comparison.test_rows},
              {"train_separable", report::separable_json(first.best.separable)},
              {"max_margin",
               report::only_if(first.best.separable == Separable::kYes, first.best.margin)},
              {"novikoff_bound", report::nullable(first.novikoff_bound)},
              {"commonest_class_accuracy", comparison.commonest_accuracy},
              {"reference", comparison.models[comparison.reference].spec.name},
              {"verdict", verdict(comparison)}}
             .dump(2) +
         '\n';
}

std::string to_json(const Trained& trained) {
  // A positive margin is evidence that comes free; without it, `train` does not look further.
  const bool separates = trained.result.margin.value_or(0) > 0;
  return report::Json{
             {"data", report::data_json(trained.rows, trained.pipeline.encoder,
                                        separates ? Separable::kYes : Separable::kUndecided)},
             {"model", report::model_json(trained.result.spec, trained.result)}}
             .dump(2) +
         '\n';
}

std::string to_json(const Evaluation& evaluation) {
  using report::Json;
  Json classes = Json::array();
  for (const ClassScores& scores : evaluation.classes) {
    classes.push_back({{"name", scores.name},
                       {"rows", scores.rows},
                       {"precision", report::nullable(scores.precision)},
                       {"recall", report::nullable(scores.recall)},
                       {"f1", report::nullable(scores.f1)}});
  }
  return Json{{"rows", evaluation.rows},
              {"accuracy", evaluation.accuracy},
              {"balanced_accuracy", evaluation.balanced_accuracy},
              {"classes", classes},
              {"confusion", evaluation.confusion}}
             .dump(2) +
         '\n';
}

}  // namespace perceptron
