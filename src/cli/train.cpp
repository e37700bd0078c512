#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "perceptron/pipeline.h"
#include "perceptron/report.h"

namespace perceptron::cli {
namespace {

struct TrainCommand {
  std::filesystem::path data, output, from;
  std::string model;
  ReadOptions read;
  TrainOptions options;
  bool json = false;

  Trained fit() {
    const std::optional<Pipeline> saved =
        from.empty() ? std::nullopt : std::optional(load_pipeline(from));
    ModelSpec spec = saved ? saved->spec : find_model(model.empty() ? "perceptron" : model);
    if (saved) spec.chosen.clear();
    note_idle_options(options, {spec});
    Dataset rows =
        announced(saved ? saved->read(data, Labelled::kYes, read) : read_dataset(data, read));
    ProgressLine progress("Training");
    options.progress = progress.callback();
    if (saved) return train_further(*saved, std::move(rows), options);
    return model.empty() ? train(std::move(rows), options) : train(std::move(rows), spec, options);
  }

  void run() {
    const Outputs outputs({output}, {data, labels_file_of(data, read)}, json);
    const Trained trained = fit();
    uninterrupted([&] { save_pipeline(trained.pipeline, output); });
    outputs.print(json ? to_json(trained)
                       : to_text(trained) + "\nModel: " + output.string() + '\n');
    print_notice(advice(trained));
  }
};

}  // namespace

void add_train(CLI::App& app) {
  const auto job = std::make_shared<TrainCommand>();
  CLI::App& command = *app.add_subcommand("train", "Train one model on all rows, and save it");
  command.add_option("DATA", job->data, "A table, LIBSVM or IDX file; - for standard input")
      ->required()
      ->option_text(" ");
  command
      .add_option("-o,--output", job->output,
                  "The model file to write (safetensors); - for standard output")
      ->required()
      ->option_text("MODEL");
  command
      .add_option("--model", job->model,
                  "See below (default: perceptron if that separates the rows, else averaged)")
      ->check(model_name())
      ->option_text("NAME");
  command.add_flag("--json", job->json, "Print one JSON object");
  add_threads_option(command);
  add_read_options(command, job->read, /*training=*/true);
  add_train_options(command, job->options);
  CLI::Option* const from =
      command.add_option("--from", job->from, "Go on training this saved model, with its own plan")
          ->group("OPTIONS")
          ->option_text("MODEL");
  for (const char* planned : {"--model", "--scale", "--label", "--ignore", "--keep",
                              "--categorical", "--text", "--positive"})
    from->excludes(planned);
  command.footer(models_help());
  command.callback([job] { job->run(); });
}

}  // namespace perceptron::cli
