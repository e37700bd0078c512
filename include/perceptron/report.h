#pragma once

#include <string>

#include "perceptron/comparison.h"
#include "perceptron/metrics.h"

// Results as text, JSON and HTML. docs/command-line.md lists the JSON fields.
namespace perceptron {

/// Which model is best, which others are not significantly different from it, whether it beats
/// guessing, and why.
std::string verdict(const Comparison& comparison);

/// What to do about a fit that stopped at a limit or ignores a class, or nothing.
std::string advice(const Trained& trained);

std::string to_text(const Comparison& comparison);
std::string to_text(const Trained& trained);
std::string to_text(const Evaluation& evaluation);

std::string to_json(const Comparison& comparison);
std::string to_json(const Trained& trained);
std::string to_json(const Evaluation& evaluation);

/// One line for each model, repeat and swept value or size, after a header: `model`, `repeat`,
/// `seed`, any swept option or `train_rows`, each of the measures, and `fit_seconds`.
std::string to_csv(const Comparison& comparison);

/// One page that needs no other file and no network. It shows any `command` that made it.
std::string to_html(const Comparison& comparison, std::string_view title,
                    std::string_view command = "");

/// The verdict, the tables and the main figure, to stand inside another page such as a notebook.
std::string to_html_fragment(const Comparison& comparison);

/// One line for each of the class indices: any `ids`, the class's name, then that row of `numbers`
/// if there are any. As `csv`, a name is quoted where it must be, and kept from being read as a
/// formula.
std::string prediction_lines(const at::Tensor& predicted, const std::vector<std::string>& classes,
                             const at::Tensor& numbers, bool csv,
                             const std::vector<IdColumn>& ids = {});

/// A line of CSV that names the columns of such lines: the ids, "prediction", and then
/// `number_names`.
std::string prediction_header(const std::vector<IdColumn>& ids,
                              const std::vector<std::string>& number_names);

}  // namespace perceptron
