#include "cli/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/terminal.h"
#include "perceptron/error.h"
#include "perceptron/write_file.h"

namespace perceptron::cli {

namespace {

bool is_standard_output(const std::filesystem::path& path) {
  struct stat file{};
  struct stat out{};
  return path != "/dev/null" && ::stat(path.c_str(), &file) == 0 &&
         ::fstat(STDOUT_FILENO, &out) == 0 && file.st_dev == out.st_dev &&
         file.st_ino == out.st_ino;
}

}  // namespace

Outputs::Outputs(const Paths& outputs, const Paths& inputs, bool json) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  Paths taken;
  for (const fs::path& given : outputs) {
    if (given.empty()) continue;
    const fs::path place = check_writable(given);
    const fs::path output = given == "-" ? "/dev/stdout" : given;
    for (const fs::path& input : inputs) {
      if (fs::is_regular_file(output, ignored) &&
          fs::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored)) {
        throw Error(
            given.string() +
            " is one of the inputs, and would be overwritten. Give the output another name.");
      }
    }
    if (std::ranges::count(taken, place) > 0) {
      throw CLI::ValidationError(given.string() +
                                 " is named for two outputs. Give each its own name.");
    }
    taken.push_back(place);
    takes_stdout_ = takes_stdout_ || is_standard_output(output);
  }
  if (takes_stdout_ && json)
    throw CLI::ValidationError(
        "--json needs standard output for itself. Name a file for the other output.");
}

void Outputs::print(std::string_view text) const {
  if (takes_stdout_) {
    std::cerr << text;
  } else {
    print_result(text);
  }
}

}  // namespace perceptron::cli
