#include "plot/canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <pango/pangocairo.h>

#include <array>
#include <cmath>
#include <memory>
#include <numbers>

#include "perceptron/error.h"
#include "support/printable.h"

namespace perceptron::plot {
namespace {

constexpr double kPixelsPerPoint = 2;
constexpr int kMostLines = 6;

cairo_status_t append_bytes(void* to, const unsigned char* bytes, unsigned int size) {
  static_cast<std::string*>(to)->append(bytes, bytes + size);
  return CAIRO_STATUS_SUCCESS;
}

void check(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  throw Error(std::string("cannot draw the figure: ") + cairo_status_to_string(status) + ".");
}

}  // namespace

std::string Canvas::paint(ImageFormat format, double width, double height, double zoom,
                          const std::function<void(Canvas&)>& draw) {
  // A figure that is drawn small keeps its detail as a PNG.
  const double unit = format == ImageFormat::kPng ? kPixelsPerPoint / std::min(1.0, zoom) : zoom;
  width *= unit;
  height *= unit;
  std::string bytes;
  const std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface(
      format == ImageFormat::kSvg
          ? cairo_svg_surface_create_for_stream(append_bytes, &bytes, width, height)
      : format == ImageFormat::kPdf
          ? cairo_pdf_surface_create_for_stream(append_bytes, &bytes, width, height)
          : cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width),
                                       static_cast<int>(height)),
      cairo_surface_destroy);
  const std::unique_ptr<cairo_t, void (*)(cairo_t*)> cairo(cairo_create(surface.get()),
                                                           cairo_destroy);
  cairo_scale(cairo.get(), unit, unit);
  cairo_set_line_join(cairo.get(), CAIRO_LINE_JOIN_ROUND);
  cairo_set_source_rgb(cairo.get(), 1, 1, 1);
  cairo_paint(cairo.get());

  Canvas canvas(cairo.get());
  draw(canvas);
  check(cairo_status(cairo.get()));
  if (format == ImageFormat::kPng)
    check(cairo_surface_write_to_png_stream(surface.get(), append_bytes, &bytes));
  cairo_surface_finish(surface.get());
  return bytes;
}

Canvas::Canvas(cairo_t* cairo)
    : cairo_(cairo), layout_(pango_cairo_create_layout(cairo), g_object_unref) {
  // Unhinted text has the same width in all three formats.
  PangoContext* const context = pango_layout_get_context(layout_.get());
  cairo_font_options_t* const options = cairo_font_options_create();
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options(context, options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(context, 0);
  pango_layout_set_wrap(layout_.get(), PANGO_WRAP_WORD_CHAR);
  pango_layout_set_ellipsize(layout_.get(), PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_height(layout_.get(), -kMostLines);
}

Box Canvas::lay_out(const std::string& words, double align, Font font, double room) {
  PangoLayout* const layout = layout_.get();
  // Pango takes a glyph that this font lacks from another.
  PangoFontDescription* const face =
      pango_font_description_from_string(font.bold ? "DejaVu Sans Bold" : "DejaVu Sans");
  pango_font_description_set_absolute_size(face, font.size * PANGO_SCALE);
  pango_layout_set_font_description(layout, face);
  pango_font_description_free(face);
  pango_layout_set_text(layout, printable(words).c_str(), -1);
  pango_layout_set_width(layout, pango_units_from_double(room + 0.5));
  pango_layout_set_alignment(layout, align == 0   ? PANGO_ALIGN_LEFT
                                     : align == 1 ? PANGO_ALIGN_RIGHT
                                                  : PANGO_ALIGN_CENTER);
  PangoRectangle box;
  pango_layout_get_extents(layout, nullptr, &box);
  return {pango_units_to_double(box.x), pango_units_to_double(box.y),
          pango_units_to_double(box.x + box.width), pango_units_to_double(box.y + box.height)};
}

Point Canvas::text_size(const std::string& words, Font font, double room) {
  const Box box = lay_out(words, 0, font, room);
  return {box.right - box.left, box.bottom - box.top};
}

void Canvas::text(const std::string& words, Point at, double align, Font font, double room,
                  bool upright) {
  const Box box = lay_out(words, align, font, room);
  cairo_save(cairo_);
  cairo_set_source_rgb(cairo_, 0.13, 0.13, 0.13);
  cairo_translate(cairo_, at.x, at.y);
  if (upright) cairo_rotate(cairo_, -std::numbers::pi / 2);
  cairo_move_to(cairo_, -std::lerp(box.left, box.right, align), -(box.top + box.bottom) / 2);
  pango_cairo_show_layout(cairo_, layout_.get());
  cairo_new_path(cairo_);
  cairo_restore(cairo_);
}

void Canvas::use(const Style& style) {
  const auto channel = [&](int shift) { return ((style.color >> shift) & 0xFF) / 255.0; };
  cairo_set_source_rgba(cairo_, channel(16), channel(8), channel(0), style.opacity);
  cairo_set_line_width(cairo_, 1.8 * style.size);
  // Lengths of line and gap, in turn.
  static const std::array<std::vector<double>, 11> kDashes{{{7, 3},
                                                            {2, 2.5},
                                                            {9, 3, 2, 3},
                                                            {4, 4},
                                                            {16, 4},
                                                            {8, 2, 2, 2, 2, 2},
                                                            {2, 6},
                                                            {2, 2, 2, 7},
                                                            {7, 2, 7, 7},
                                                            {14, 2, 4, 2},
                                                            {4, 1.5}}};
  const auto& dashes = kDashes.at((style.dash + kDashes.size() - 1) % kDashes.size());
  cairo_set_dash(cairo_, dashes.data(), style.dash == 0 ? 0 : static_cast<int>(dashes.size()), 0);
}

void Canvas::marker(Shape shape, Point at, double radius) {
  if (shape == Shape::kCircles || shape == Shape::kRings) {
    cairo_arc(cairo_, at.x, at.y, shape == Shape::kRings ? 2 * radius : radius, 0,
              2 * std::numbers::pi);
  } else {
    const int corners = shape == Shape::kTriangles ? 3 : 4;
    for (int i = 0; i < corners; ++i) {
      const double angle =
          2 * std::numbers::pi * (i + (shape == Shape::kSquares ? 0.5 : 0)) / corners;
      cairo_line_to(cairo_, at.x + 1.27 * radius * std::sin(angle),
                    at.y - 1.27 * radius * std::cos(angle));
    }
  }
  cairo_set_line_width(cairo_, 1.3);
  shape == Shape::kRings ? cairo_stroke(cairo_) : cairo_fill(cairo_);
}

void Canvas::marks(Shape shape, const std::vector<Point>& points, const Style& style) {
  use(style);
  for (size_t i = 0; i < points.size(); ++i) {
    const Point at = points[i];
    if (shape <= Shape::kRings) {
      marker(shape, at, 3.4 * style.size);
    } else if (shape == Shape::kBoxes) {
      const Point from = points[i - i % 2];
      if (i % 2 == 1) cairo_rectangle(cairo_, from.x, from.y, at.x - from.x, at.y - from.y);
    } else if (shape == Shape::kSegments && i % 2 == 0) {
      cairo_move_to(cairo_, at.x, at.y);
    } else {
      cairo_line_to(cairo_, at.x, at.y);
    }
  }
  if (shape <= Shape::kRings) return;
  shape == Shape::kArea || shape == Shape::kBoxes ? cairo_fill(cairo_) : cairo_stroke(cairo_);
}

void Canvas::clipped(const Box& box, const std::function<void()>& draw) {
  cairo_save(cairo_);
  cairo_rectangle(cairo_, box.left, box.top, box.right - box.left, box.bottom - box.top);
  cairo_clip(cairo_);
  draw();
  cairo_restore(cairo_);
}

}  // namespace perceptron::plot
