#pragma once

#include <cairo.h>

#include <functional>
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
  /// Returns the bytes of the image that `draw` paints.
  static std::string paint(ImageFormat format, double width, double height,
                           const std::function<void(Canvas&)>& draw);

  /// Centered on `at` in height; `align` is 0 to start there, ½ to center and 1 to end there. Text
  /// wider than `room` is cut.
  void text(std::string words, Point at, double align, Font font, double room = 1e9,
            bool upright = false);
  double text_width(const std::string& words, Font font);

  void marks(Shape shape, const std::vector<Point>& points, const Style& style);
  void clipped(const Box& box, const std::function<void()>& draw);

 private:
  explicit Canvas(cairo_t* cairo) : cairo_(cairo) {}
  void use(const Style& style);
  void marker(Shape shape, Point at, double radius);

  cairo_t* cairo_;
};

}  // namespace perceptron::plot
