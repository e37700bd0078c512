#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace perceptron::cli {

/// The files that one command writes. An empty path is none.
class Outputs {
 public:
  using Paths = std::vector<std::filesystem::path>;

  /// Refuses, before any work, an output that cannot be written, is one of the inputs, or is
  /// another output.
  Outputs(const Paths& outputs, const Paths& inputs, bool json = false);

  /// To stdout, or to stderr if one of the files goes there.
  void print(std::string_view text) const;

 private:
  bool takes_stdout_ = false;
};

}  // namespace perceptron::cli
