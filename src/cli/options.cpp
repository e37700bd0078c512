#include "cli/options.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "cli/terminal.h"
#include "perceptron/error.h"
#include "perceptron/figure.h"
#include "support/lowercase.h"
#include "support/split.h"

namespace perceptron::cli {
namespace {

/// "-C", "--bias-share", or for `off`, "--no-shuffle".
std::string flag_of(std::string name, bool off = false) {
  std::ranges::replace(name, '_', '-');
  return (off ? "--no-" : name.size() == 1 ? "-" : "--") + name;
}

std::string flag_of(const Option& option) {
  return flag_of(option.name, option.default_value == "true");
}

/// An option of the catalogue, with the models that take it and their defaults.
struct SharedOption {
  Option option;
  std::vector<std::string> models;
  std::set<std::string> defaults;
};

std::vector<SharedOption> catalogue_options() {
  std::vector<SharedOption> all;
  for (const ModelSpec& spec : catalogue()) {
    for (const Option& option : spec.table()) {
      auto found = std::ranges::find_if(
          all, [&](const auto& one) { return one.option.name == option.name; });
      if (found == all.end()) found = all.insert(found, {.option = option});
      found->models.push_back(spec.name);
      found->defaults.insert(option.default_value);
    }
  }
  return all;
}

void add_model_option(CLI::App& command, const SharedOption& shared, Settings& settings) {
  const Option& option = shared.option;
  const auto set = [&settings, name = option.name](const std::string& value) {
    settings[name] = value;
  };
  if (const std::optional<bool> usual = parse<bool>(option.default_value)) {
    command.add_flag_callback(
        flag_of(option), [=] { set(*usual ? "false" : "true"); },
        *usual ? "Do not " + lowercase(option.help) : option.help);
    return;
  }
  std::string help = option.help;
  if (option.type.wanted.starts_with("one of")) help += ": " + option.type.wanted;
  const std::string usual = shared.defaults.size() > 1 ? "each model's own" : option.default_value;
  if (!usual.empty()) help += " (default: " + usual + ")";
  add_typed(command, flag_of(option), option.type, set, help);
}

}  // namespace

CLI::Option* as_list(CLI::Option* option, const std::string& shape) {
  return option->delimiter(',')->allow_extra_args(false)->option_text(shape);
}

void add_read_options(CLI::App& command, ReadOptions& options, bool training) {
  command.option_defaults()->group("Reading");
  if (training) {
    command
        .add_option("--label", options.label,
                    "The label column, by name or number from 1 (default: the last)")
        ->option_text("COLUMN");
    as_list(command.add_option("--ignore", options.ignore, "Columns to leave out"), "A,B");
    as_list(command.add_option(
                "--keep", options.keep,
                "Columns to keep although they look like ids or dates, or have an outlier"),
            "A,B");
    as_list(command.add_option("--categorical", options.categorical,
                               "Columns to read as categories, exactly as written"),
            "A,B");
    as_list(command.add_option("--text", options.text,
                               "Columns of free text (default: those of sentences)"),
            "A,B");
    command
        .add_option("--group", options.group,
                    "Rows that agree in this column stay on one side of a split")
        ->option_text("COLUMN");
    command.add_option("--positive", options.positive, "This class against the rest")
        ->option_text("CLASS");
  }
  command.add_flag_callback(
      "--header", [&options] { options.header = true; }, "The first row names the columns");
  command.add_flag_callback(
      "--no-header", [&options] { options.header = false; },
      "The first row is data (default: the rows tell)");
  command
      .add_option("--labels-file", options.labels_file,
                  "One label for each row (default for IDX: by its usual name)")
      ->option_text("FILE");
  command
      .add_option("--encoding", options.encoding, "Such as latin1, gbk or utf-16 (default: UTF-8)")
      ->option_text("NAME");
  add_typed(
      command, "--decimal", OptionType::one_of({"point", "comma"}),
      [&options](const std::string& name) { options.decimal = name == "point" ? '.' : ','; },
      "The decimal mark, point or comma (default: the cells tell)");
  add_numbers(command, "--skip-lines", "line numbers such as 1,2", options.skip_lines,
              "Lines to leave out, by number from 1, as in 1,2");
}

CLI::Option* add_numbers(CLI::App& command, const std::string& flag, const std::string& wanted,
                         std::vector<int64_t>& numbers, const std::string& help) {
  OptionType type = OptionType::whole_number(1);
  type.wanted = wanted;
  const auto add = [&numbers](const std::string& item) { numbers.push_back(std::stoll(item)); };
  return add_typed(command, flag, type, add, help, /*list=*/true);
}

CLI::Option* add_plot_option(CLI::App& command, std::filesystem::path& path,
                             const std::string& what) {
  return command.add_option("--plot", path, "Draw " + what + ": .png, .svg or .pdf")
      ->check([](const std::string& name) {
        return image_format(name) ? "" : "the name must end in .png, .svg or .pdf";
      })
      ->option_text("FILE");
}

CLI::Option* add_typed(CLI::App& command, const std::string& flag, const OptionType& type,
                       const std::function<void(const std::string&)>& set, const std::string& help,
                       bool list) {
  const auto check_and_set = [=](const std::string& text) {
    try {
      for (const std::string& item : list ? split(text, ",") : std::vector{text})
        set(type.checked(item));
    } catch (const Error& error) {
      throw CLI::ValidationError(flag + " " + error.what());
    }
  };
  return command.add_option_function<std::string>(flag, check_and_set, help)
      ->option_text(list ? "A,B" : "X");
}

void add_train_options(CLI::App& command, TrainOptions& options) {
  command.option_defaults()->group("Training");
  add_typed(
      command, "--scale", OptionType::one_of<Scaling>(),
      [&options](const std::string& name) { options.scaling = parse<Scaling>(name); },
      "standard (default for tables), max-abs (for LIBSVM and IDX) or none");
  add_typed(
      command, "--metric", OptionType::one_of<Metric>(),
      [&options](const std::string& name) { options.metric = parse<Metric>(name); },
      "What is compared and tuned: " + OptionType::one_of<Metric>().wanted);
  add_typed(
      command, "--device", OptionType::one_of({"cpu", "cuda"}),
      [&options](const std::string& name) { options.device = at::Device(name); },
      "Where the exact solvers, the kernel perceptron and the networks train: cpu (default) or "
      "cuda");
  const OptionType seed{"a whole number from 0", [](std::string_view text) {
                          return parse<uint64_t>(text) ? std::optional<std::string>(text)
                                                       : std::nullopt;
                        }};
  add_typed(
      command, "--seed", seed,
      [&options](const std::string& text) { options.seed = *parse<uint64_t>(text); },
      "Sets the splits, the row order and any random start (default: 0)");

  command.option_defaults()->group(
      "For every model that takes it; for one alone, write NAME:option=value");
  for (const SharedOption& shared : catalogue_options())
    add_model_option(command, shared, options.settings);
  command.get_option("--tune")->excludes("-C")->option_text(" ");
}

void add_threads_option(CLI::App& command) {
  add_typed(
      command, "--threads", OptionType::whole_number(1, 1024),
      [](const std::string& count) { at::set_num_threads(std::stoi(count)); },
      "Threads to use (default: one a core)");
}

void note_idle_options(const TrainOptions& options, const ModelChoices& models) {
  for (const SharedOption& shared : catalogue_options()) {
    const std::string& name = shared.option.name;
    const auto takes = [&](const ModelSpec& spec) { return spec.takes(name); };
    const auto uses = [&](const ModelSpec& spec) {
      return takes(spec) && !spec.chosen.contains(name);
    };
    if (!options.settings.contains(name) || std::ranges::any_of(models, uses)) continue;
    print_notice(fmt::format("{} does nothing here. {}", flag_of(shared.option),
                             std::ranges::any_of(models, takes)
                                 ? "Each model has a value of its own."
                                 : fmt::format("It is for {}.", fmt::join(shared.models, ", "))));
  }
}

std::string with_flags(std::string_view message) {
  static const std::set<std::string> kFlags = [] {
    CLI::App app;
    add_compare(app);
    add_predict(app);
    std::set<std::string> flags;
    for (const int i : {0, 1}) {
      for (const CLI::Option* option : app.get_subcommand(i)->get_options())
        flags.insert(option->get_name());
    }
    return flags;
  }();
  const std::vector<std::string> parts = split(message, "`");
  std::string text = parts[0];
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::vector<std::string> sides = split(parts[i], "=");
    const std::string flag = flag_of(sides[0], sides.back() == "false");
    const std::string value = sides.size() == 2 && !parse<bool>(sides[1]) ? " " + sides[1] : "";
    text +=
        i + 1 < parts.size() && kFlags.contains(flag) ? flag + value + parts[++i] : "`" + parts[i];
  }
  return text;
}

CLI::Validator model_name() {
  return {[](const std::string& name) -> std::string {
            try {
              find_model(name);
              return "";
            } catch (const Error& error) {
              return error.what();
            }
          },
          ""};
}

std::string models_help() {
  std::string text = "Models:\n";
  for (const ModelSpec& spec : catalogue())
    text += fmt::format("  {:<14}{}\n", spec.name, spec.summary);
  return text;
}

}  // namespace perceptron::cli
