#pragma once

#include <cairo.h>
#include <pango/pango.h>

#include <functional>
#include <memory>
#include <string>

#include "perceptron/figure.h"

namespace perceptron::plot {

struct Font {
  double size = 12;
  bool bold = false;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

/// Text and marks on a cairo surface, in points from the top left.
class Canvas {
 public:
  /// Returns the bytes of the image that `draw` paints, scaled by `zoom`.
  static std::string paint(ImageFormat format, double width, double height, double zoom,
                           const std::function<void(Canvas&)>& draw);

  /// Centered on `at` in height; `align` is 0 to start there, ½ to center and 1 to end there. Text
  /// wider than `room` goes on in further lines.
  void text(const std::string& words, Point at, double align, Font font, double room = kAnyWidth,
            bool upright = false);
  /// Its width and height.
  Point text_size(const std::string& words, Font font, double room = kAnyWidth);

  void marks(Shape shape, const std::vector<Point>& points, const Style& style);
  void clipped(const Box& box, const std::function<void()>& draw);

 private:
  static constexpr double kAnyWidth = 1e4;
  using Layout = std::unique_ptr<PangoLayout, void (*)(void*)>;

  explicit Canvas(cairo_t* cairo);
  /// Puts the words in the layout, and returns the box that they take there.
  Box lay_out(const std::string& words, double align, Font font, double room);
  void use(const Style& style);
  void marker(Shape shape, Point at, double radius);

  cairo_t* cairo_;
  Layout layout_;
};

}  // namespace perceptron::plot
