#include <ATen/ATen.h>

#include <nlohmann/json.hpp>

#include "plot/scale.h"
#include "report/drawing.h"
#include "report/page.h"

namespace perceptron::report {
namespace {

constexpr int64_t kMostPlayerPoints = 600;
/// Both axes get one scale, so that right angles look right, unless their ranges differ more.
constexpr double kMostStretch = 4;

nlohmann::json axis_json(Axis axis, Range other) {
  const Range own = axis.range.value_or(Range());
  const double width = own.high - own.low;
  if (const double more = other.high - other.low - width;
      more > 0 && more < (kMostStretch - 1) * width)
    axis.range = {own.low - more / 2, own.high + more / 2};
  const Range range = axis.range.value_or(own);
  return {{"label", axis.label},
          {"low", range.low},
          {"high", range.high},
          {"ticks", plot::Scale(axis, {}, &Point::x).ticks()}};
}

nlohmann::json weights_list(const at::Tensor& line) {
  return {line[0].item<double>(), line[1].item<double>(), line[2].item<double>()};
}

}  // namespace

std::string replay_json(const Comparison& comparison) {
  const FirstSplit& first = comparison.first;
  const auto rows_json = [&](const at::Tensor& rows) {
    nlohmann::json list = nlohmann::json::array();
    const std::vector<Point> points = to_points(detail::select_rows(first.train_x, rows));
    for (int64_t i = 0; i < rows.numel(); ++i) {
      const auto row = rows[i].item<int64_t>();
      list.push_back(
          {{"x", {points[i].x, points[i].y}}, {"side", first.train_y[row].item<int64_t>()}});
      if (first.train_lines.defined()) list.back()["line"] = first.train_lines[row].item<int64_t>();
    }
    return list;
  };

  const Replay& replay = *comparison.replay;
  nlohmann::json steps = rows_json(replay.rows);
  int64_t epoch = 0;
  for (int64_t i = 0, before_next = 0; i < replay.rows.numel(); ++i) {
    while (i >= before_next) before_next += replay.history.mistakes[epoch++];
    steps[i].update({{"epoch", epoch},
                     {"rate", replay.rates[i].item<double>()},
                     {"weights", weights_list(replay.weights[i])}});
  }
  const Panel panel = first_plane(comparison, "");
  const Solution& best = first.best.solution;
  return nlohmann::json{
      {"axes", {axis_json(panel.x, ranges(panel).second), axis_json(panel.y, ranges(panel).first)}},
      {"points", rows_json(even_sample(first.train_y.numel(), kMostPlayerPoints))},
      {"start", weights_list(replay.start)},
      {"steps", steps},
      {"biasShare", replay.options.bias_share()},
      {"requiredMargin", replay.options.required_margin()},
      {"updates", replay.history.updates()},
      {"converged", replay.history.converged()},
      {"best",
       best.weight.defined() ? weights_list(line_of(best.weight, best.bias)) : nlohmann::json()},
      {"classes", first.encoder.schema.classes}}
      .dump();
}

}  // namespace perceptron::report
