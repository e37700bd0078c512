#include <ATen/ATen.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <nlohmann/json.hpp>

#include "perceptron/report.h"
#include "plot/markup.h"
#include "report/drawing.h"
#include "report/words.h"

namespace perceptron {
namespace report {
namespace {

using plot::escape_markup;

constexpr std::string_view kPageStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kPlayerMarkup =
#include "player.html.inc"
    ;

std::string table_html(const Table& table) {
  std::string html = fmt::format(
      R"(<h2>{0}</h2><div class="scroll" tabindex="0" role="region" aria-label="{0}"><table>)",
      escape_markup(table.caption));
  for (size_t i = 0; i < table.rows.size(); ++i) {
    html += "<tr>";
    for (size_t j = 0; j < table.rows[i].size(); ++j) {
      html += fmt::format("<{0}>{1}</{0}>", i == 0 || j == 0 ? "th" : "td",
                          escape_markup(table.rows[i][j]));
    }
    html += "</tr>\n";
  }
  return html +
         fmt::format("</table></div><p class=\"note\">{}</p>\n", escape_markup(table.footnote));
}

/// Each panel is an image of its own, so that on a phone they stack instead of shrinking. As an
/// image, an SVG also keeps its ids apart from the others'.
std::string images_html(const Figure& figure) {
  std::string html;
  for (const Panel& panel : figure.panels) {
    const std::string svg =
        render({.panels = {panel}, .panel_height = figure.panel_height}, ImageFormat::kSvg);
    std::string encoded(simdutf::base64_length_from_binary(svg.size()), '\0');
    simdutf::binary_to_base64(svg.data(), svg.size(), encoded.data());
    html += fmt::format("<img alt=\"{}\" src=\"data:image/svg+xml;base64,{}\">\n",
                        escape_markup(panel.title), encoded);
  }
  return html;
}

std::string section(std::string_view heading, const std::string& images) {
  return images.empty()
             ? ""
             : fmt::format("<h2>{}</h2><div class=\"figures\">{}</div>\n", heading, images);
}

/// The player's data, in a unit square whose y runs downward.
std::string replay_json(const Comparison& comparison) {
  const FirstSplit& first = comparison.first;
  const Panel panel = first_plane(comparison, "");
  const auto place = [&, window = ranges(panel)](Point point) {
    const auto fraction = [](double value, Range range) {
      return std::round(1e4 *
                        std::clamp((value - range.low) / (range.high - range.low), -1e3, 1e3)) /
             1e4;
    };
    return nlohmann::json{fraction(point.x, window.first), 1 - fraction(point.y, window.second)};
  };
  const auto rows_json = [&](const at::Tensor& rows) {
    nlohmann::json list = nlohmann::json::array();
    const std::vector<Point> points = to_points(first.train_x.to_dense().index_select(0, rows));
    for (int64_t i = 0; i < rows.numel(); ++i) {
      const auto row = rows[i].item<int64_t>();
      list.push_back({{"row", row + 1},
                      {"at", place(points[i])},
                      {"side", first.train_y[row].item<int64_t>()}});
    }
    return list;
  };
  const auto line_json = [&](const at::Tensor& line) {
    nlohmann::json ends = nlohmann::json::array();
    for (const Point point : line_across(panel, line)) ends.push_back(place(point));
    return ends;
  };

  const Replay& replay = *comparison.replay;
  nlohmann::json steps = rows_json(replay.rows);
  int64_t epoch = 0;
  for (int64_t i = 0, before_next = 0; i < replay.rows.numel(); ++i) {
    while (i >= before_next) before_next += replay.history.mistakes[epoch++];
    steps[i]["epoch"] = epoch;
    steps[i]["line"] = line_json(replay.weights[i]);
  }
  const Solution& best = first.best.solution;
  const std::string text =
      nlohmann::json{{"points", rows_json(even_sample(first.train_y.numel(), 600))},
                     {"steps", steps},
                     {"updates", replay.history.updates()},
                     {"converged", replay.history.converged()},
                     {"best", best.weight.defined() ? line_json(line_of(best.weight, best.bias))
                                                    : nlohmann::json::array()},
                     {"classes", first.encoder.schema.classes}}
          .dump();
  return escape_markup(text);
}

}  // namespace
}  // namespace report

std::string to_html(const Comparison& comparison, std::string_view title) {
  using report::images_html;
  std::string body;
  for (const report::Table& table : report::comparison_tables(comparison))
    body += report::table_html(table);
  body += report::section("The models on one split",
                          images_html(report::first_split_figure(comparison)));
  body += report::section("The networks by epoch", images_html(report::curves_figure(comparison)));
  body += report::section("Training, and how the test error varies",
                          images_html(report::mistakes_figure(comparison)) +
                              images_html(report::test_error_figure(comparison)));
  if (comparison.replay) {
    body += report::section("Where the perceptron ends, and how it gets there",
                            fmt::format("{}<div id=\"player\" data-replay=\"{}\">{}</div>",
                                        images_html(report::fan_figure(comparison)),
                                        report::replay_json(comparison), report::kPlayerMarkup));
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{0}: perceptron compare</title>
<style>{1}</style>
<main>
<h1>{0}</h1>
<p class="note">{2}</p>
<p class="verdict">{3}</p>
{4}</main>
</html>
)",
                     plot::escape_markup(title), report::kPageStyle,
                     report::data_phrase(comparison.rows, comparison.first.encoder),
                     plot::escape_markup(verdict(comparison)), body);
}

}  // namespace perceptron
