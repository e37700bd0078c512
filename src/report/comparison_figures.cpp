#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/matrix.h"
#include "report/drawing.h"
#include "report/words.h"

namespace perceptron {
namespace report {
namespace {

constexpr uint32_t kInk = 0x111111;

bool shows_band(const Comparison& comparison) {
  return has_lines(comparison) && comparison.first.best.separable == Separable::kYes;
}

void add_band(Panel& panel, const Solution& best) {
  const at::Tensor line = line_of(best.weight, best.bias);
  const at::Tensor one = at::tensor({0.0, 0.0, 1.0}, at::kDouble);
  std::vector<Point> corners = line_across(panel, line + one);
  const std::vector<Point> other_side = line_across(panel, line - one);
  corners.insert(corners.end(), other_side.rbegin(), other_side.rend());
  panel.marks.insert(panel.marks.begin(),
                     {Shape::kArea, corners, {kInk, 0.12}, "maximum margin's band"});
}

Panel boundaries_panel(const Comparison& comparison, bool training) {
  const FirstSplit& first = comparison.first;
  const at::Tensor& x = training ? first.train_x : first.test_x;
  Panel panel = first_plane(comparison, counted(x.size(0), training ? "training row" : "test row"));
  add_points(panel, x, training ? first.train_y : first.test_y, first.encoder.schema.classes);
  const std::vector<Style> styles = model_styles(comparison);
  for (size_t m = 0; m < styles.size(); ++m) {
    const ModelStudy& model = comparison.models[m];
    if (model.first) add_boundary(panel, *model.first->model, styles[m], model.spec.name);
  }
  if (!shows_band(comparison)) return panel;
  add_band(panel, first.best.solution);
  if (training) {
    const at::Tensor& support = first.best.support_rows;
    const at::Tensor shown = support.index_select(0, even_sample(support.numel(), 200));
    panel.marks.push_back(
        {Shape::kRings, to_points(detail::select_rows(x, shown)), {kInk}, "support rows"});
  }
  return panel;
}

/// The outline of a histogram of `values` over `range`, in percent of them.
std::vector<Point> histogram(const at::Tensor& values, Range range) {
  constexpr int kBins = 30;
  if (values.numel() == 0) return {};
  const at::Tensor percents =
      values.clamp(range.low, range.high).histc(kBins, range.low, range.high) * 100 /
      values.numel();
  const double width = (range.high - range.low) / kBins;
  std::vector<Point> outline{{range.low, 0}};
  for (int bin = 0; bin < kBins; ++bin) {
    outline.push_back({range.low + bin * width, percents[bin].item<double>()});
    outline.push_back({range.low + (bin + 1) * width, outline.back().y});
  }
  outline.push_back({range.high, 0});
  return outline;
}

Panel distances_panel(const FirstSplit& first, const ModelResult& result) {
  const Schema& schema = first.encoder.schema;
  const bool binary = schema.outputs() == 1;
  const auto distances = [&](const at::Tensor& x, const at::Tensor& y) {
    const at::Tensor shown = even_sample(x.size(0), 20'000);
    at::Tensor scores = scores_at(*result.model, detail::select_rows(x, shown));
    if (result.linear() != nullptr) scores /= result.linear()->weight.norm(2, {1}).clamp_min(1e-30);
    const at::Tensor labels = y.index_select(0, shown).unsqueeze(1);
    const at::Tensor positive = binary ? labels == 1 : labels == at::arange(schema.outputs());
    return std::array{scores.masked_select(~positive), scores.masked_select(positive)};
  };
  const auto train = distances(first.train_x, first.train_y);
  const auto test = distances(first.test_x, first.test_y);

  // Zero falls between two bins, and the few rows beyond the range join the outermost ones.
  const at::Tensor all = at::cat({train[0], train[1]});
  const double reach = std::max(1e-12, 1.15 * all.abs().quantile(0.98).item<double>());
  Panel panel{
      .title = fmt::format("{}: {} on test rows", result.spec.name, percent(result.test_accuracy)),
      .x = {.label = result.linear() != nullptr ? "signed distance to the hyperplane" : "score",
            .range = Range{-reach, reach}},
      .y = {.label = "% of the class"}};
  double tallest = 1;
  for (int side = 0; side < 2; ++side) {
    const std::string name = binary      ? "class " + schema.classes[side]
                             : side == 1 ? "own class"
                                         : "the other classes";
    panel.marks.push_back({Shape::kArea,
                           histogram(train[side], {-reach, reach}),
                           {class_color(side), 0.35},
                           name + ", training"});
    panel.marks.push_back({Shape::kLine,
                           histogram(test[side], {-reach, reach}),
                           {class_color(side), 1, 0.7},
                           name + ", test"});
  }
  for (const Marks& marks : panel.marks) {
    for (const Point& point : marks.points) tallest = std::max(tallest, point.y);
  }
  panel.y.range = {0, 1.05 * tallest};
  panel.marks.push_back({Shape::kLine, {{0, 0}, {0, 200}}, {kInk, 1, 0.7}, "boundary"});
  return panel;
}

}  // namespace

bool has_lines(const Comparison& comparison) {
  return comparison.first.train_x.size(1) == 2 && comparison.first.encoder.schema.outputs() == 1;
}

Panel first_plane(const Comparison& comparison, std::string title) {
  const FirstSplit& first = comparison.first;
  Panel panel =
      plane(at::cat({first.train_x.to_dense(), first.test_x.to_dense()}), std::move(title));
  constexpr std::array kUnits{" (standardized)", " (scaled)", ""};
  const char* const unit = kUnits.at(static_cast<size_t>(first.encoder.scaling));
  panel.x.label = first.encoder.feature_name(0) + unit;
  panel.y.label = first.encoder.feature_name(1) + unit;
  return panel;
}

Figure mistakes_figure(const Comparison& comparison) {
  Panel panel{.title = "Mistakes by epoch", .x = {.label = "epoch"}, .y = {.label = "mistakes"}};
  int64_t epochs = 0;
  int64_t most = 1;
  std::vector<const History*> drawn;
  const std::vector<Style> styles = model_styles(comparison);
  for (size_t m = 0; m < styles.size(); ++m) {
    const ModelStudy& model = comparison.models[m];
    if (!model.first || model.spec.training != Training::kMistakes ||
        model.first->history.epochs() == 0)
      continue;
    const History& history = model.first->history;
    const auto twin = std::ranges::find(drawn, history.mistakes, &History::mistakes);
    if (twin != drawn.end()) {  // The variants of the perceptron make the same mistakes.
      panel.marks[twin - drawn.begin()].label += fmt::format(", {}", model.spec.name);
      continue;
    }
    drawn.push_back(&history);
    Marks curve{Shape::kLine, {}, styles[m], model.spec.name};
    const int64_t last = history.epochs() - 1;
    for (int64_t i = 0, points = std::min<int64_t>(last, 500); i <= points; ++i) {
      const int64_t epoch = i * last / std::max<int64_t>(points, 1);
      curve.points.push_back(
          {static_cast<double>(epoch + 1), static_cast<double>(history.mistakes[epoch])});
      most = std::max(most, history.mistakes[epoch]);
    }
    epochs = std::max(epochs, history.epochs());
    panel.marks.push_back(std::move(curve));
  }
  if (drawn.empty()) return {};
  panel.y.range = {-0.03 * static_cast<double>(most), 1.05 * static_cast<double>(most)};
  for (int64_t i = 1; epochs <= 8 && i <= epochs; ++i)
    panel.x.ticks.emplace_back(i, std::to_string(i));
  for (int64_t i = 0; most <= 6 && i <= most; ++i) panel.y.ticks.emplace_back(i, std::to_string(i));
  return {.panels = {panel}, .panel_height = 300};
}

Figure test_error_figure(const Comparison& comparison) {
  if (comparison.repeats < 2) return {};
  const std::vector<Style> styles = model_styles(comparison);
  Panel panel{.title = fmt::format("Test error over {}", repeats_phrase(comparison)),
              .x = {.label = "test error, %"},
              .y = {.range = Range{0.5 - static_cast<double>(comparison.models.size()), 0.5}}};
  for (const ModelStudy& model : comparison.models) {
    const double y = -static_cast<double>(panel.y.ticks.size());
    panel.y.ticks.emplace_back(y, model.spec.name);
    if (model.test_accuracies.empty()) continue;
    const at::Tensor errors = 100 * (1 - at::tensor(model.test_accuracies, at::kDouble));
    const auto quantile = [&](double q) { return errors.quantile(q).item<double>(); };
    const Style box{styles[panel.y.ticks.size() - 1].color, 0.55};
    panel.marks.push_back(
        {Shape::kLine, {{quantile(0.05), y}, {quantile(0.95), y}}, {kInk, 1, 0.6}, "5% to 95%"});
    panel.marks.push_back(
        {Shape::kBoxes, {{quantile(0.25), y - 0.25}, {quantile(0.75), y + 0.25}}, box, ""});
    panel.marks.push_back({Shape::kDiamonds, {{errors.mean().item<double>(), y}}, {kInk}, "mean"});
  }
  panel.marks.push_back({Shape::kBoxes, {}, {kInk, 0.35}, "the middle half"});
  return {.panels = {panel}, .panel_height = 300};
}

Figure fan_figure(const Comparison& comparison) {
  if (!comparison.replay) return {};
  const FirstSplit& first = comparison.first;
  const at::Tensor& lines = comparison.replay->final_weights;
  Panel panel = first_plane(comparison, fmt::format("The same rows in {} orders", lines.size(0)));
  add_points(panel, first.train_x, first.train_y, first.encoder.schema.classes);
  for (const at::Tensor& line : lines.unbind()) {
    add_line(panel, line, {model_style("perceptron").color, 0.4, 0.6}, "where the perceptron ends");
  }
  if (shows_band(comparison)) {
    add_line(panel, line_of(first.best.solution.weight, first.best.solution.bias), {kInk, 1, 1.2},
             "maximum margin");
  }
  return {.panels = {panel}};
}

Figure first_split_figure(const Comparison& comparison) {
  if (comparison.first.train_x.size(1) == 2) {
    return {.title = "Each model's boundary",
            .panels = {report::boundaries_panel(comparison, true),
                       report::boundaries_panel(comparison, false)}};
  }
  Figure figure{.title = "How far the rows lie from each model's boundary", .panel_height = 260};
  for (const ModelStudy& model : comparison.models) {
    if (model.first)
      figure.panels.push_back(report::distances_panel(comparison.first, *model.first));
  }
  if (figure.panels.size() > 4) figure.columns = 3;
  if (figure.panels.size() == 1) figure.panel_width = 520;
  return figure;
}

}  // namespace report

Figure comparison_figure(const Comparison& comparison) {
  Figure figure = report::first_split_figure(comparison);
  const Figure curves = report::curves_figure(comparison);
  if (curves.panels.empty()) return figure;
  figure.title += ", and the networks by epoch";
  figure.panels.insert(figure.panels.end(), curves.panels.begin(), curves.panels.end());
  figure.columns = figure.panels.size() > 4 ? 3 : 2;
  figure.panel_width = curves.panel_width;
  return figure;
}

}  // namespace perceptron
