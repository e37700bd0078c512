#include "perceptron/figure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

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
constexpr double kKeyWidth = 40;
constexpr double kLegendGap = 6;
constexpr double kLeastTickWidth = 56;
constexpr double kMostTickWidth = 130;
constexpr double kPointsPerInch = 72;
/// A figure of a given size is drawn this much smaller, which makes the labels 8 points high.
constexpr double kPaperZoom = 2.0 / 3;
constexpr double kLeastPanelSide = 120;

void draw_panel(Canvas& canvas, const Panel& panel, const Box& outer) {
  const Scale x(panel.x, panel.marks, &Point::x);
  const Scale y(panel.y, panel.marks, &Point::y);
  double tick_room = 22;
  for (const auto& [value, label] : y.ticks()) {
    tick_room = std::max(tick_room, canvas.text_size(label, kTickFont, kMostTickWidth).x);
  }
  // A long name takes more lines, and the plot gives way.
  const double text_room = outer.right - outer.left - 24;
  const double upright_room = outer.bottom - outer.top - 70;
  const double title = canvas.text_size(panel.title, kPanelFont, text_room).y;
  const double below = canvas.text_size(panel.x.label, kLabelFont, text_room).y;
  const double beside =
      panel.y.label.empty() ? 0 : canvas.text_size(panel.y.label, kLabelFont, upright_room).y + 4;
  Box box{outer.left + tick_room + beside + 16, outer.top + title + 14, outer.right - 14, 0};
  const double width = box.right - box.left;
  // Names along the axis share its width.
  const double tick_width = std::max(
      kLeastTickWidth, width / std::max<double>(1, static_cast<double>(x.ticks().size())) - 4);
  double tick_height = 0;
  for (const auto& [value, label] : x.ticks()) {
    tick_height = std::max(tick_height, canvas.text_size(label, kTickFont, tick_width).y);
  }
  box.bottom = outer.bottom - below - tick_height - 17;
  const double height = box.bottom - box.top;
  const auto across = [&](double value) { return box.left + x.fraction(value) * width; };
  const auto up = [&](double value) { return box.bottom - y.fraction(value) * height; };

  const Style grid{.color = 0xE8E8E8, .size = 0.4};
  const Style frame{.color = 0x555555, .size = 0.45};
  for (const auto& [value, label] : x.ticks()) {
    const double at = across(value);
    canvas.marks(Shape::kLine, {{at, box.top}, {at, box.bottom}}, grid);
    canvas.marks(Shape::kLine, {{at, box.bottom}, {at, box.bottom + 4}}, frame);
    canvas.text(label, {at, box.bottom + 6.5 + tick_height / 2}, 0.5, kTickFont, tick_width);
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
  const auto centered = [&](const std::string& words, Font font, double height_at) {
    const double half = canvas.text_size(words, font, text_room).x / 2;
    canvas.text(words, {std::min(box.left + width / 2, outer.right - 8 - half), height_at}, 0.5,
                font, text_room);
  };
  centered(panel.title, kPanelFont, outer.top + 9 + title / 2);
  centered(panel.x.label, kLabelFont, box.bottom + 11 + tick_height + below / 2);
  canvas.text(panel.y.label, {outer.left + 6 + beside / 2, box.top + height / 2}, 0.5, kLabelFont,
              upright_room, true);
}

struct LegendEntry {
  const Marks* marks;
  const Marks* marker = nullptr;  // on a line's key: points with the same label
  Point at;                       // its top left, from the legend's
  Point size;                     // of its text
};

/// Flows the entries into centered lines.
std::vector<LegendEntry> lay_out_legend(Canvas& canvas, const Figure& figure, double width) {
  std::vector<LegendEntry> entries;
  Point pen;
  double line = 0;  // the height of this one
  const auto center_line = [&] {
    for (LegendEntry& entry : entries) {
      if (entry.at.y != pen.y) continue;
      entry.at.x += (width - pen.x + 16) / 2;
      entry.size.y = line;
    }
  };
  for (const Panel& panel : figure.panels) {
    for (const Marks& marks : panel.marks) {
      const auto same = [&](const LegendEntry& entry) { return entry.marks->label == marks.label; };
      if (marks.label.empty()) continue;
      if (const auto earlier = std::ranges::find_if(entries, same); earlier != entries.end()) {
        if (marks.shape <= Shape::kRings && earlier->marks->shape == Shape::kLine)
          earlier->marker = &marks;
        continue;
      }
      const Point size = canvas.text_size(marks.label, kLabelFont, width - kKeyWidth - 24);
      if (pen.x > 0 && pen.x + kKeyWidth + size.x > width - 24) {
        center_line();
        pen = {0, pen.y + std::exchange(line, 0) + kLegendGap};
      }
      entries.push_back({&marks, nullptr, pen, size});
      pen.x += kKeyWidth + size.x + 16;
      line = std::max(line, size.y);
    }
  }
  center_line();
  return entries;
}

void draw_legend_entry(Canvas& canvas, const LegendEntry& entry, double top) {
  const auto [x, y] = Point{entry.at.x, top + entry.at.y + entry.size.y / 2};
  const Shape shape = entry.marks->shape;
  Style style = entry.marks->style;
  if (shape <= Shape::kRings) {
    canvas.marks(shape, {{x + 24, y}}, {.color = style.color});
  } else if (shape == Shape::kArea || shape == Shape::kBoxes) {
    canvas.marks(Shape::kBoxes, {{x + 12, y - 6}, {x + 34, y + 6}}, style);
  } else {
    style.opacity = std::max(style.opacity, 0.6);
    canvas.marks(Shape::kLine, {{x, y}, {x + 34, y}}, style);
    if (entry.marker != nullptr)
      canvas.marks(entry.marker->shape, {{x + 4, y}}, entry.marker->style);
  }
  canvas.text(entry.marks->label, {x + kKeyWidth, y}, 0, kLabelFont, entry.size.x);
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

Figure with_one_panel(Figure figure, std::string_view panel) {
  std::vector<std::string> titles;
  std::vector<Panel> chosen;
  const bool numbered = panel.find_first_not_of("0123456789") == std::string_view::npos;
  for (const Panel& one : figure.panels) {
    const std::string number = std::to_string(titles.size() + 1);
    titles.push_back(fmt::format("{} ({})", number, one.title));
    if (numbered ? panel == number : lowercase(one.title).contains(lowercase(panel)))
      chosen.push_back(one);
  }
  if (chosen.size() != 1) {
    throw Error(fmt::format("`panel` '{}' fits {} panels. Give one of these numbers: {}.", panel,
                            chosen.size(), fmt::join(titles, ", ")));
  }
  figure.panels = std::move(chosen);
  figure.title.clear();
  return figure;
}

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
  const double zoom = figure.inches ? plot::kPaperZoom : 1;
  const auto in_points = [&](double inches) {
    if (std::isnan(inches) || inches <= 0 || inches > Figure::kMostInches)
      throw Error("a figure's `size` is at most 40 by 40 inches, and above zero.");
    return inches * plot::kPointsPerInch / zoom;
  };
  const double width = figure.inches ? in_points(figure.inches->x) : columns * figure.panel_width;
  // The image's height depends on its text, which is measured on a canvas.
  double top = 0;
  std::vector<plot::LegendEntry> legend;
  plot::Canvas::paint(ImageFormat::kPng, 1, 1, 1, [&](plot::Canvas& canvas) {
    if (!figure.title.empty())
      top = canvas.text_size(figure.title, plot::kTitleFont, width - 16).y + 12;
    legend = plot::lay_out_legend(canvas, figure, width);
  });
  const double below = 3 + (legend.empty() ? 0 : legend.back().at.y + legend.back().size.y + 10);
  const double height =
      figure.inches ? in_points(figure.inches->y) : top + rows * figure.panel_height + below;
  const Point panel{width / columns, (height - top - below) / rows};
  if (figure.inches && std::min(panel.x, panel.y) < plot::kLeastPanelSide)
    throw Error(
        "this `size` leaves too little room for the panels and the legend. Make it larger, or "
        "choose one `panel`.");
  const double legend_top = height - below + 3;

  std::string bytes = plot::Canvas::paint(format, width, height, zoom, [&](plot::Canvas& canvas) {
    canvas.text(figure.title, {width / 2, top / 2 + 4}, 0.5, plot::kTitleFont, width - 16);
    for (int i = 0; i < count; ++i) {
      const int row = i / columns;
      const Point corner{(i % columns) * panel.x, top + row * panel.y};
      plot::draw_panel(canvas, figure.panels[i],
                       {corner.x, corner.y, corner.x + panel.x, corner.y + panel.y});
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
