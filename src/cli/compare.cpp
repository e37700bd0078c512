#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "perceptron/plots.h"
#include "perceptron/report.h"
#include "perceptron/write_file.h"
#include "support/split.h"

namespace perceptron::cli {
namespace {

/// The options as they were given, for the report. It may be passed on, so files lose their
/// folders.
std::string command_line(const CLI::App& command) {
  std::string line = "perceptron compare";
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (option->count() == 0 ||
        std::ranges::contains(
            std::array{"--report", "--plot", "--figure", "--panel", "--size", "--results"}, name))
      continue;
    std::string value = fmt::to_string(fmt::join(option->results(), ","));
    if (name == "DATA" || name == "--test" || name.ends_with("-labels-file"))
      value = std::filesystem::path(value).filename();
    if (!option->get_positional()) line += " " + name;
    if (option->get_expected_max() > 0) line += " " + value;
  }
  return line;
}

std::optional<Point> parse_size(std::string_view text) {
  const std::vector<std::string> sides = split(text, "x");
  const Point size{parse<double>(sides.front()).value_or(0),
                   parse<double>(sides.back()).value_or(0)};
  if (sides.size() == 2 && size.x > 0 && size.y > 0 &&
      std::max(size.x, size.y) <= Figure::kMostInches)
    return size;
  return {};
}

std::optional<Sweep> parse_sweep(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) return {};
  return Sweep{std::string(text.substr(0, equals)), split(text.substr(equals + 1), ",")};
}

/// The type of the texts that `parse` accepts.
template <class Parse>
OptionType type_of(std::string wanted, Parse parse) {
  return {std::move(wanted), [parse](std::string_view text) {
            return parse(text) ? std::optional<std::string>(text) : std::nullopt;
          }};
}

struct CompareCommand {
  std::filesystem::path data, test, test_labels, plot, report, results;
  ReadOptions read;
  std::vector<std::string> names;
  CompareOptions options;
  std::optional<Generated> generated;
  FreshSamples samples;
  std::vector<FigureName> figures;
  std::string panel;
  std::optional<Point> inches;
  bool json = false;

  Comparison study() {
    std::optional<Dataset> rows;
    std::optional<Dataset> test_rows;
    if (!data.empty()) rows = announced(read_dataset(data, read));
    if (rows && !test.empty()) {
      const ReadOptions for_test{.header = read.header,
                                 .labels_file = test_labels,
                                 .encoding = read.encoding,
                                 .decimal = read.decimal};
      if (!read.labels_file.empty() && labels_file_of(test, for_test).empty() &&
          rows->schema.format == Format::kTable)
        throw Error("the test rows need their labels too. Give them with --test-labels-file.");
      test_rows = announced(read_dataset(test, rows->schema, Labelled::kYes, for_test));
    }
    ProgressLine progress("Comparing");
    options.train.progress = progress.callback();
    if (generated) {
      samples.generator = generator_of(*generated);
      return compare(samples, options);
    }
    if (!rows) return compare_builtin(options);
    return test_rows ? compare(*rows, *test_rows, options) : compare(*rows, options);
  }

  std::string title() const {
    if (generated) return fmt::format("Generated data ({})", name_of(*generated));
    return data.empty() ? "Built-in sample" : data.filename().string();
  }

  void run(const CLI::App& command) {
    const Outputs outputs({plot, report, results},
                          {data, test, test_labels, labels_file_of(data, read)}, json);
    read.lines = !report.empty();
    options.replay = read.lines || std::ranges::count(figures, FigureName::kOrders) > 0;
    const Comparison comparison = study();
    outputs.print(json ? to_json(comparison)
                       : (data.empty() ? title() + ": " : "") + to_text(comparison));

    const auto saved = [&](const std::string& what, const std::filesystem::path& path) {
      json ? print_notice(what + path.string()) : outputs.print(what + path.string() + '\n');
    };
    if (!results.empty()) {
      const std::string lines = to_csv(comparison);
      uninterrupted([&] { write_file(results, lines); });
      saved("Results: ", results);
    }
    if (!report.empty()) {
      const std::string page = to_html(comparison, title(), command_line(command));
      uninterrupted([&] { write_file(report, page); });
      saved("Report: ", report);
    }
    if (!plot.empty()) {
      Figure figure = comparison_figure(comparison, figures);
      if (!panel.empty()) figure = with_one_panel(figure, panel);
      figure.inches = inches;
      uninterrupted([&] { save_figure(figure, plot); });
      saved("Figure: ", plot);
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
  command.add_option("--test-labels-file", job->test_labels, "As --labels-file, for the test rows")
      ->needs("--test")
      ->option_text("FILE");
  CLI::Option* const generate =
      add_typed(
          command, "--generate", OptionType::one_of<Generated>(),
          [job](const std::string& name) { job->generated = parse<Generated>(name); },
          "Fresh rows for every repeat: " + OptionType::one_of<Generated>().wanted)
          ->excludes(data);
  CLI::Option* const rows =
      add_typed(
          command, "--rows", OptionType::whole_number(2),
          [job](const std::string& count) { job->samples.train_rows = std::stoll(count); },
          fmt::format("The training rows to generate (default: {})", job->samples.train_rows))
          ->needs(generate);
  add_numbers(command, "--sizes", "numbers of rows such as 20,50,200", job->options.sizes,
              "Numbers of training rows, for a learning curve, as in 20,50,200")
      ->excludes(rows);
  add_typed(
      command, "--sweep", type_of("an option and its values, as in hidden=16,32,64", parse_sweep),
      [job](const std::string& text) { job->options.sweep = *parse_sweep(text); },
      "Repeat the comparison for each value of a model option, as in hidden=16,32,64")
      ->excludes("--sizes")
      ->option_text("OPTION=A,B,C");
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
  CLI::Option* const plot = add_plot_option(command, job->plot, "a figure");
  const OptionType figure = OptionType::one_of<FigureName>();
  add_typed(
      command, "--figure", figure,
      [job](const std::string& name) { job->figures.push_back(*parse<FigureName>(name)); },
      "What to draw, each " + figure.wanted, /*list=*/true)
      ->needs(plot);
  command
      .add_option("--panel", job->panel, "Draw one panel alone: its number, or a word of its title")
      ->needs(plot)
      ->option_text("WORD");
  add_typed(
      command, "--size",
      type_of("a width and a height of up to 40 inches, as in 3.5x2.5", parse_size),
      [job](const std::string& text) { job->inches = parse_size(text); },
      "The figure's size in inches, as in 3.5x2.5")
      ->needs(plot)
      ->option_text("WxH");
  command
      .add_option("--results", job->results, "Write one row for each model, swept value and repeat")
      ->option_text("FILE.csv");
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
  command.get_option("--group")->excludes("--test");
  command.callback([job, &command] {
    ModelChoices models = job->options.models = job->names;
    if (models.empty()) models = default_models(job->options.train.metric);
    if (!job->report.empty()) models.emplace_back("perceptron");  // The report replays one.
    note_idle_options(job->options.train, models);
    job->run(command);
  });
}

}  // namespace perceptron::cli
