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

  /// The lines for one part of the rows, and for the first any header.
  std::string lines_of(const Pipeline& pipeline, Dataset rows, bool first) const {
    const std::vector<IdColumn> ids = std::move(rows.ids);
    const at::Tensor raw = pipeline.scores(std::move(rows));
    const at::Tensor numbers = probabilities
                                   ? pipeline.decision.probabilities(raw).to(raw.scalar_type())
                               : scores ? raw
                                        : at::Tensor();
    std::string lines =
        prediction_lines(pipeline.decision.classes(raw), pipeline.classes(), numbers,
                         numbers.defined() || !ids.empty() || output.extension() == ".csv", ids);
    if (ids.empty() || !first) return lines;
    std::vector<std::string> names;
    for (int64_t k = 0; numbers.defined() && k < numbers.size(1); ++k) {
      names.push_back(numbers.size(1) == 1
                          ? "score"
                          : (scores ? "score_" : "probability_") + pipeline.classes()[k]);
    }
    return prediction_header(ids, names) + lines;
  }

  void run() const {
    const Outputs checked({output}, {model, data, labels_file_of(data, read)});
    const Pipeline pipeline = load_pipeline(model);
    if (probabilities && !pipeline.spec.gives_probabilities) {
      throw Error(fmt::format("{} gives no probabilities. Use --scores, or train a logistic model.",
                              pipeline.spec.name));
    }
    if (!read.labels_file.empty())
      print_notice("--labels-file does nothing here. It is for train, compare and evaluate.");
    std::string lines;  // They wait for the end, so that an error leaves nothing half-written.
    announce(read_in_parts(data, pipeline.encoder.schema, Labelled::kNo, read, [&](Dataset rows) {
      lines += lines_of(pipeline, std::move(rows), lines.empty());
    }));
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
  as_list(
      command.add_option("--id", job->read.id, "Copy these columns in front, as CSV with a header"),
      "A,B");
  add_threads_option(command);
  add_read_options(command, job->read, /*training=*/false);
  command.callback([job] { job->run(); });
}

}  // namespace perceptron::cli
