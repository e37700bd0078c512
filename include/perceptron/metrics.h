#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <string>
#include <vector>

namespace perceptron {

/// The fraction of equal entries in two tensors of class indices.
double accuracy(const at::Tensor& predicted, const at::Tensor& actual);

/// Each is empty when its denominator is zero.
struct ClassScores {
  std::string name;
  int64_t rows = 0;
  std::optional<double> precision, recall, f1;
};

struct Evaluation {
  int64_t rows = 0;
  double accuracy = 0;
  double balanced_accuracy = 0;  // the mean recall of the classes that occur
  std::vector<ClassScores> classes;
  std::vector<std::vector<int64_t>> confusion;  // [actual][predicted]
};

Evaluation evaluate(const at::Tensor& predicted, const at::Tensor& actual,
                    const std::vector<std::string>& classes);

/// For each row, rows / (classes · the rows of its class), so that every class weighs the same.
at::Tensor balanced_weights(const at::Tensor& y);

}  // namespace perceptron
