#include "perceptron/figure.h"

#include <fmt/format.h>

#include <algorithm>

#include "perceptron/error.h"
#include "perceptron/write_file.h"
#include "plot/canvas.h"
#include "plot/markup.h"
#include "plot/scale.h"
#include "support/lowercase.h"

namespace perceptron {
namespace plot {
namespace {

constexpr Font kTitleFont{.size = 16, .bold = true};
constexpr Font kPanelFont{.size = 13.5};
constexpr Font kLabelFont{.size = 12};
constexpr Font kTickFont{.size = 11};
constexpr double kKeyWidth = 30;
constexpr double kLegendLine = 20;

void draw_panel(Canvas& canvas, const Panel& panel, const Box& outer) {
  const Scale x(panel.x, panel.marks, &Point::x);
  const Scale y(panel.y, panel.marks, &Point::y);
  double tick_room = 22;
  for (const auto& [value, label] : y.ticks()) {
    tick_room = std::clamp(canvas.text_width(label, kTickFont), tick_room, 110.0);
  }
  const Box box{outer.left + tick_room + (panel.y.label.empty() ? 16 : 34), outer.top + 30,
                outer.right - 14, outer.bottom - 44};
  const double width = box.right - box.left;
  const double height = box.bottom - box.top;
  const auto across = [&](double value) { return box.left + x.fraction(value) * width; };
  const auto up = [&](double value) { return box.bottom - y.fraction(value) * height; };

  const Style grid{.color = 0xE8E8E8, .size = 0.4};
  const Style frame{.color = 0x555555, .size = 0.45};
  for (const auto& [value, label] : x.ticks()) {
    const double at = across(value);
    canvas.marks(Shape::kLine, {{at, box.top}, {at, box.bottom}}, grid);
    canvas.marks(Shape::kLine, {{at, box.bottom}, {at, box.bottom + 4}}, frame);
    canvas.text(label, {at, box.bottom + 13}, 0.5, kTickFont);
  }
  for (const auto& [value, label] : y.ticks()) {
    const double at = up(value);
    canvas.marks(Shape::kLine, {{box.left, at}, {box.right, at}}, grid);
    canvas.marks(Shape::kLine, {{box.left - 4, at}, {box.left, at}}, frame);
    canvas.text(label, {box.left - 7, at}, 1, kTickFont, tick_room);
  }
  canvas.clipped(box, [&] {
    for (const Marks& marks : panel.marks) {
      std::vector<Point> points = marks.points;
      for (Point& point : points) point = {across(point.x), up(point.y)};
      canvas.marks(marks.shape, points, marks.style);
    }
  });
  canvas.marks(Shape::kLine,
               {{box.left, box.top},
                {box.right, box.top},
                {box.right, box.bottom},
                {box.left, box.bottom},
                {box.left, box.top}},
               frame);
  canvas.text(panel.title, {box.left + width / 2, outer.top + 17}, 0.5, kPanelFont, width + 20);
  canvas.text(panel.x.label, {box.left + width / 2, box.bottom + 31}, 0.5, kLabelFont, width + 20);
  canvas.text(panel.y.label, {outer.left + 15, box.top + height / 2}, 0.5, kLabelFont, height + 20,
              true);
}

struct LegendEntry {
  const Marks* marks;
  Point at;  // from the legend's top left
  double room;
};

/// Flows the entries into centered lines.
std::vector<LegendEntry> lay_out_legend(Canvas& canvas, const Figure& figure, double width) {
  std::vector<LegendEntry> entries;
  Point pen{0, kLegendLine / 2};
  const auto center_line = [&] {
    for (LegendEntry& entry : entries) {
      if (entry.at.y == pen.y) entry.at.x += (width - pen.x + 16) / 2;
    }
  };
  for (const Panel& panel : figure.panels) {
    for (const Marks& marks : panel.marks) {
      const auto same = [&](const LegendEntry& entry) { return entry.marks->label == marks.label; };
      if (marks.label.empty() || std::ranges::any_of(entries, same)) continue;
      const double room = std::min(canvas.text_width(marks.label, kLabelFont), 300.0);
      if (pen.x > 0 && pen.x + kKeyWidth + room > width - 24) {
        center_line();
        pen = {0, pen.y + kLegendLine};
      }
      entries.push_back({&marks, pen, room});
      pen.x += kKeyWidth + room + 16;
    }
  }
  center_line();
  return entries;
}

void draw_legend_entry(Canvas& canvas, const LegendEntry& entry, double top) {
  const auto [x, y] = Point{entry.at.x, top + entry.at.y};
  const Shape shape = entry.marks->shape;
  Style style = entry.marks->style;
  if (shape <= Shape::kRings) {
    canvas.marks(shape, {{x + 16, y}}, {.color = style.color});
  } else if (shape == Shape::kArea || shape == Shape::kBoxes) {
    canvas.marks(Shape::kBoxes, {{x + 4, y - 6}, {x + 24, y + 6}}, style);
  } else {
    style.opacity = std::max(style.opacity, 0.6);
    canvas.marks(Shape::kLine, {{x, y}, {x + 24, y}}, style);
  }
  canvas.text(entry.marks->label, {x + kKeyWidth, y}, 0, kLabelFont, entry.room);
}

/// Cairo draws text as outlines. This keeps the words for search and for screen readers.
void describe_svg(std::string& svg, const Figure& figure, const std::vector<LegendEntry>& legend) {
  std::string words;
  for (const Panel& panel : figure.panels) words += panel.title + ". ";
  for (const LegendEntry& entry : legend) words += entry.marks->label + "; ";
  svg.insert(svg.find('>', svg.find("<svg")) + 1,
             fmt::format("\n<title>{}</title>\n<desc>{}</desc>", escape_markup(figure.title),
                         escape_markup(words)));
}

}  // namespace
}  // namespace plot

std::optional<ImageFormat> image_format(const std::filesystem::path& path) {
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".png") return ImageFormat::kPng;
  if (extension == ".svg") return ImageFormat::kSvg;
  if (extension == ".pdf") return ImageFormat::kPdf;
  return {};
}

std::string render(const Figure& figure, ImageFormat format) {
  if (figure.panels.empty() || figure.columns < 1)
    throw Error("a figure needs a panel and a column.");
  const int count = static_cast<int>(figure.panels.size());
  const int columns = std::min(figure.columns, count);
  const int rows = (count + columns - 1) / columns;
  const double width = columns * figure.panel_width;
  const double top = figure.title.empty() ? 0 : 32;
  const double legend_top = top + rows * figure.panel_height;

  std::vector<plot::LegendEntry>
      legend;  // Its height is needed first, and text is measured on a canvas.
  plot::Canvas::paint(ImageFormat::kPng, 1, 1, [&](plot::Canvas& canvas) {
    legend = plot::lay_out_legend(canvas, figure, width);
  });
  const double height = legend_top + (legend.empty() ? 4 : legend.back().at.y + 18);

  std::string bytes = plot::Canvas::paint(format, width, height, [&](plot::Canvas& canvas) {
    canvas.text(figure.title, {width / 2, 20}, 0.5, plot::kTitleFont, width - 16);
    for (int i = 0; i < count; ++i) {
      const int row = i / columns;
      const Point corner{(i % columns) * figure.panel_width, top + row * figure.panel_height};
      plot::draw_panel(
          canvas, figure.panels[i],
          {corner.x, corner.y, corner.x + figure.panel_width, corner.y + figure.panel_height});
    }
    for (const plot::LegendEntry& entry : legend) draw_legend_entry(canvas, entry, legend_top);
  });
  if (format == ImageFormat::kSvg) describe_svg(bytes, figure, legend);
  return bytes;
}

void save_figure(const Figure& figure, const std::filesystem::path& path) {
  const std::optional<ImageFormat> format = image_format(path);
  if (!format)
    throw Error(fmt::format("{}: a figure's name must end in .png, .svg or .pdf.", path.string()));
  write_file(path, render(figure, *format));
}

}  // namespace perceptron
