#pragma once

#include "perceptron/metrics.h"

namespace perceptron {

/// How a model's scores become classes and probabilities.
struct Decision {
  /// With two classes, a row is positive from this score on.
  double threshold = 0;
  bool gives_probabilities = false;
  /// Added to each class's log-probability, to undo the weights of `balanced`. Empty for none.
  std::vector<double> offsets;

  /// The threshold as the option gives it: a probability if there are any, and else the score.
  double level() const;

  /// [rows], from scores of [rows, outputs].
  at::Tensor classes(const at::Tensor& scores) const;

  /// double [rows, classes], adding up to 1.
  at::Tensor probabilities(const at::Tensor& scores) const;

  Answers answers(const at::Tensor& scores) const;
};

/// Every metric that applies, of rows that come a part at a time. It keeps only their scores.
class Evaluator {
 public:
  Evaluator(Decision decision, std::vector<std::string> classes);
  ~Evaluator();

  /// `scores` are [rows, outputs].
  void add(const at::Tensor& scores, const at::Tensor& actual);
  Evaluation result();

 private:
  struct Totals;
  std::unique_ptr<Totals> totals_;
};

/// The same for all rows at once.
Evaluation evaluate(const Decision& decision, const at::Tensor& scores, const at::Tensor& actual,
                    const std::vector<std::string>& classes);

}  // namespace perceptron
