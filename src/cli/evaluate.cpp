#include "cli/options.h"
#include "cli/terminal.h"
#include "perceptron/pipeline.h"
#include "perceptron/report.h"

namespace perceptron::cli {
namespace {

struct EvaluateCommand {
  std::filesystem::path model, data;
  ReadOptions read;
  bool json = false;

  void run() const {
    const Pipeline pipeline = load_pipeline(model);
    Dataset rows = announced(pipeline.read(data, Labelled::kYes, read));
    const at::Tensor actual = rows.y;
    const Evaluation evaluation =
        evaluate(pipeline.predict(std::move(rows)), actual, pipeline.classes());
    print_result(json ? to_json(evaluation) : to_text(evaluation));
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
  command.add_flag("--json", job->json, "Print one JSON object");
  add_threads_option(command);
  add_read_options(command, job->read, /*training=*/false);
  command.callback([job] { job->run(); });
}

}  // namespace perceptron::cli
