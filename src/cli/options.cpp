#include "cli/options.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "cli/terminal.h"
#include "perceptron/error.h"

namespace perceptron::cli {
namespace {

/// Accepts a number between the two, which `wanted` describes.
CLI::Validator number_between(double low, double high, const std::string& wanted) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool good = CLI::detail::lexical_cast(text, value) && value > low && value < high;
            return good ? "" : fmt::format("needs {}, but got {}", wanted, text);
          },
          ""};
}

CLI::Validator positive_number() {
  return number_between(0, INFINITY, "a positive number");
}

template <class T, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const std::vector<std::pair<std::string, T>>& choices,
                        const std::string& help) {
  const auto set = [&target, choices](const std::string& given) {
    target = std::ranges::find(choices, given, &std::pair<std::string, T>::first)->second;
  };
  return command.add_option_function<std::string>(name, set, help)->check(CLI::IsMember(choices));
}

CLI::Option* as_list(CLI::Option* option, const std::string& shape) {
  return option->delimiter(',')->allow_extra_args(false)->option_text(shape);
}

}  // namespace

void add_read_options(CLI::App& command, ReadOptions& options, bool training) {
  command.option_defaults()->group("Reading");
  if (training) {
    command
        .add_option("--label", options.label,
                    "The label column, by name or number from 1 (default: the last)")
        ->option_text("COLUMN");
    as_list(command.add_option("--ignore", options.ignore, "Columns to leave out"), "A,B");
    as_list(command.add_option("--keep", options.keep,
                               "Columns to keep although they look like ids or free text"),
            "A,B");
    as_list(command.add_option("--categorical", options.categorical,
                               "Columns to read as categories, whatever they hold"),
            "A,B");
    command.add_option("--positive", options.positive, "This class against the rest")
        ->option_text("CLASS");
  }
  command.add_flag_callback(
      "--header", [&options] { options.header = true; }, "The first row names the columns");
  command.add_flag_callback(
      "--no-header", [&options] { options.header = false; },
      "The first row is data (default: the rows tell)");
  command
      .add_option("--labels-file", options.labels_file,
                  "The labels of IDX images (default: by its usual name)")
      ->option_text("FILE");
}

void add_train_options(CLI::App& command, TrainOptions& options) {
  command.option_defaults()->group("Training");
  add_choice<Scaling>(
      command, "--scale", options.scaling,
      {{"standard", Scaling::kStandard}, {"max-abs", Scaling::kMaxAbs}, {"none", Scaling::kNone}},
      "standard (default for tables), max-abs (for LIBSVM and IDX) or none")
      ->option_text("NAME");
  command.add_option("--seed", options.seed, "Sets the splits and the row order (default: 0)")
      ->option_text("N");
  command
      .add_option("--epochs", options.epochs,
                  "The limit (default: 1,000,000 / rows, from 10 to 1,000)")
      ->check(positive_number())
      ->option_text("N");
  command.add_flag_callback(
      "--no-shuffle", [&options] { options.shuffle = false; }, "Take the rows in file order");
  command.add_option("--lr", options.lr, "The learning rate (default: each model's own)")
      ->check(positive_number())
      ->option_text("X");
  auto* const cost =
      command.add_option("-C", options.C, "The weight of the baselines' loss (default: 1)")
          ->check(positive_number())
          ->option_text("X");
  command
      .add_option("--tolerance", options.tolerance,
                  "Exact solvers stop within this share of the optimum (default: 1e-6)")
      ->check(number_between(1e-13, 1, "a number below 1, and above rounding's 1e-13"))
      ->option_text("X");
  command.add_flag("--tune", options.tune, "Choose C by cross-validation inside the training rows")
      ->excludes(cost)
      ->option_text(" ");
  command.add_flag("--balanced", options.balanced, "Weigh each class inversely to its size");

  command.option_defaults()->group("Curved boundaries");
  add_choice<Kernel>(command, "--kernel", options.kernel,
                     {{"rbf", Kernel::kRbf},
                      {"polynomial", Kernel::kPolynomial},
                      {"poly", Kernel::kPolynomial},
                      {"linear", Kernel::kLinear}},
                     "rbf (default), polynomial or linear")
      ->option_text("NAME");
  command.add_option("--gamma", options.gamma, "The kernel's scale (default: from the data)")
      ->check(positive_number())
      ->option_text("X");
  command.add_option("--degree", options.degree, "The polynomial's degree (default: 3)")
      ->check(CLI::Range(1, 20))
      ->option_text("N");
  as_list(
      command
          .add_option("--hidden", options.hidden, "The widths of the hidden layers (default: 256)")
          ->check(CLI::Range(1, 16'384)),
      "N,M");
  command
      .add_option("--rule", options.rule,
                  "How hidden layers get their errors: backward (default), direct or frozen")
      ->check(CLI::IsMember(hidden_rule_names()))
      ->option_text("NAME");
}

void add_threads_option(CLI::App& command) {
  command
      .add_option_function<int>("--threads", at::set_num_threads,
                                "Threads to use (default: one a core)")
      ->check(CLI::Range(1, 1024))
      ->option_text("N");
}

void note_idle_options(const CLI::App& command, const std::vector<const ModelInfo*>& models) {
  for (const CLI::Option* option : command.get_options()) {
    const auto takes = [&](const ModelInfo& info) {
      return fmt::format(" {} ", info.options).find(" " + option->get_name() + " ") !=
             std::string::npos;
    };
    if (option->count() == 0 ||
        std::ranges::any_of(models, [&](auto* info) { return takes(*info); }))
      continue;
    std::vector<std::string_view> takers;
    for (const ModelInfo& info : catalogue()) {
      if (takes(info)) takers.push_back(info.name);
    }
    if (takers.empty()) continue;
    print_notice(fmt::format("{} does nothing here. It is for {}.", option->get_name(),
                             fmt::join(takers, ", ")));
  }
}

CLI::Validator model_name() {
  return {[](const std::string& name) -> std::string {
            try {
              find_model(name);
              return "";
            } catch (const Error& error) {
              return error.what();
            }
          },
          ""};
}

std::string models_help() {
  std::string text = "Models:\n";
  for (const ModelInfo& info : catalogue())
    text += fmt::format("  {:<14}{}\n", info.name, info.summary);
  return text;
}

void check_output(const std::filesystem::path& output,
                  const std::vector<std::filesystem::path>& inputs) {
  namespace fs = std::filesystem;
  if (output.empty()) return;
  std::error_code ignored;
  for (const fs::path& input : inputs) {
    if (fs::is_regular_file(output, ignored) &&
        fs::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored)) {
      throw Error(fmt::format(
          "{} is one of the inputs, and would be overwritten. Give the output another name.",
          output.string()));
    }
  }
  const fs::path folder = fs::absolute(output).parent_path();
  if (!fs::is_directory(folder, ignored)) {
    throw Error(
        fmt::format("cannot write {}: there is no folder {}.", output.string(), folder.string()));
  }
  if (fs::is_directory(output, ignored))
    throw Error(fmt::format("cannot write {}: it is a folder.", output.string()));
}

}  // namespace perceptron::cli
