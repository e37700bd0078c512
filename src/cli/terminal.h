#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "perceptron/dataset.h"
#include "perceptron/fit.h"

namespace perceptron::cli {

/// To stdout. Throws Error if it cannot be written.
void print_result(std::string_view text);

/// One line to stderr, unless it is empty. The library's `option` becomes that option's flag.
void print_notice(std::string_view text);

void announce(const std::vector<std::string>& notes);

/// Prints the dataset's notes, and hands it on.
Dataset announced(Dataset data);

/// Runs `save` with Ctrl-C put off until it ends, so that no draft file is left behind.
void uninterrupted(const std::function<void()>& save);

/// A bar on stderr, if that is a terminal and the work takes a while. It erases itself.
class ProgressLine {
 public:
  explicit ProgressLine(const std::string& label);
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  Progress callback();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perceptron::cli
