#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <vector>

#include "perceptron/catalogue.h"
#include "perceptron/dataset.h"

// The options that several subcommands share.
namespace perceptron::cli {

/// How to read any file, and for a training file also how to choose its columns and classes.
void add_read_options(CLI::App& command, ReadOptions& options, bool training);

void add_train_options(CLI::App& command, TrainOptions& options);
void add_threads_option(CLI::App& command);

/// Names each option that was given, and that only other models than these take.
void note_idle_options(const CLI::App& command, const std::vector<const ModelInfo*>& models);

/// Accepts the catalogue's names.
CLI::Validator model_name();

/// The catalogue, for the end of a subcommand's help.
std::string models_help();

/// Refuses, before any work, an output that is one of the inputs or that cannot be made.
void check_output(const std::filesystem::path& output,
                  const std::vector<std::filesystem::path>& inputs);

void add_compare(CLI::App& app);
void add_train(CLI::App& app);
void add_predict(CLI::App& app);
void add_evaluate(CLI::App& app);

}  // namespace perceptron::cli
