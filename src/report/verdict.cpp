#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "perceptron/report.h"
#include "report/words.h"
#include "support/list_some.h"

namespace perceptron {
namespace report {
namespace {

std::string score_of(const Comparison& comparison, const ModelStudy& model) {
  return shown(comparison.metric, model.score.mean(),
               is_percent(comparison.metric) ? extra_decimals(comparison) : 0);
}

/// What limits the comparison's power.
std::string evidence(const Comparison& comparison) {
  constexpr int64_t kFewRepeats = 20;
  if (comparison.design == Design::kFreshSamples) return repeats_phrase(comparison);
  const std::string rows =
      comparison.design == Design::kTestSet ? counted(comparison.test_rows, "test row")
      : comparison.groups > 0 && !comparison.copies_are_groups ? counted(comparison.groups, "group")
                                                               : counted(comparison.rows, "row");
  return comparison.repeats < kFewRepeats ? repeats_phrase(comparison) + " on " + rows : rows;
}

std::string on_too_few_rows(const Comparison& comparison) {
  std::vector<std::string> perfect;
  for (const ModelStudy& model : comparison.models) {
    if (model.first && model.first->train_accuracy == 1) perfect.push_back(model.spec.name);
  }
  return fmt::format(
      "{} are too few to hold any out, so each model is trained on all of them, and nothing here "
      "says how it would do on new rows. {} get{} every row right.",
      counted(comparison.rows, "row"), perfect.empty() ? "No model" : listed(perfect),
      perfect.size() > 1 ? "" : "s");
}

/// Why a model is not significantly behind the best, although one with a better mean is.
std::string on_wide_intervals(const Comparison& comparison) {
  double least_significant = INFINITY;
  for (const ModelStudy& model : comparison.models) {
    if (model.behind && model.behind->significant && model.behind->mean > 0)
      least_significant = std::min(least_significant, model.behind->mean);
  }
  std::string text;
  for (const ModelStudy& model : comparison.models) {
    if (!model.behind || model.behind->significant || model.behind->mean <= least_significant)
      continue;
    const auto [low, high] = model.behind->joint_interval;
    if (!std::isfinite(low)) continue;
    text += fmt::format(
        " The lead over {} is larger, but less certain, because it varies more among the repeats "
        "and "
        "rows: it may be anywhere from {} to {}{}.",
        model.spec.name, shown_gain(comparison.metric, low), shown_gain(comparison.metric, high),
        is_percent(comparison.metric) ? " points" : "");
  }
  return text;
}

std::string on_best(const Comparison& comparison) {
  const ModelStudy& best = comparison.models[comparison.best];
  if (best.measured.empty()) return "";
  const std::string& name = best.spec.name;
  const std::string result =
      fmt::format("a test {} of {}", label_of(comparison.metric), score_of(comparison, best));
  std::vector<std::string> level, worse, starred;
  for (const ModelStudy& model : comparison.models) {
    if (!model.behind || 2 * std::ssize(model.test_accuracies) < comparison.repeats) continue;
    if (comparison.repeats == 1 && !std::isfinite(model.behind->interval.low)) {
      return fmt::format(
          "{} leads with {}, but one run cannot show how much of that is the seed. More repeats "
          "would.",
          name, result);
    }
    const bool behind = model.behind->significant && model.behind->mean > 0;
    (behind ? worse : level)
        .push_back(fmt::format("{} ({})", model.spec.name, score_of(comparison, model)));
    if (model.difference && model.difference->significant && model.difference->mean > 0)
      starred.push_back(model.spec.name);
  }
  if (level.empty() && worse.empty()) return fmt::format("{} has {}.", name, result);
  std::string text =
      worse.empty()
          ? fmt::format(
                "No model is clearly best. {} leads with {}, but with {} it is not significantly "
                "different from {}.",
                name, result, evidence(comparison), listed(level))
          : fmt::format(
                "{} is best, with {}. It is significantly better than {}{}.", name, result,
                listed(worse),
                level.empty() ? "" : ", but not significantly different from " + listed(level));
  text += on_wide_intervals(comparison);
  if (!starred.empty() && !(best.difference && best.difference->significant)) {
    text += fmt::format(" Significantly better than {}: {}.",
                        comparison.models[comparison.reference].spec.name, listed(starred));
  }
  return text;
}

std::string on_baseline(const Comparison& comparison) {
  const std::optional<Difference>& gain = comparison.baseline.behind;
  if (!gain) return "";
  const Schema& schema = comparison.first.encoder.schema;
  const std::string guess = comparison.metric == Metric::kLogLoss
                                ? "always giving the classes' fractions"
                            : comparison.metric == Metric::kF1 && schema.outputs() == 1
                                ? "always answering " + schema.classes[1]
                                : "always answering the commonest class";
  return fmt::format("{} {} {}, which gets {}.",
                     comparison.repeats == 1
                         ? "In this run, " + comparison.models[comparison.best].spec.name
                         : comparison.models[comparison.best].spec.name,
                     !gain->significant ? "is not shown to beat"
                     : gain->mean > 0   ? "beats"
                                        : "is worse than",
                     guess, score_of(comparison, comparison.baseline));
}

/// What it means that the rows are separable.
std::string on_gap(const Comparison& comparison, const std::string& line) {
  if (comparison.fresh_separable == Separable::kYes) {
    return fmt::format(
        ", and one separates {} too. So the classes have a true gap, where a wide margin pays.",
        counted(comparison.test_rows, "fresh row"));
  }
  if (comparison.fresh_separable == Separable::kNo) {
    return fmt::format(
        ", but none separates {}. So the gap is luck, and the widest margin rests on a few "
        "untypical rows.",
        counted(comparison.test_rows, "fresh row"));
  }
  // Cover (1965): most labellings of up to 2·(features + 1) rows are separable.
  const int64_t features = comparison.first.train_x.size(1);
  if (comparison.design == Design::kWhole) return ".";
  if (comparison.rows > 2 * (features + 1))
    return ". Only more rows could show whether the classes truly lie apart, or only these rows "
           "do.";
  return fmt::format(
      ". That is no sign of a true gap: with {}, a {} separates most labellings of so few rows.",
      counted(features, "feature"), line);
}

/// What it means that they are not.
std::string on_overlap(const Comparison& comparison) {
  const auto is_nonlinear = [](const ModelStudy& model) { return model.spec.is_nonlinear; };
  const std::vector<ModelStudy>& models = comparison.models;
  if (std::ranges::none_of(models, is_nonlinear)) {
    return "Either the classes overlap or their boundary is nonlinear; to find out, try the model "
           "kernel or multilayer.";
  }
  if (comparison.design == Design::kWhole) return "";
  const bool linear_ones_lose = std::ranges::all_of(models, [&](const ModelStudy& model) {
    return is_nonlinear(model) || model.measured.empty() ||
           (model.behind && model.behind->significant);
  });
  if (linear_ones_lose) return "A nonlinear model beats every linear one here.";
  return is_nonlinear(models[comparison.best])
             ? "A nonlinear model is ahead, but these rows and repeats are too few to be sure."
             : "No nonlinear model beats the linear ones, which suggests that the classes overlap.";
}

std::string on_separability(const Comparison& comparison) {
  if (!comparison.has_linear_model()) return "";
  const std::string line = comparison.first.train_x.size(1) == 2 ? "line" : "hyperplane";
  const bool binary = comparison.first.encoder.schema.outputs() == 1;
  const std::string job = fmt::format("separates {} in these {}",
                                      binary ? "the two classes" : "every class from the rest",
                                      counted(comparison.rows, "row"));
  if (comparison.separable == Separable::kYes)
    return fmt::format("A {} {}{}", line, job, on_gap(comparison, line));
  if (comparison.separable == Separable::kUndecided) {
    return fmt::format("Whether a {} {} is undecided: the work limit came first.", line, job);
  }
  std::string sentence = fmt::format("No {} {}", line, job);
  if (comparison.separable_repeats > 0) {
    sentence += fmt::format(", though one does on the training rows of {} of {}",
                            comparison.separable_repeats, repeats_phrase(comparison));
  }
  const std::string meaning = on_overlap(comparison);
  return sentence + (meaning.empty() ? "." : ". " + meaning);
}

std::string fraction_phrase(double fraction) {
  return fraction < 0.01 ? "under 1%" : percent(fraction, 0);
}

std::string on_margin(const Comparison& comparison) {
  const auto by_the_rule = [](const ModelStudy& m) {
    const auto* const layer =
        m.first ? dynamic_cast<const PerceptronImpl*>(m.first->model.get()) : nullptr;
    return layer != nullptr && layer->options.required_margin() == 0;
  };
  // Novikoff's bound is for a start at zero, and steps of one size.
  const auto is_bounded = [](const ModelStudy& m) {
    const PerceptronOptions& options = dynamic_cast<const PerceptronImpl&>(*m.first->model).options;
    return options.bias_share() == 1 && options.init() == Init::kZeros &&
           !m.spec.settings().get<bool>("balanced");
  };
  const auto found = std::ranges::find_if(comparison.models, by_the_rule);
  if (found == comparison.models.end()) return "";
  const ModelStudy& reference = comparison.models[comparison.reference];
  const bool plain = reference.spec.family() == "perceptron" && by_the_rule(reference);
  const ModelStudy& model = plain ? reference : *found;  // Its variants make the same updates.
  const History& history = model.first->history;
  if (comparison.first.best.separable != Separable::kYes) {
    if (comparison.first.best.separable == Separable::kUndecided) return "";
    return fmt::format(
        "The perceptron cannot converge on such rows. It was stopped after {}, with weights that "
        "follow its last few mistakes.",
        counted(history.epochs(), "epoch"));
  }
  std::string updates = counted(history.updates(), "update");
  if (const std::optional<double> bound = comparison.first.novikoff_bound;
      bound && is_bounded(model)) {
    updates +=
        fmt::format(" (Novikoff's bound is {})",
                    *bound < 1e15 ? fmt::to_string(fmt::group_digits(static_cast<int64_t>(*bound)))
                                  : fmt::format("{:.2g}", *bound));
  }
  if (!history.converged()) {
    return fmt::format(
        "The perceptron hit its limit of {} after {}: with more epochs it will converge.",
        counted(history.epochs(), "epoch"), updates);
  }
  if (!plain || !model.first->margin_share)
    return fmt::format("The perceptron stopped after {}.", updates);
  std::string sentence = fmt::format("The perceptron stopped after {} with {} of the best margin",
                                     updates, fraction_phrase(*model.first->margin_share));
  if (comparison.repeats > 1 && model.margin_share) {
    sentence += fmt::format(", and with {} on average", fraction_phrase(*model.margin_share));
    if (model.separating_repeats < comparison.repeats)
      sentence += fmt::format(" over the {} of {} repeats where it separated the rows",
                              model.separating_repeats, comparison.repeats);
  }
  return sentence + ".";
}

std::string on_copies(const Comparison& comparison) {
  if (comparison.copies == 0) return "";
  const bool one = comparison.copies == 1;
  if (comparison.design == Design::kTestSet) {
    return fmt::format("{} {} a training row, which flatters a model that memorizes.",
                       counted(comparison.copies, "test row"), one ? "copies" : "copy");
  }
  const std::string start = fmt::format("{} {} an earlier row", counted(comparison.copies, "row"),
                                        one ? "copies" : "copy");
  if (comparison.groups == 0)
    return start + ". That is expected of such columns, so they are split like any others.";
  if (!comparison.copies_are_groups) return start + "; the splits follow the groups.";
  return fmt::format(
      "{}. Copies stay on one side of each split, so that memorizing them earns nothing{}.", start,
      comparison.expected_copies == 0
          ? ""
          : fmt::format(", but for {} that are expected of such columns",
                        grouped(comparison.expected_copies)));
}

std::string on_untested_classes(const Comparison& comparison) {
  std::vector<std::string> names;
  for (size_t k = 0; comparison.design == Design::kSplits && k < comparison.class_rows.size();
       ++k) {
    if (comparison.class_rows[k] == 1) names.push_back(comparison.first.encoder.schema.classes[k]);
  }
  return names.empty()
             ? ""
             : fmt::format("A class with only one row is never tested: {}.", list_some(names));
}

std::string on_dominant_class(const Comparison& comparison) {
  if (std::ranges::count_if(comparison.class_rows, [](int64_t rows) { return rows > 1; }) < 2)
    return "";
  const ModelStudy& best = comparison.models[comparison.best];
  if (comparison.metric != Metric::kAccuracy || !best.measured.contains(Metric::kBalancedAccuracy))
    return "";
  return fmt::format(
      "One class has {} of the rows, so accuracy says little about the rest: {} has a balanced "
      "accuracy of {}.",
      percent(static_cast<double>(std::ranges::max(comparison.class_rows)) /
              static_cast<double>(comparison.rows)),
      best.spec.name,
      percent(Estimate::student(best.measured.at(Metric::kBalancedAccuracy)).mean()));
}

std::string on_collapse(const Comparison& comparison) {
  std::vector<std::string> failures;
  for (const ModelStudy& model : comparison.models) {
    if (model.collapsed_repeats == 0) continue;
    failures.push_back(fmt::format("{} in {} of {}", model.spec.name, model.collapsed_repeats,
                                   counted(comparison.repeats, "run")));
  }
  if (failures.empty()) return "";
  return fmt::format("Training ended no better than guessing the commonest class for {}.",
                     listed(failures));
}

std::string on_sweep(const Comparison& comparison) {
  if (comparison.by_value.size() < 2 || comparison.design == Design::kWhole) return "";
  const auto top = std::ranges::max_element(comparison.by_value, {}, [](const Comparison& step) {
    return (step.metric == Metric::kLogLoss ? -1 : 1) * step.models[step.best].score.mean();
  });
  const ModelStudy& best = top->models[top->best];
  return fmt::format(
      "Over the sweep, {} has the best mean, {}, at {}={}. That choice was made on the test rows, "
      "so the figure is a little optimistic.",
      best.spec.name, score_of(*top, best), comparison.sweep.option,
      comparison.sweep.values[top - comparison.by_value.begin()]);
}

/// Whether only linear models were tried, and the best of them still makes over half of the errors
/// that guessing makes. That matters more than which of them leads.
bool no_line_works(const Comparison& comparison) {
  const ModelStudy& best = comparison.models[comparison.best];
  const auto is_nonlinear = [](const ModelStudy& model) { return model.spec.is_nonlinear; };
  return comparison.separable == Separable::kNo && !best.measured.empty() &&
         std::ranges::none_of(comparison.models, is_nonlinear) &&
         comparison.metric == Metric::kAccuracy &&
         2 * (1 - best.test_accuracy.mean()) > 1 - comparison.commonest_accuracy;
}

std::string joined(std::vector<std::string> sentences) {
  std::erase(sentences, "");
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace

std::vector<std::string> verdict_paragraphs(const Comparison& comparison) {
  const std::string size =
      !comparison.by_size.empty()
          ? fmt::format("From {}:", counted(comparison.train_rows, "training row"))
      : !comparison.by_value.empty()
          ? fmt::format("With {}={}:", comparison.sweep.option, comparison.sweep.values.back())
          : "";
  std::vector paragraphs{comparison.design == Design::kWhole
                             ? on_too_few_rows(comparison)
                             : joined({size, on_best(comparison), on_baseline(comparison)}),
                         joined({on_separability(comparison), on_margin(comparison)}),
                         joined({on_untested_classes(comparison), on_dominant_class(comparison),
                                 on_copies(comparison), on_collapse(comparison)}),
                         on_sweep(comparison)};
  if (no_line_works(comparison)) std::swap(paragraphs[0], paragraphs[1]);
  std::erase(paragraphs, "");
  return paragraphs;
}

}  // namespace report

std::string verdict(const Comparison& comparison) {
  return report::joined(report::verdict_paragraphs(comparison));
}

std::string advice(const Trained& trained) {
  const History& history = trained.result.history;
  if (history.collapsed) {
    return "Training failed: on its own rows, the network is no better than guessing the commonest "
           "class. Try the default options, wider layers or more `epochs`.";
  }
  if (history.stop == Stop::kWorkLimit) {
    return fmt::format(
        "The solver reached its work limit before it could prove the optimum. Scale the "
        "features{}.",
        trained.result.C ? ", or lower `C`" : "");
  }
  const std::vector<ClassScores>& classes = trained.evaluation.classes;
  const auto unused = std::ranges::find_if(
      classes, [](const ClassScores& one) { return one.rows > 0 && !one.precision; });
  if (unused != classes.end()) {
    return fmt::format(
        "The model never answers {}, not even on its own rows. If that class matters, try "
        "`balanced`{}.",
        unused->name, classes.size() == 2 ? " or `threshold=auto`" : "");
  }
  if (history.stop != Stop::kEpochLimit || history.epochs() == 0 || trained.chose_model) return "";
  return fmt::format(
      "Still making mistakes at the limit of {}. If the classes can be separated, raise "
      "`epochs`; compare says whether they can, and which model does best.",
      counted(history.epochs(), "epoch"));
}

}  // namespace perceptron
