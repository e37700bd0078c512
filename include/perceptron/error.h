#pragma once

#include <functional>
#include <stdexcept>

namespace perceptron {

/// Called often during a long job, from any of its threads. It may throw to cancel the job.
using Interrupt = std::function<void()>;

/// A bad file, model name or option value, or a job that failed. The message names the file and
/// line where it can, and what to do; an option is named in backquotes. A bad tensor or argument
/// throws c10::Error instead, as in LibTorch.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace perceptron
