#include <fmt/format.h>
#include <simdutf.h>

#include "perceptron/report.h"
#include "plot/markup.h"
#include "report/drawing.h"
#include "report/page.h"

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
constexpr std::string_view kMarginsMarkup =
#include "margins.html.inc"
    ;
constexpr std::string_view kTrustMarkup =
#include "trust.html.inc"
    ;

std::string section(std::string_view heading, std::string_view contents) {
  return fmt::format("<section><h2>{}</h2>\n{}</section>\n", escape_markup(heading), contents);
}

std::string paragraph(std::string_view text, std::string_view kind = "note") {
  return text.empty() ? "" : fmt::format("<p class=\"{}\">{}</p>\n", kind, escape_markup(text));
}

std::string definition(std::string_view term, std::string_view meaning) {
  return fmt::format("<dt>{}</dt><dd>{}</dd>\n", escape_markup(term), escape_markup(meaning));
}

/// Each cell carries its heading, because on a narrow screen a row becomes a card.
std::string table_html(const Table& table) {
  const std::vector<std::string>& headings = table.rows[0];
  std::string html = "<table><thead><tr>";
  for (const std::string& heading : headings)
    html += fmt::format("<th>{}</th>", escape_markup(heading));
  html += "</tr></thead><tbody>\n";
  for (const auto& row : std::span(table.rows).subspan(1)) {
    html += fmt::format("<tr><th>{}</th>", escape_markup(row[0]));
    for (size_t j = 1; j < row.size(); ++j) {
      html += fmt::format("<td data-heading=\"{}\"{}>{}</td>", escape_markup(headings[j]),
                          row[j] == "-" ? " class=\"none\"" : "", escape_markup(row[j]));
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table>\n" + paragraph(table.footnote);
}

std::string image_html(const Figure& figure) {
  const std::string svg = render(figure, ImageFormat::kSvg);
  std::string encoded(simdutf::base64_length_from_binary(svg.size()), '\0');
  simdutf::binary_to_base64(svg.data(), svg.size(), encoded.data());
  return fmt::format("<img alt=\"{}\" src=\"data:image/svg+xml;base64,{}\">\n",
                     escape_markup(figure.panels[0].title), encoded);
}

std::string verdict_html(const Comparison& comparison) {
  std::string html = "<div class=\"verdict\">";
  for (const std::string& text : verdict_paragraphs(comparison)) html += paragraph(text, "finding");
  return html + "</div>\n";
}

std::string glossary_html(const decltype(Table::glossary)& glossary) {
  std::string html = "<dl class=\"note\">";
  for (const auto& [term, meaning] : glossary) html += definition(term, meaning);
  return html + "</dl>";
}

std::string results_html(const Table& table) {
  return section(table.caption, table_html(table) + glossary_html(table.glossary));
}

std::string facts_html(const Table& table) {
  std::string html = "<dl>";
  for (const auto& row : table.rows) html += definition(row[0], row[1]);
  return section(table.caption, html + "</dl>\n" + paragraph(table.footnote));
}

/// Each panel is an image of its own, so that on a phone they stack instead of shrinking. As an
/// image, an SVG also keeps its ids apart from the others'.
std::string figure_html(const Comparison& comparison, FigureName name) {
  const FigureKind& kind = kind_of(name);
  const Figure figure = kind.draw(comparison);
  if (figure.panels.empty()) return "";
  std::string html = fmt::format(
      "<section class=\"{}\"><h2>{}</h2>\n{}<div class=\"figures\">",
      figure.panels.size() == 1 ? "half" : "whole", kind.heading,
      paragraph(kind.caption != nullptr ? kind.caption : first_split_caption(comparison)));
  for (const Panel& panel : figure.panels)
    html += image_html({.panels = {panel}, .panel_height = figure.panel_height});
  html += "</div>";
  if (name == FigureName::kNetworks) html += glossary_html(diagnostics_glossary(comparison));
  return html + "</section>\n";
}

}  // namespace
}  // namespace report

std::string to_html_fragment(const Comparison& comparison) {
  std::string html = report::verdict_html(comparison);
  for (const report::Table& table : report::comparison_tables(comparison))
    html +=
        fmt::format("<h4>{}</h4>{}", plot::escape_markup(table.caption), report::table_html(table));
  return html + report::image_html(comparison_figure(comparison));
}

std::string to_html(const Comparison& comparison, std::string_view title,
                    std::string_view command) {
  const Schema& schema = comparison.first.encoder.schema;
  const bool named = schema.format == Format::kTable && !schema.label.name.empty();
  std::string body =
      report::paragraph((named ? fmt::format("Predicting {}: ", schema.label.title()) : "") +
                        report::data_phrase(comparison.rows, comparison.first.encoder));
  body += report::verdict_html(comparison);
  for (const report::Table& table : report::comparison_tables(comparison))
    body += report::results_html(table);
  for (const report::Table& table : report::setup_tables(comparison, command))
    body += report::facts_html(table);
  for (size_t i = 0; i < names_of(FigureName()).size(); ++i)
    body += report::figure_html(comparison, static_cast<FigureName>(i));
  if (comparison.replay) {
    body += report::section(
        "The rule, step by step",
        fmt::format(R"(<div id="player" data-replay="{}">{}</div>)",
                    plot::escape_markup(report::replay_json(comparison)), report::kPlayerMarkup));
  }
  if (comparison.has_linear_model()) body += report::kMarginsMarkup;
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{0}: perceptron compare</title>
<style>{1}</style>
<main>
<h1>{0}</h1>
{2}{3}</main>
</html>
)",
                     plot::escape_markup(title), report::kPageStyle, body, report::kTrustMarkup);
}

}  // namespace perceptron
