#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <vector>

#include "perceptron/catalogue.h"
#include "perceptron/dataset.h"

// The options that several subcommands share.
namespace perceptron::cli {

/// Makes an option take values separated by commas.
CLI::Option* as_list(CLI::Option* option, const std::string& shape);

/// How to read any file, and for a training file also how to choose its columns and classes.
void add_read_options(CLI::App& command, ReadOptions& options, bool training);

void add_train_options(CLI::App& command, TrainOptions& options);
void add_threads_option(CLI::App& command);

/// An option whose text must be a value of `type`, which then goes to `set`. A `list` takes
/// several, separated by commas.
CLI::Option* add_typed(CLI::App& command, const std::string& flag, const OptionType& type,
                       const std::function<void(const std::string&)>& set, const std::string& help,
                       bool list = false);

/// An option that takes whole numbers from 1, separated by commas.
CLI::Option* add_numbers(CLI::App& command, const std::string& flag, const std::string& wanted,
                         std::vector<int64_t>& numbers, const std::string& help);

CLI::Option* add_plot_option(CLI::App& command, std::filesystem::path& path,
                             const std::string& what);

/// Names each option that was given, and that only other models than these take.
void note_idle_options(const TrainOptions& options, const ModelChoices& models);

/// The library's message, with each `option` and `option=false` in it spelled as a flag.
std::string with_flags(std::string_view message);

/// Accepts what `find_model` does.
CLI::Validator model_name();

/// The catalogue, for the end of a subcommand's help.
std::string models_help();

void add_compare(CLI::App& app);
void add_train(CLI::App& app);
void add_predict(CLI::App& app);
void add_evaluate(CLI::App& app);

}  // namespace perceptron::cli
