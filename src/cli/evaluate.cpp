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
    if (!plot.empty() && pipeline.classes().size() != 2)
      throw Error("--plot draws ROC and precision-recall curves, which need two classes.");
    Evaluator evaluator(pipeline.decision, pipeline.classes());
    std::vector<at::Tensor> scored, labels;  // for the figure
    announce(read_in_parts(data, pipeline.encoder.schema, Labelled::kYes, read, [&](Dataset rows) {
      const at::Tensor actual = rows.y;
      const at::Tensor scores = pipeline.scores(std::move(rows));
      evaluator.add(scores, actual);
      if (plot.empty()) return;
      scored.push_back(scores);
      labels.push_back(actual);
    }));
    const Evaluation evaluation = evaluator.result();
    outputs.print(json ? to_json(evaluation) : to_text(evaluation));
    if (plot.empty()) return;
    const Figure figure =
        ranking_figure(pipeline.decision.answers(at::cat(scored)), at::cat(labels), pipeline);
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
