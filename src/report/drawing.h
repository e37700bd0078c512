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

/// Whether the first split has two features and two classes, so that a model is one line.
bool has_lines(const Comparison& comparison);

/// The figures of the HTML report. Each has no panel where it does not apply.
Figure mistakes_figure(const Comparison& comparison);
Figure test_error_figure(const Comparison& comparison);
Figure fan_figure(const Comparison& comparison);
Figure curves_figure(const Comparison& comparison);

/// The part of `comparison_figure` that shows the first split.
Figure first_split_figure(const Comparison& comparison);

}  // namespace perceptron::report
