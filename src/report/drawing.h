#pragma once

#include "perceptron/plots.h"

namespace perceptron::report {

std::pair<Range, Range> ranges(const Panel& panel);
uint32_t class_color(int64_t k);
std::vector<Point> to_points(const at::Tensor& x);

/// All of `rows` indices, or `most` of them spread evenly.
at::Tensor even_sample(int64_t rows, int64_t most);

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

}  // namespace perceptron::report
