#include <fmt/format.h>

#include <cmath>

#include "report/drawing.h"

namespace perceptron::report {
namespace {

/// A longer curve is drawn as the means of this many runs of epochs.
constexpr size_t kMostCurvePoints = 100;

std::vector<Point> curve_points(const std::vector<double>& values, double unit) {
  std::vector<Point> points;
  const size_t run = (values.size() - 1) / kMostCurvePoints + 1;
  for (size_t first = 0; first < values.size(); first += run) {
    Point sum;
    double count = 0;
    for (size_t i = first; i < std::min(values.size(), first + run); ++i) {
      if (std::isnan(values[i])) continue;
      sum = {sum.x + static_cast<double>(i + 1), sum.y + unit * values[i]};
      ++count;
    }
    if (count > 0) points.push_back({sum.x / count, sum.y / count});
  }
  return points;
}

void add_curve(Panel& panel, const Band& band, double unit, Style style, const std::string& label) {
  const std::vector<Point> mean = curve_points(band.mean, unit);
  if (mean.empty()) return;
  std::vector<Point> outline = curve_points(band.low, unit);
  const std::vector<Point> top = curve_points(band.high, unit);
  outline.insert(outline.end(), top.rbegin(), top.rend());
  panel.marks.insert(panel.marks.begin(), {Shape::kArea, outline, {style.color, 0.15}});
  panel.marks.push_back({mean.size() == 1 ? Shape::kCircles : Shape::kLine, mean, style, label});
}

/// From zero, and with whole epochs.
void set_axes(Panel& panel) {
  Point most{1, 1};
  for (const Marks& marks : panel.marks) {
    for (const Point& point : marks.points)
      most = {std::max(most.x, point.x), std::max(most.y, point.y)};
  }
  panel.y.range = {-0.03 * most.y, 1.05 * most.y};
  for (int i = 1; most.x <= 8 && i <= most.x; ++i) panel.x.ticks.emplace_back(i, std::to_string(i));
}

}  // namespace

Figure curves_figure(const Comparison& comparison) {
  struct Measure {
    const char *name, *title, *axis;
    double unit;
  };
  constexpr std::array<Measure, 5> kMeasures{
      {{"train_error", "Training error", "% of rows", 100},
       {"validation_error", "Validation error, on the test rows", "% of rows", 100},
       {"dead", "Dead units: one sign for every row", "% of units", 100},
       {"flipping", "Signs that flipped in the epoch", "% of signs", 100},
       {"angle", "Angle to the backward rule's error", "degrees", 1}}};
  const std::vector<Style> styles = model_styles(comparison);
  Figure figure{.panel_height = 280};
  for (const Measure& measure : kMeasures) {
    Panel panel{.title = measure.title, .x = {.label = "epoch"}, .y = {.label = measure.axis}};
    int layers = 0;
    for (size_t m = 0; m < styles.size(); ++m) {
      const ModelStudy& model = comparison.models[m];
      if (model.curves.contains(measure.name))
        add_curve(panel, model.curves.at(measure.name), measure.unit, styles[m], model.spec.name);
      for (int l = 0;; ++l) {  // A model keeps its color, and each layer has a dash.
        const auto found = model.curves.find(fmt::format("layer{}.{}", l, measure.name));
        if (found == model.curves.end()) break;
        add_curve(panel, found->second, measure.unit,
                  {.color = styles[m].color, .size = 0.7, .dash = l}, "");
        layers = std::max(layers, l + 1);
      }
    }
    if (panel.marks.empty()) continue;
    set_axes(panel);
    for (size_t m = 0; m < styles.size() && layers > 0; ++m) {
      const ModelStudy& model = comparison.models[m];
      if (model.curves.contains("layer0.dead"))
        panel.marks.push_back({Shape::kLine, {}, styles[m], model.spec.name});
    }
    for (int l = 0; l < layers && layers > 1; ++l) {
      panel.marks.push_back({Shape::kLine,
                             {},
                             {.color = 0x555555, .size = 0.7, .dash = l},
                             fmt::format("layer {}", l)});
    }
    if (comparison.repeats > 1)
      panel.marks.push_back({Shape::kArea, {}, {0x555555, 0.2}, "10% to 90% of the repeats"});
    figure.panels.push_back(std::move(panel));
  }
  return figure;
}

}  // namespace perceptron::report
