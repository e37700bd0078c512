// The figures of how well the models do.

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <numeric>

#include "report/drawing.h"
#include "report/words.h"

namespace perceptron {
namespace report {
namespace {

/// A curve skips the cuts that would move it by less than this fraction of an axis.
constexpr double kCurveStep = 0.002;

/// Accuracy is drawn as the error in percent, which shows small differences better.
double drawn(Metric metric, double value) {
  return metric == Metric::kAccuracy ? 100 * (1 - value) : is_percent(metric) ? 100 * value : value;
}

std::string axis_label(Metric metric) {
  if (metric == Metric::kAccuracy) return "test error, %";
  return fmt::format("test {}{}", label_of(metric), is_percent(metric) ? ", %" : "");
}

Panel ranking_panel(bool roc, const at::Tensor& y, const std::string& positive,
                    const std::string& rows) {
  const Range unit{-0.02, 1.02};
  const auto chance = y.to(at::kDouble).mean().item<double>();
  return {.title = fmt::format("Class '{}' among {}", positive, rows),
          .x = {.label = roc ? "false positive rate" : "recall", .range = unit},
          .y = {.label = roc ? "true positive rate (recall)" : "precision", .range = unit},
          .marks = {{Shape::kLine,
                     {{0, roc ? 0 : chance}, {1, roc ? 1 : chance}},
                     {0x999999, 1, 0.4},
                     "guessing"}}};
}

void add_ranking(Panel& panel, bool roc, const Answers& answers, const at::Tensor& y, Style style,
                 const std::string& name) {
  const std::vector<Cut> all = cuts(answers.scores, y);
  const auto place = [&](const Cut& cut) -> Point {
    const auto found = static_cast<double>(cut.true_positives);
    const auto wrong = static_cast<double>(cut.false_positives);
    const double recall = found / static_cast<double>(all.back().true_positives);
    if (roc) return {wrong / static_cast<double>(all.back().false_positives), recall};
    return {recall, found / (found + wrong)};
  };
  const Metric metric = roc ? Metric::kAuc : Metric::kAveragePrecision;
  Marks curve{Shape::kLine,
              {{0, roc ? 0 : place(all[0]).y}},
              style,
              fmt::format("{}: {} {}", name, label_of(metric),
                          shown(metric, measure(metric, answers, y).value))};
  for (const Cut& cut : all) {
    const Point last = curve.points.back();
    const Point next = place(cut);
    if (std::hypot(next.x - last.x, next.y - last.y) < kCurveStep && &cut != &all.back()) continue;
    if (!roc) curve.points.push_back({last.x, next.y});  // in steps, as average precision sums it
    curve.points.push_back(next);
  }
  panel.marks.push_back(std::move(curve));
  const auto called = answers.predicted.sum().item<int64_t>();
  const auto right = answers.predicted.dot(y).item<int64_t>();
  if (roc || called > 0)
    panel.marks.push_back({Shape::kCircles,
                           {place({0, right, called - right})},
                           {.color = style.color, .size = 1.2}});
  panel.marks.push_back(
      {Shape::kCircles, {}, {.color = kInk, .size = 1.2}, "the threshold in use"});
}

bool has_both_classes(const at::Tensor& y) {
  return y.min().item<int64_t>() == 0 && y.max().item<int64_t>() == 1;
}

Figure models_ranking(const Comparison& comparison, bool roc) {
  const FirstSplit& first = comparison.first;
  const Schema& schema = first.encoder.schema;
  if (schema.outputs() > 1 || comparison.design == Design::kWhole ||
      !has_both_classes(first.test_y))
    return {};
  Panel panel = ranking_panel(roc, first.test_y, schema.classes[1],
                              counted(first.test_y.numel(), "test row"));
  const std::vector<Style> styles = model_styles(comparison);
  for (size_t m = 0; m < styles.size(); ++m) {
    const std::optional<ModelResult>& result = comparison.models[m].first;
    if (!result) continue;
    add_ranking(panel, roc, result->decision.answers(scores_at(*result->model, first.test_x)),
                first.test_y, styles[m], comparison.models[m].spec.name);
  }
  return {.panels = {panel}, .panel_height = 360};
}

/// The axis for a series, and each step's place on it. Values that are not all numbers stand side
/// by side.
std::pair<Axis, std::vector<double>> series_axis(const Series& series) {
  constexpr double kLogarithmicRatio = 5;
  constexpr size_t kMostTicks = 8;
  const bool numbers = std::ranges::all_of(
      series.values, [](const std::string& value) { return parse<double>(value).has_value(); });
  Axis axis{.label = series.label};
  std::vector<double> places;
  for (const std::string& value : series.values) {
    places.push_back(numbers ? *parse<double>(value) : static_cast<double>(places.size()));
    if (!numbers || series.values.size() <= kMostTicks)
      axis.ticks.emplace_back(places.back(), value);
  }
  const auto [least, most] = std::ranges::minmax(places);
  axis.logarithmic = least > 0 && most >= kLogarithmicRatio * least;
  if (!numbers) axis.range = {least - 0.5, most + 0.5};
  return {axis, places};
}

Figure series_figure(const Series& series, std::string title) {
  const Comparison& first = series.steps.front();
  const Metric metric = first.metric;
  const auto [axis, places] = series_axis(series);
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return places[i]; });

  Panel panel{.title = std::move(title), .x = axis, .y = {.label = axis_label(metric)}};
  bool banded = false;
  for (size_t m = 0; m < first.models.size(); ++m) {
    std::vector<Point> means, lows, highs;
    for (const size_t i : order) {
      const std::vector<ModelStudy>& models = series.steps[i].models;
      if (m >= models.size() || models[m].measured.empty()) continue;
      means.push_back({places[i], drawn(metric, models[m].score.mean())});
      const auto [low, high] = models[m].score.interval();
      if (!std::isfinite(low)) continue;
      lows.push_back({places[i], drawn(metric, std::max(low, 0.0))});
      highs.push_back(
          {places[i], drawn(metric, metric == Metric::kLogLoss ? high : std::min(high, 1.0))});
    }
    if (!means.empty()) add_model_line(panel, means, first, m);
    add_band(panel, lows, highs, model_styles(first)[m].color);
    banded = banded || lows.size() > 1;
  }
  if (banded)
    panel.marks.push_back({Shape::kArea, {}, {0x555555, 0.2}, "95% interval of the mean"});
  return {.panels = {panel}, .panel_width = 560};
}

}  // namespace

Figure roc_figure(const Comparison& comparison) {
  return models_ranking(comparison, true);
}

Figure precision_recall_figure(const Comparison& comparison) {
  return models_ranking(comparison, false);
}

Figure sizes_figure(const Comparison& comparison) {
  return comparison.by_size.empty() ? Figure()
                                    : series_figure(series_of(comparison), "Learning curves");
}

Figure sweep_figure(const Comparison& comparison) {
  if (comparison.by_value.empty()) return {};
  return series_figure(series_of(comparison), "A sweep of " + comparison.sweep.option);
}

Figure repeats_figure(const Comparison& comparison) {
  if (comparison.repeats < 2) return {};
  constexpr size_t kLettersInLine = 18;
  const Metric metric = comparison.metric;
  const std::vector<Style> styles = model_styles(comparison);
  const auto count = static_cast<double>(styles.size());
  Panel panel{.title = "Over " + repeats_phrase(comparison),
              .x = {.label = axis_label(metric)},
              .y = {.range = Range{0.5 - count, 0.5}}};
  size_t lines = 2;  // for the longest name
  for (const ModelStudy& model : comparison.models) {
    const double y = -static_cast<double>(panel.y.ticks.size());
    panel.y.ticks.emplace_back(y, model.spec.name);
    lines = std::clamp<size_t>(model.spec.name.size() / kLettersInLine + 2, lines, 7);
    if (model.measured.empty()) continue;
    const at::Tensor values = at::tensor(model.measured.at(metric), at::kDouble);
    const auto quantile = [&](double q) {
      return drawn(metric, values.quantile(q).item<double>());
    };
    const Style box{styles[panel.y.ticks.size() - 1].color, 0.55};
    panel.marks.push_back(
        {Shape::kLine, {{quantile(0.05), y}, {quantile(0.95), y}}, {kInk, 1, 0.6}, "5% to 95%"});
    panel.marks.push_back(
        {Shape::kBoxes, {{quantile(0.25), y - 0.25}, {quantile(0.75), y + 0.25}}, box, ""});
    panel.marks.push_back(
        {Shape::kDiamonds, {{drawn(metric, model.score.mean()), y}}, {kInk}, "mean"});
  }
  panel.marks.push_back({Shape::kBoxes, {}, {kInk, 0.35}, "the middle half"});
  return {.panels = {panel},
          .panel_height = std::max(300.0, 80 + 13 * count * static_cast<double>(lines))};
}

}  // namespace report

Figure ranking_figure(const Answers& answers, const at::Tensor& y, const Pipeline& pipeline) {
  if (pipeline.classes().size() != 2 || !report::has_both_classes(y))
    throw Error("ROC and precision-recall curves need a model of two classes, and rows of both.");
  Figure figure{.panel_height = 360};
  for (const bool roc : {true, false}) {
    Panel& panel = figure.panels.emplace_back(
        report::ranking_panel(roc, y, pipeline.classes()[1], counted(y.numel(), "row")));
    report::add_ranking(panel, roc, answers, y, model_style(pipeline.spec.name),
                        pipeline.spec.name);
  }
  return figure;
}

}  // namespace perceptron
