#pragma once

#include "perceptron/comparison.h"
#include "perceptron/figure.h"

// Panels from tensors and models. `x` is [rows, 2], and `y` holds class indices or ±1.
namespace perceptron {

/// Axes that take in all rows of `x`, with no marks yet.
Panel plane(const at::Tensor& x, std::string title);

/// The first of two classes as green circles and the second as blue squares. Of very many rows, an
/// even sample.
void add_points(Panel& panel, const at::Tensor& x, const at::Tensor& y,
                const std::vector<std::string>& classes = {"−1", "+1"});

/// The line w₁·x + w₂·y + b = 0, for `line` = (w₁, w₂, b).
void add_line(Panel& panel, const at::Tensor& line, Style style, std::string label);

/// Where the model's answer changes, linear or not. The model is given points in the dtype of its
/// tensors, or in the default dtype if it has none or is not a Module.
void add_boundary(Panel& panel, const Classifier& model, Style style, std::string label);

/// Tints the plane with the color of the class that the model gives there.
void add_regions(Panel& panel, const Classifier& model);

/// The color and dash for a model's name, the same in every figure. In a comparison's figures, no
/// two models have the same one.
Style model_style(std::string_view name);

/// The figures of a comparison, in the order of its report.
enum class FigureName : uint8_t {
  kSizes,       // the metric against the number of training rows
  kSweep,       // the metric against the swept option
  kBoundaries,  // with two features each model's boundary, and else its scores by class
  kNetworks,    // their curves by epoch
  kRoc,
  kPrecisionRecall,
  kRepeats,   // the metric's spread over the repeats
  kMistakes,  // the perceptrons', by epoch
  kOrders,    // where the perceptron ends from many orders of the rows
};

constexpr auto names_of(FigureName /*tag*/) {
  return std::array{"sizes",   "sweep",    "boundaries", "networks", "roc", "precision-recall",
                    "repeats", "mistakes", "orders"};
}

/// Those figures as one. By default the learning curve or the sweep if there is one, and else the
/// boundaries and any networks' curves. Throws Error, with the reason, for one that the comparison
/// lacks.
Figure comparison_figure(const Comparison& comparison, std::vector<FigureName> names = {});

/// The ROC and precision-recall curves of a two-class model's answers for rows of classes `y`.
Figure ranking_figure(const Answers& answers, const at::Tensor& y, const Pipeline& pipeline);

}  // namespace perceptron
