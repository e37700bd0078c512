#include <fmt/format.h>

#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "perceptron/error.h"
#include "perceptron/pipeline.h"
#include "perceptron/report.h"
#include "perceptron/write_file.h"

namespace perceptron::cli {
namespace {

struct PredictCommand {
  std::filesystem::path model, data, output;
  ReadOptions read;
  bool scores = false;
  bool probabilities = false;

  void run() const {
    const Outputs checked({output}, {model, data, labels_file_of(data, read)});
    const Pipeline pipeline = load_pipeline(model);
    if (probabilities && !pipeline.spec.gives_probabilities) {
      throw Error(fmt::format("{} gives no probabilities. Use --scores, or train a logistic model.",
                              pipeline.spec.name));
    }
    const at::Tensor raw = pipeline.scores(announced(pipeline.read(data, Labelled::kNo, read)));
    const at::Tensor numbers = probabilities ? probabilities_from_scores(raw)
                               : scores      ? raw
                                             : at::Tensor();
    const std::string lines =
        prediction_lines(classes_from_scores(raw), pipeline.classes(), numbers,
                         numbers.defined() || output.extension() == ".csv");
    if (output.empty()) return print_result(lines);
    uninterrupted([&] { write_file(output, lines); });
  }
};

}  // namespace

void add_predict(CLI::App& app) {
  const auto job = std::make_shared<PredictCommand>();
  CLI::App& command = *app.add_subcommand("predict", "Write the class of each row, one a line");
  command.add_option("MODEL", job->model, "A file from `perceptron train`")
      ->required()
      ->option_text(" ");
  command.add_option("DATA", job->data, "Rows like the training rows; the labels may be absent")
      ->required()
      ->option_text(" ");
  command.add_option("-o,--output", job->output, "Write here (default: standard output)")
      ->option_text("FILE");
  auto* const scores = command.add_flag("--scores", job->scores, "Append the scores, as CSV");
  command
      .add_flag("--probabilities", job->probabilities,
                "Append each class's probability (logistic models)")
      ->excludes(scores);
  add_threads_option(command);
  add_read_options(command, job->read, /*training=*/false);
  command.callback([job] { job->run(); });
}

}  // namespace perceptron::cli
