#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// A figure as plain data. perceptron/plots.h builds panels from tensors and models.
namespace perceptron {

struct Point {
  double x = 0;
  double y = 0;
};

struct Range {
  double low = 0;
  double high = 1;
};

enum class Shape : uint8_t {
  kCircles,
  kSquares,
  kTriangles,
  kDiamonds,
  kRings,
  kLine,      // through the points in order
  kSegments,  // between each pair of points
  kArea,      // the polygon through the points
  kBoxes,     // each pair of points is two opposite corners
};

struct Style {
  uint32_t color = 0;  // 0xRRGGBB
  double opacity = 1;
  double size = 1;  // times the shape's usual width
  int dash = 0;     // 0 is solid; each other number is a pattern of its own
};

struct Marks {
  Shape shape = Shape::kLine;
  std::vector<Point> points;
  Style style;
  std::string label;  // for the legend, which has one key for all marks of one label
};

struct Axis {
  std::string label;
  std::optional<Range> range;  // by default that of the marks
  bool logarithmic = false;
  std::vector<std::pair<double, std::string>> ticks;  // by default round numbers
};

struct Panel {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Marks> marks;  // drawn in order
};

/// Panels in a grid, above one legend.
struct Figure {
  std::string title;
  std::vector<Panel> panels;
  int columns = 2;
  double panel_width = 400;  // in points
  double panel_height = 390;
  /// The width and height of the whole figure in inches, as for a paper's column. The panels then
  /// fill that size, and the text is about 8 points high.
  std::optional<Point> inches;
  static constexpr double kMostInches = 40;
};

enum class ImageFormat : uint8_t { kPng, kSvg, kPdf };

/// The figure with one panel alone, chosen by its number from 1 or by a word of its title. Throws
/// Error, with the titles that there are, unless just one panel fits.
Figure with_one_panel(Figure figure, std::string_view panel);

/// The format that the path's extension names, if any.
std::optional<ImageFormat> image_format(const std::filesystem::path& path);

std::string render(const Figure& figure, ImageFormat format);

/// As PNG, SVG or PDF, by the extension. Throws Error.
void save_figure(const Figure& figure, const std::filesystem::path& path);

}  // namespace perceptron
