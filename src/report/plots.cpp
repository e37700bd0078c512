#include "perceptron/plots.h"

#include <torch/nn/module.h>

#include <array>

#include "nn/state.h"
#include "report/drawing.h"

namespace perceptron {
namespace report {
namespace {

constexpr int64_t kGridCells = 160;
constexpr int64_t kMostPoints = 1500;

// No green and no blue, which the classes have. No two have one dash, so they differ in grey too.
constexpr std::array<Style, 12> kStyles{{{.color = 0xD62728},
                                         {.color = 0xF28E00, .dash = 1},
                                         {.color = 0x8C564B, .dash = 7},
                                         {.color = 0x8E44AD, .dash = 2},
                                         {.color = 0x7F7F7F, .dash = 8},
                                         {.color = 0xC051C9, .dash = 9},
                                         {.color = 0x00A0A8, .dash = 3},
                                         {.color = 0x111111, .dash = 5},
                                         {.color = 0xE0409A, .dash = 4},
                                         {.color = 0x7A6A00, .dash = 11},
                                         {.color = 0x44506B, .dash = 6},
                                         {.color = 0xB5452F, .dash = 10}}};

/// The place of the model's family in the catalogue, or the one after its end.
size_t style_index(std::string_view name) {
  return std::ranges::find(catalogue(), name.substr(0, name.find(':')), &ModelSpec::name) -
         catalogue().begin();
}

/// The point at a fractional row and column of the grid over the panel.
Point grid_point(const Panel& panel, double row, double column) {
  const auto [x, y] = ranges(panel);
  return {x.low + (x.high - x.low) * column / kGridCells,
          y.low + (y.high - y.low) * row / kGridCells};
}

/// The model's scores at the grid's corners, [row, column, outputs].
at::Tensor grid_scores(const Panel& panel, const Classifier& model) {
  const auto [x, y] = ranges(panel);
  const std::vector<at::Tensor> grid =
      at::meshgrid({at::linspace(x.low, x.high, kGridCells + 1, at::kDouble),
                    at::linspace(y.low, y.high, kGridCells + 1, at::kDouble)},
                   "xy");
  return scores_at(model, at::stack(grid, -1).view({-1, 2}))
      .reshape({kGridCells + 1, kGridCells + 1, -1});
}

/// Marching squares: in each cell, joins the places on its edges where `field` crosses zero.
void trace_zero(const Panel& panel, const at::Tensor& field, std::vector<Point>& segments) {
  const auto at = field.accessor<double, 2>();
  constexpr std::array<std::array<int, 2>, 5> kCorners{{{0, 0}, {0, 1}, {1, 1}, {1, 0}, {0, 0}}};
  for (int i = 0; i < kGridCells; ++i) {
    for (int j = 0; j < kGridCells; ++j) {
      for (size_t edge = 0; edge < 4; ++edge) {
        const auto [i0, j0] = kCorners[edge];
        const auto [i1, j1] = kCorners[edge + 1];
        const double from = at[i + i0][j + j0];
        const double to = at[i + i1][j + j1];
        if ((from >= 0) == (to >= 0)) continue;
        const double t = from / (from - to);
        segments.push_back(grid_point(panel, i + i0 + t * (i1 - i0), j + j0 + t * (j1 - j0)));
      }
    }
  }
}

}  // namespace

std::pair<Range, Range> ranges(const Panel& panel) {
  return {panel.x.range.value_or(Range()), panel.y.range.value_or(Range())};
}

uint32_t class_color(int64_t k) {
  constexpr std::array<uint32_t, 10> kColors{0x2E9E44, 0x1F5FD0, 0xE69F00, 0xCC79A7, 0x56B4E9,
                                             0x8C564B, 0x7F7F7F, 0xBCBD22, 0x6A3D9A, 0xD55E00};
  return kColors.at(k % kColors.size());
}

at::Tensor scores_at(const Classifier& model, const at::Tensor& rows) {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::get_default_dtype_as_scalartype();
  if (const auto* const module = dynamic_cast<const torch::nn::Module*>(&model)) {
    for (const auto& [name, tensor] : detail::state_of(*module)) {
      if (tensor.is_floating_point())
        std::tie(device, dtype) = std::pair(tensor.device(), tensor.scalar_type());
    }
  }
  return model.checked_scores(rows.to(device, dtype)).to(at::kCPU, at::kDouble);
}

std::vector<Point> to_points(const at::Tensor& x) {
  const at::Tensor values = x.to_dense().to(at::kCPU, at::kDouble);
  const auto at = values.accessor<double, 2>();
  std::vector<Point> points(at.size(0));
  for (int64_t i = 0; i < at.size(0); ++i) points[i] = {at[i][0], at[i][1]};
  return points;
}

std::vector<Point> line_across(const Panel& panel, const at::Tensor& line) {
  const auto [x, y] = ranges(panel);
  const auto [a, b, c] =
      std::array{line[0].item<double>(), line[1].item<double>(), line[2].item<double>()};
  if (a == 0 && b == 0) return {};
  if (std::abs(b) * (y.high - y.low) >= std::abs(a) * (x.high - x.low)) {
    return {{x.low, -(c + a * x.low) / b}, {x.high, -(c + a * x.high) / b}};
  }
  return {{-(c + b * y.low) / a, y.low}, {-(c + b * y.high) / a, y.high}};
}

at::Tensor line_of(const at::Tensor& weight, const at::Tensor& bias) {
  return at::cat({weight[0], bias});
}

std::vector<Style> model_styles(const Comparison& comparison) {
  std::vector<Style> styles(comparison.models.size());
  std::array<size_t, kStyles.size()> uses{};
  for (const bool built_in : {true, false}) {  // A plain name keeps its own style.
    for (size_t m = 0; m < styles.size(); ++m) {
      const std::string& name = comparison.models[m].spec.name;
      if (built_in != (std::ranges::count(catalogue(), name, &ModelSpec::name) > 0)) continue;
      size_t index = style_index(name) % kStyles.size();
      // The others take the clearest styles that are free, which are those of the default models.
      if (!built_in || uses[index] > 0)
        index = std::ranges::min(
            std::array<size_t, kStyles.size()>{0, 1, 6, 3, 7, 8, 10, 2, 9, 4, 5, 11}, {},
            [&](size_t i) { return uses[i]; });
      styles[m] = kStyles[index];
      styles[m].dash += static_cast<int>(uses[index]++);
    }
  }
  return styles;
}

void add_model_line(Panel& panel, const std::vector<Point>& points, const Comparison& comparison,
                    size_t m, double width) {
  constexpr size_t kMostMarkers = 12;
  constexpr size_t kShapes = 4;
  Style style = model_styles(comparison)[m];
  style.size = width;
  const std::string& name = comparison.models[m].spec.name;
  panel.marks.push_back({Shape::kLine, points, style, name});
  Marks markers{static_cast<Shape>(m % kShapes), {}, {.color = style.color, .size = 0.9}, name};
  // On a long line, each model's markers start at another point, so that they do not hide each
  // other.
  const size_t every = (points.size() + kMostMarkers - 1) / kMostMarkers;
  for (size_t i = every > 0 ? m % every : 0; i < points.size(); i += every)
    markers.points.push_back(points[i]);
  panel.marks.push_back(std::move(markers));
}

void add_band(Panel& panel, std::vector<Point> low, const std::vector<Point>& high,
              uint32_t color) {
  low.insert(low.end(), high.rbegin(), high.rend());
  panel.marks.insert(panel.marks.begin(), {Shape::kArea, low, {color, 0.15}});
}

}  // namespace report

Panel plane(const at::Tensor& x, std::string title) {
  TORCH_CHECK_VALUE(x.dim() == 2 && x.size(1) == 2, "A plane shows [rows, 2], but got ", x.sizes(),
                    ".");
  const auto axis = [dense = x.to_dense()](int64_t j) {
    const auto low = dense.select(1, j).min().item<double>();
    const auto high = dense.select(1, j).max().item<double>();
    const double air = high > low ? 0.08 * (high - low) : 1;
    return Axis{.label = "feature " + std::to_string(j + 1), .range = Range{low - air, high + air}};
  };
  return {.title = std::move(title), .x = axis(0), .y = axis(1)};
}

void add_points(Panel& panel, const at::Tensor& x, const at::Tensor& y,
                const std::vector<std::string>& classes) {
  const at::Tensor shown = report::even_sample(x.size(0), report::kMostPoints);
  const at::Tensor points = x.to_dense().cpu().index_select(0, shown);
  const at::Tensor labels = y.cpu().index_select(0, shown).to(at::kLong).clamp_min(0);
  for (int64_t k = 0; k < std::ssize(classes); ++k) {
    panel.marks.push_back({.shape = static_cast<Shape>(k % 4),
                           .points = report::to_points(points.index({labels == k})),
                           .style = {report::class_color(k), 0.8, shown.numel() > 300 ? 0.6 : 1},
                           .label = k < 20 ? "class " + classes[k] : ""});
  }
}

void add_line(Panel& panel, const at::Tensor& line, Style style, std::string label) {
  std::vector<Point> ends = report::line_across(panel, line);
  if (ends.empty() && !label.empty()) label += ": no line, since its weights are zero";
  panel.marks.push_back({Shape::kLine, std::move(ends), style, std::move(label)});
}

void add_boundary(Panel& panel, const Classifier& model, Style style, std::string label) {
  const auto* const linear = dynamic_cast<const LinearClassifier*>(&model);
  if (linear != nullptr && linear->weight.size(0) == 1) {
    add_line(panel, report::line_of(linear->weight, linear->bias), style, std::move(label));
    return;
  }
  const at::Tensor scores = report::grid_scores(panel, model);
  style.dash = 0;  // Each segment is shorter than a dash.
  Marks boundary{Shape::kSegments, {}, style, std::move(label)};
  for (int64_t k = 0; k < std::max<int64_t>(1, scores.size(2) - 1); ++k) {
    at::Tensor lead = scores.select(2, k);
    if (scores.size(2) > 1) lead = lead - scores.index_fill(2, at::tensor(k), -INFINITY).amax(2);
    report::trace_zero(panel, lead, boundary.points);
  }
  panel.marks.push_back(std::move(boundary));
}

void add_regions(Panel& panel, const Classifier& model) {
  const at::Tensor classes = classes_from_scores(report::grid_scores(panel, model));
  const auto at = classes.accessor<int64_t, 2>();
  std::vector<Marks> regions(classes.max().item<int64_t>() + 1, {.shape = Shape::kBoxes});
  for (int i = 0; i < at.size(0); ++i) {
    for (int start = 0, j = 1; j <= at.size(1); ++j) {  // one box for each run of a class
      if (j < at.size(1) && at[i][j] == at[i][start]) continue;
      Marks& region = regions[at[i][start]];
      region.style = {report::class_color(at[i][start]), 0.13};
      region.points.push_back(report::grid_point(panel, i - 0.5, std::exchange(start, j) - 0.5));
      region.points.push_back(report::grid_point(panel, i + 0.5, j - 0.5));
    }
  }
  panel.marks.insert(panel.marks.begin(), regions.begin(), regions.end());
}

Style model_style(std::string_view name) {
  return report::kStyles.at(report::style_index(name) % report::kStyles.size());
}

}  // namespace perceptron
