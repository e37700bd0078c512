#pragma once

#include "core/matrix.h"
#include "perceptron/plots.h"

namespace perceptron::report {

std::pair<Range, Range> ranges(const Panel& panel);
uint32_t class_color(int64_t k);
/// The model's scores for these rows, whatever their dtype, as doubles on the CPU.
at::Tensor scores_at(const Classifier& model, const at::Tensor& rows);
std::vector<Point> to_points(const at::Tensor& x);

using detail::even_sample;

/// (w₁, w₂, b), and the two points where such a line leaves the panel.
at::Tensor line_of(const at::Tensor& weight, const at::Tensor& bias);
std::vector<Point> line_across(const Panel& panel, const at::Tensor& line);

/// The plane of a comparison's first split, with its axes named.
Panel first_plane(const Comparison& comparison, std::string title);

/// The style of each of the comparison's models.
std::vector<Style> model_styles(const Comparison& comparison);

/// A line through the points for the comparison's model m, with that model's color, dash and
/// markers.
void add_model_line(Panel& panel, const std::vector<Point>& points, const Comparison& comparison,
                    size_t m, double width = 1);

/// The area between two lines, behind everything else.
void add_band(Panel& panel, std::vector<Point> low, const std::vector<Point>& high, uint32_t color);

/// Whether the first split has two features and two classes, so that a model is one line.
bool has_lines(const Comparison& comparison);

constexpr uint32_t kInk = 0x111111;

/// Each of these has no panel where it does not apply.
Figure sizes_figure(const Comparison& comparison);
Figure sweep_figure(const Comparison& comparison);
Figure repeats_figure(const Comparison& comparison);
Figure first_split_figure(const Comparison& comparison);
Figure roc_figure(const Comparison& comparison);
Figure precision_recall_figure(const Comparison& comparison);
Figure curves_figure(const Comparison& comparison);
Figure mistakes_figure(const Comparison& comparison);
Figure fan_figure(const Comparison& comparison);

/// Each diagnostic that the networks' figure shows, and how to read it.
std::vector<std::pair<std::string, std::string>> diagnostics_glossary(const Comparison& comparison);

/// How to read the first split's figure, which takes several forms.
std::string first_split_caption(const Comparison& comparison);

struct FigureKind {
  Figure (*draw)(const Comparison&);
  const char* heading;
  const char* needs;
  const char* caption;  // how to read it
};

const FigureKind& kind_of(FigureName name);

}  // namespace perceptron::report
