#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "perceptron/report.h"
#include "report/words.h"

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

/// [outputs] or [outputs, features].
Json tensor_json(const at::Tensor& tensor) {
  const at::Tensor values = tensor.detach().to(at::kCPU, at::kDouble).contiguous();
  if (values.dim() == 1) return std::span(values.const_data_ptr<double>(), values.numel());
  Json rows = Json::array();
  for (const at::Tensor& row : values.unbind()) rows.push_back(tensor_json(row));
  return rows;
}

Json weights_json(const Trained& trained) {
  const LinearClassifier* const linear = trained.result.linear();
  if (linear == nullptr) return {};
  const Encoder& encoder = trained.pipeline.encoder;
  std::vector<std::string> names(encoder.features());
  for (int64_t j = 0; j < std::ssize(names); ++j) names[j] = encoder.feature_name(j);
  const auto [weight, bias] = encoder.unscaled(linear->weight, linear->bias);
  return {{"features", names},
          {"weight", tensor_json(linear->weight)},
          {"bias", tensor_json(linear->bias)},
          {"unscaled_weight", tensor_json(weight)},
          {"unscaled_bias", tensor_json(bias)}};
}

Json evaluation_json(const Evaluation& evaluation) {
  Json classes = Json::array();
  for (const ClassScores& scores : evaluation.classes) {
    classes.push_back({{"name", scores.name},
                       {"rows", scores.rows},
                       {"precision", nullable(scores.precision)},
                       {"recall", nullable(scores.recall)},
                       {"f1", nullable(scores.f1)}});
  }
  return {{"rows", evaluation.rows},
          {"accuracy", evaluation.accuracy},
          {"balanced_accuracy", evaluation.balanced_accuracy},
          {"auc", nullable(evaluation.auc)},
          {"average_precision", nullable(evaluation.average_precision)},
          {"log_loss", nullable(evaluation.log_loss)},
          {"classes", classes},
          {"confusion", evaluation.confusion}};
}

Json difference_json(const std::optional<Difference>& gain) {
  if (!gain) return {};
  return {{"mean", gain->mean},
          {"interval", interval_json(gain->joint_interval)},
          {"single_interval", interval_json(gain->interval)},
          {"p_value", gain->p_value},
          {"significant", gain->significant},
          {"wins", gain->wins},
          {"ties", gain->ties},
          {"losses", gain->losses}};
}

Json means_json(const ModelStudy& model) {
  Json means = Json::object();
  for (const auto& [metric, values] : model.measured)
    means[name_of(metric)] = Estimate::student(values).mean();
  return means;
}

Json model_json(const ModelSpec& spec, const std::optional<ModelResult>& fitted) {
  const ModelResult result = fitted.value_or(ModelResult());
  const History& history = result.history;
  const bool exists = fitted.has_value();
  return {
      {"name", spec.name},
      {"train_accuracy", only_if(exists, result.train_accuracy)},
      {"test_accuracy", nullable(result.test_accuracy)},
      {"margin", nullable(result.margin)},
      {"margin_share", nullable(result.margin_share)},
      {"objective", nullable(result.objective)},
      {"converged", only_if(exists && history.stop != Stop::kScheduleEnd, history.converged())},
      {"stop", only_if(exists, name_of(history.stop))},
      {"epochs", only_if(history.epochs() > 0, history.epochs())},
      {"updates", only_if(history.epochs() > 0 && !spec.has_curves, history.updates())},
      {"C", nullable(result.C)},
      {"tuned",
       only_if(result.tuned.has_value(), {{spec.tunable().option, nullable(result.tuned)}})},
      {"threshold", only_if(exists && spec.chosen.contains("threshold"), result.decision.level())},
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
  json["means"] = means_json(model);
  json["difference"] = difference_json(model.difference);
  json["behind_best"] = difference_json(model.behind);
  return json;
}

Json models_json(const Comparison& comparison) {
  Json models = Json::array();
  for (const ModelStudy& model : comparison.models) models.push_back(study_json(model));
  return models;
}

/// A number or a bool as such, and any other value as its text.
Json value_json(const std::string& text) {
  const Json typed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return typed.is_number() || typed.is_boolean() ? typed : Json(text);
}

/// An object for each run, all with the same keys.
Json results_json(const Comparison& comparison) {
  const Series series = series_of(comparison);
  Json rows = Json::array();
  for (size_t i = 0; i < std::max<size_t>(1, series.steps.size()); ++i) {
    for (const ModelStudy& model : (series.steps.empty() ? comparison : series.steps[i]).models) {
      for (const Run& run : model.runs) {
        Json& row = rows.emplace_back(
            Json{{"model", model.spec.name}, {"repeat", run.repeat}, {"seed", run.seed}});
        if (!series.steps.empty()) row[series.name] = value_json(series.values[i]);
        for (const Metric metric : comparison.measures)
          row[name_of(metric)] = run.values.contains(metric) ? run.values.at(metric) : NAN;
        row["fit_seconds"] = run.fit_seconds;
      }
    }
  }
  return rows;
}

}  // namespace
}  // namespace report

std::string to_csv(const Comparison& comparison) {
  const report::Json rows = report::results_json(comparison);
  if (rows.empty()) throw Error("there are no `results`, since no rows were held out to test on.");
  std::string text;
  for (const auto& [name, cell] : rows[0].items()) text += report::csv_cell(name) + ",";
  for (const report::Json& row : rows) {
    text.back() = '\n';
    for (const report::Json& cell : row) {
      const std::string written = cell.is_string() ? report::csv_cell(cell) : cell.dump();
      text += (written == "null" && !cell.is_string() ? "" : written) + ",";
    }
  }
  text.back() = '\n';
  return text;
}

std::string to_json(const Comparison& comparison) {
  using report::Json;
  const bool tested = comparison.design != Design::kWhole;
  const FirstSplit& first = comparison.first;
  Json sizes = Json::array();
  for (const Comparison& at_size : comparison.by_size) {
    sizes.push_back({{"train_rows", at_size.train_rows},
                     {"repeats", at_size.repeats},
                     {"models", report::models_json(at_size)}});
  }
  Json sweep = Json::array();
  for (const auto& [value, step] : std::views::zip(comparison.sweep.values, comparison.by_value)) {
    sweep.push_back({{"option", comparison.sweep.option},
                     {"value", report::value_json(value)},
                     {"models", report::models_json(step)}});
  }
  return Json{{"data", report::data_json(comparison.rows, first.encoder, comparison.separable)},
              {"models", report::models_json(comparison)},
              {"repeats", comparison.repeats},
              {"design", name_of(comparison.design)},
              {"metric", name_of(comparison.metric)},
              {"copies", comparison.copies},
              {"groups", report::only_if(comparison.groups > 0, comparison.groups)},
              {"train_rows", comparison.train_rows},
              {"test_rows", comparison.test_rows},
              {"train_separable", report::separable_json(first.best.separable)},
              {"max_margin",
               report::only_if(first.best.separable == Separable::kYes, first.best.margin)},
              {"novikoff_bound", report::nullable(first.novikoff_bound)},
              {"commonest_class_accuracy", comparison.commonest_accuracy},
              {"reference", comparison.models[comparison.reference].spec.name},
              {"best", report::only_if(tested, comparison.models[comparison.best].spec.name)},
              {"baseline",
               report::only_if(
                   tested, {{"name", report::baseline_name(comparison)},
                            {"means", report::means_json(comparison.baseline)},
                            {"behind_best", report::difference_json(comparison.baseline.behind)}})},
              {"sizes", sizes},
              {"sweep", sweep},
              {"results", report::results_json(comparison)},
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
             {"model", report::model_json(trained.result.spec, trained.result)},
             {"evaluation", report::evaluation_json(trained.evaluation)},
             {"weights", report::weights_json(trained)}}
             .dump(2) +
         '\n';
}

std::string to_json(const Evaluation& evaluation) {
  return report::evaluation_json(evaluation).dump(2) + '\n';
}

}  // namespace perceptron
