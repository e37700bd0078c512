// The figures of the models on the first split.

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/matrix.h"
#include "report/drawing.h"
#include "report/words.h"

namespace perceptron::report {
namespace {

/// A trained model whose boundary is at a score of zero, whatever its threshold.
class Thresholded : public Classifier {
 public:
  explicit Thresholded(const ModelResult& result) : result_(result) {}

  at::Tensor decision_function(const at::Tensor& x) const override {
    return scores_at(*result_.model, x) - result_.decision.threshold;
  }
  History fit(const at::Tensor& /*x*/, const at::Tensor& /*y*/,
              const FitOptions& /*options*/) override {
    throw std::logic_error("A figure trains nothing.");
  }

 private:
  const ModelResult& result_;
};

/// Whether its boundary is not one line.
bool gets_regions(const ModelResult& result) {
  return result.linear() == nullptr || result.linear()->weight.size(0) > 1;
}

std::string accuracy_title(const ModelResult& result) {
  return fmt::format("{}: {} on {} rows", result.spec.name,
                     percent(result.test_accuracy.value_or(result.train_accuracy)),
                     result.test_accuracy ? "test" : "training");
}

Panel regions_panel(const Comparison& comparison, const ModelResult& result, Style style) {
  const FirstSplit& first = comparison.first;
  Panel panel = first_plane(comparison, accuracy_title(result));
  add_points(panel, first.test_x, first.test_y, first.encoder.schema.classes);
  add_regions(panel, Thresholded(result));
  add_boundary(panel, Thresholded(result), style, result.spec.name);
  return panel;
}

bool shows_band(const Comparison& comparison) {
  return has_lines(comparison) && comparison.first.best.separable == Separable::kYes;
}

void add_margin_band(Panel& panel, const Solution& best) {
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
    if (!model.first || gets_regions(*model.first)) continue;
    const LinearClassifier& linear = *model.first->linear();
    add_line(panel, line_of(linear.weight, linear.bias - model.first->decision.threshold),
             styles[m], model.spec.name);
  }
  if (!shows_band(comparison)) return panel;
  add_margin_band(panel, first.best.solution);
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
  // With two classes, each one's scores. With more, the true class's lead, as the second.
  const auto distances = [&](const at::Tensor& x, const at::Tensor& y) {
    const at::Tensor shown = even_sample(x.size(0), 20'000);
    at::Tensor scores = Thresholded(result).decision_function(detail::select_rows(x, shown));
    const at::Tensor labels = y.index_select(0, shown).unsqueeze(1);
    if (!binary) {
      const at::Tensor leads =
          scores.gather(1, labels).squeeze(1) - scores.scatter(1, labels, -INFINITY).amax(1);
      return std::array{leads.slice(0, 0, 0), leads};
    }
    if (result.linear() != nullptr) scores /= result.linear()->weight.norm().clamp_min(1e-30);
    return std::array{scores.masked_select(labels == 0), scores.masked_select(labels == 1)};
  };
  const auto train = distances(first.train_x, first.train_y);
  const auto test = distances(first.test_x, first.test_y);

  // Zero falls between two bins, and the few rows beyond the range join the outermost ones.
  const at::Tensor all = at::cat({train[0], train[1]});
  const double reach = std::max(1e-12, 1.15 * all.abs().quantile(0.98).item<double>());
  Panel panel{.title = accuracy_title(result),
              .x = {.label = !binary ? "the true class's score less the best other"
                             : result.linear() != nullptr ? "signed distance to the hyperplane"
                                                          : "score",
                    .range = Range{-reach, reach}},
              .y = {.label = binary ? "% of the class" : "% of the rows"}};
  double tallest = 1;
  for (int side = binary ? 0 : 1; side < 2; ++side) {
    const std::string name = binary ? "class " + schema.classes[side] : "all classes";
    panel.marks.push_back({Shape::kArea,
                           histogram(train[side], {-reach, reach}),
                           {class_color(side), 0.35},
                           name + ", training"});
    if (!result.test_accuracy) continue;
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
  const bool planar = comparison.first.train_x.size(1) == 2;
  Figure figure{
      .title = planar ? "Each model's boundary" : "How far the rows lie from each model's boundary",
      .panel_height = planar ? 390.0 : 260.0};
  const std::vector<Style> styles = model_styles(comparison);
  bool lines = false;
  for (size_t m = 0; m < styles.size(); ++m) {
    const std::optional<ModelResult>& result = comparison.models[m].first;
    if (!result) continue;
    if (!planar) {
      figure.panels.push_back(distances_panel(comparison.first, *result));
    } else if (gets_regions(*result)) {
      figure.panels.push_back(regions_panel(comparison, *result, styles[m]));
    } else {
      lines = true;
    }
  }
  if (lines && comparison.design != Design::kWhole)
    figure.panels.insert(figure.panels.begin(), boundaries_panel(comparison, false));
  if (lines) figure.panels.insert(figure.panels.begin(), boundaries_panel(comparison, true));
  if (figure.panels.size() > 4) figure.columns = 3;
  if (figure.panels.size() == 1 && !planar) figure.panel_width = 520;
  return figure;
}

std::string first_split_caption(const Comparison& comparison) {
  const FirstSplit& first = comparison.first;
  if (first.train_x.size(1) == 2) {
    return std::string(
               "Each mark is a row. A model's answer changes at its boundary; where that is not "
               "one "
               "line, its regions are shaded by the class that it gives.") +
           (shows_band(comparison) ? " The band is the widest that fits between the training rows "
                                     "of the two classes, and "
                                     "the ringed rows hold it in place."
                                   : "");
  }
  const std::string start = fmt::format(
      "The rows have {}, so each model's plot shows only how far from its boundary they lie. ",
      counted(first.train_x.size(1), "feature"));
  return start +
         (first.encoder.schema.outputs() > 1
              ? "A row right of zero is classified correctly, and the further right, the more "
                "surely."
              : "Rows right of zero are called " + first.encoder.schema.classes[1] +
                    ". Where the two classes overlap, the model makes mistakes.") +
         " The filled shape is the training rows, and the outline the test rows.";
}

}  // namespace perceptron::report
