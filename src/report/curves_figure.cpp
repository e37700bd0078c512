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

struct Diagnostic {
  const char *name, *title, *axis;
  double unit;
  const char* meaning;
};

constexpr std::array<Diagnostic, 5> kDiagnostics{
    {{"train_error", "Training error", "% of rows", 100,
      "The share of the training rows that the network got wrong when their batch came."},
     {"validation_error", "Test error", "% of rows", 100,
      "The share of the test rows that it gets wrong after the epoch. If this rises while the "
      "training error falls, the network is overfitting."},
     {"dead", "Dead units", "% of units", 100,
      "The share of a layer's units whose score has the same sign for every row. A dead sign unit "
      "tells the next layer nothing."},
     {"flipping", "Signs that flipped", "% of signs", 100,
      "The share of a layer's scores that changed their sign during the epoch. It shows how much "
      "the layer still learns."},
     {"angle", "Angle to the backward rule", "degrees", 1,
      "The angle between the error that a rule gives a layer and the error that backpropagation "
      "would give. Below 90 degrees, the rule lowers the loss."}}};

/// A model's one curve of that name, or else one for each hidden layer.
std::vector<const Band*> bands_of(const ModelStudy& model, const std::string& name) {
  if (model.curves.contains(name)) return {&model.curves.at(name)};
  std::vector<const Band*> bands;
  for (auto found = model.curves.end();
       (found = model.curves.find(fmt::format("layer{}.{}", bands.size(), name))) !=
       model.curves.end();)
    bands.push_back(&found->second);
  return bands;
}

/// A dash and a color always mean a model, so a layer is shown by its line's width.
double width_of_layer(size_t layer, size_t layers) {
  return layers < 2 ? 1 : 0.4 + 1.2 * static_cast<double>(layer) / static_cast<double>(layers - 1);
}

/// From zero, or logarithmic where the first epochs would flatten the rest of an error curve.
void set_axes(Panel& panel, bool is_error) {
  constexpr double kFlatteningRatio = 3;
  Point most{1, 0};
  double least = INFINITY;
  double late = 0;
  for (const Marks& marks : panel.marks) {
    if (marks.shape == Shape::kLine && !marks.points.empty())
      late = std::max(late, marks.points[marks.points.size() / 2].y);
    for (const Point& point : marks.points) {
      most = {std::max(most.x, point.x), std::max(most.y, point.y)};
      if (point.y > 0) least = std::min(least, point.y);
    }
  }
  for (int i = 1; most.x <= 8 && i <= most.x; ++i) panel.x.ticks.emplace_back(i, std::to_string(i));
  panel.y.logarithmic = is_error && most.y > kFlatteningRatio * late;
  if (!panel.y.logarithmic) {
    panel.y.range = {-0.03 * std::max(1.0, most.y), 1.05 * std::max(1.0, most.y)};
    return;
  }
  // Such an axis has no zero, so an error of zero lies on its lower edge.
  const double floor = 0.8 * std::max(least, most.y / 1000);
  panel.y.range = {floor, 1.2 * most.y};
  for (Marks& marks : panel.marks) {
    for (Point& point : marks.points) point.y = std::max(point.y, floor);
  }
}

Panel diagnostic_panel(const Comparison& comparison, const Diagnostic& diagnostic) {
  Panel panel{.title = diagnostic.title, .x = {.label = "epoch"}, .y = {.label = diagnostic.axis}};
  size_t layers = 0;
  for (const ModelStudy& model : comparison.models)
    layers = std::max(layers, bands_of(model, diagnostic.name).size());
  const bool banded = layers == 1 && comparison.repeats > 1;
  const auto points = [&](const std::vector<double>& values) {
    return curve_points(values, diagnostic.unit);
  };
  for (size_t m = 0; m < comparison.models.size(); ++m) {
    const std::vector<const Band*> bands = bands_of(comparison.models[m], diagnostic.name);
    for (size_t l = 0; l < bands.size(); ++l) {
      if (points(bands[l]->mean).empty()) continue;
      add_model_line(panel, points(bands[l]->mean), comparison, m, width_of_layer(l, layers));
      if (banded)
        add_band(panel, points(bands[l]->low), points(bands[l]->high),
                 model_styles(comparison)[m].color);
    }
  }
  if (panel.marks.empty()) return panel;
  set_axes(panel, std::string_view(diagnostic.name).ends_with("error"));
  for (size_t l = 0; l < layers && layers > 1; ++l) {
    panel.marks.push_back({Shape::kLine,
                           {},
                           {.color = 0x555555, .size = width_of_layer(l, layers)},
                           fmt::format("layer {}", l)});
  }
  if (banded)
    panel.marks.push_back({Shape::kArea, {}, {0x555555, 0.2}, "10% to 90% of the repeats"});
  return panel;
}

}  // namespace

Figure curves_figure(const Comparison& comparison) {
  Figure figure{.panel_height = 280};
  for (const Diagnostic& diagnostic : kDiagnostics) {
    Panel panel = diagnostic_panel(comparison, diagnostic);
    if (!panel.marks.empty()) figure.panels.push_back(std::move(panel));
  }
  return figure;
}

std::vector<std::pair<std::string, std::string>> diagnostics_glossary(
    const Comparison& comparison) {
  std::vector<std::pair<std::string, std::string>> glossary;
  for (const Diagnostic& diagnostic : kDiagnostics) {
    if (!diagnostic_panel(comparison, diagnostic).marks.empty())
      glossary.emplace_back(diagnostic.title, diagnostic.meaning);
  }
  return glossary;
}

}  // namespace perceptron::report
