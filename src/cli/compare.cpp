#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "perceptron/plots.h"
#include "perceptron/report.h"
#include "perceptron/write_file.h"

namespace perceptron::cli {
namespace {

struct CompareCommand {
  std::filesystem::path data, test, plot, report;
  ReadOptions read;
  std::vector<std::string> names;
  CompareOptions options;
  bool json = false;

  Comparison study() {
    std::optional<Dataset> rows;
    std::optional<Dataset> test_rows;
    if (!data.empty()) rows = announced(read_dataset(data, read));
    if (rows && !test.empty()) {
      test_rows = announced(read_dataset(
          test, rows->schema, Labelled::kYes,
          {.header = read.header, .encoding = read.encoding, .decimal = read.decimal}));
    }
    ProgressLine progress("Comparing");
    options.train.progress = progress.callback();
    if (!rows) return compare_builtin(options);
    return test_rows ? compare(*rows, *test_rows, options) : compare(*rows, options);
  }

  void run() {
    const Outputs outputs({plot, report}, {data, test, labels_file_of(data, read)}, json);
    options.replay = !report.empty();
    const Comparison comparison = study();
    outputs.print(json ? to_json(comparison)
                       : (data.empty() ? "Built-in sample: " : "") + to_text(comparison));

    const auto saved = [&](const std::string& what, const std::filesystem::path& path) {
      json ? print_notice(what + path.string()) : outputs.print(what + path.string() + '\n');
    };
    if (!plot.empty()) {
      const Figure figure = comparison_figure(comparison);
      uninterrupted([&] { save_figure(figure, plot); });
      saved("Figure: ", plot);
    }
    if (!report.empty()) {
      const std::string page =
          to_html(comparison, data.empty() ? "The built-in sample" : data.filename().string());
      uninterrupted([&] { write_file(report, page); });
      saved("Report: ", report);
    }
  }
};

}  // namespace

void add_compare(CLI::App& app) {
  const auto job = std::make_shared<CompareCommand>();
  CLI::App& command =
      *app.add_subcommand("compare", "Train models side by side, and say which generalizes better");
  auto* const data =
      command
          .add_option("DATA", job->data,
                      "A table, LIBSVM or IDX file; - for standard input (default: built-in data)")
          ->option_text(" ");
  command.add_option("--test", job->test, "Test rows (default: stratified 70/30 splits)")
      ->needs(data)
      ->option_text("FILE");
  command
      .add_option("--models,--model", job->names,
                  "See below (default: a perceptron, its average and the baselines)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(model_name())
      ->option_text("A,B");
  add_typed(
      command, "--repeats", OptionType::whole_number(1, 100'000),
      [job](const std::string& count) { job->options.repeats = parse<int64_t>(count); },
      "The number of splits (default: by the data's size)");
  command.add_option("--plot", job->plot, "Draw a figure: .png, .svg or .pdf")
      ->check([](const std::string& name) {
        return image_format(name) ? "" : "the name must end in .png, .svg or .pdf";
      })
      ->option_text("FILE");
  command.add_option("--report", job->report, "Write one HTML page with all of it")
      ->option_text("FILE.html");
  command.add_flag("--json", job->json, "Print one JSON object");
  add_threads_option(command);
  add_read_options(command, job->read, /*training=*/true);
  for (CLI::Option* option : command.get_options()) {
    if (option->get_group() == "Reading")
      option->needs(data)->option_text(option->get_option_text() + " ");
  }
  add_train_options(command, job->options.train);
  command.footer(models_help());
  command.callback([job] {
    ModelChoices models = job->options.models = job->names;
    for (const ModelSpec& spec : catalogue()) {
      if (job->names.empty() && spec.compared_by_default) models.emplace_back(spec);
    }
    if (!job->report.empty()) models.emplace_back("perceptron");  // The report replays one.
    note_idle_options(job->options.train, models);
    job->run();
  });
}

}  // namespace perceptron::cli
