#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "perceptron/plots.h"
#include "perceptron/report.h"

namespace perceptron::cli {
namespace {

struct EvaluateCommand {
  std::filesystem::path model, data, plot;
  ReadOptions read;
  bool json = false;

  void run() const {
    const Outputs outputs({plot}, {model, data, labels_file_of(data, read)}, json);
    const Pipeline pipeline = load_pipeline(model);
    std::vector<at::Tensor> scored, labels;
    announce(read_in_parts(data, pipeline.encoder.schema, Labelled::kYes, read, [&](Dataset rows) {
      labels.push_back(rows.y);
      scored.push_back(pipeline.scores(std::move(rows)));
    }));
    const at::Tensor scores = at::cat(std::exchange(scored, {}));
    const at::Tensor actual = at::cat(std::exchange(labels, {}));
    const Evaluation evaluation = evaluate(pipeline.decision, scores, actual, pipeline.classes());
    outputs.print(json ? to_json(evaluation) : to_text(evaluation));
    if (plot.empty()) return;
    const Figure figure = ranking_figure(pipeline.decision.answers(scores), actual, pipeline);
    uninterrupted([&] { save_figure(figure, plot); });
    print_notice("Figure: " + plot.string());
  }
};

}  // namespace

void add_evaluate(CLI::App& app) {
  const auto job = std::make_shared<EvaluateCommand>();
  CLI::App& command = *app.add_subcommand("evaluate", "Score a saved model on labelled rows");
  command.add_option("MODEL", job->model, "A file from `perceptron train`")
      ->required()
      ->option_text(" ");
  command.add_option("DATA", job->data, "Rows like the training rows, with their labels")
      ->required()
      ->option_text(" ");
  add_plot_option(command, job->plot, "the ROC and precision-recall curves");
  command.add_flag("--json", job->json, "Print one JSON object");
  add_threads_option(command);
  add_read_options(command, job->read, /*training=*/false);
  command.callback([job] { job->run(); });
}

}  // namespace perceptron::cli
