#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "perceptron/report.h"
#include "report/words.h"

namespace perceptron {
namespace report {
namespace {

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = items.back();
  items.pop_back();
  return fmt::format("{} and {}", fmt::join(items, ", "), last);
}

std::string on_separability(const Comparison& comparison) {
  const std::string line = comparison.first.train_x.size(1) == 2 ? "line" : "hyperplane";
  const bool binary = comparison.first.encoder.schema.outputs() == 1;
  const std::string job = fmt::format("separates {} in these {}",
                                      binary ? "the two classes" : "every class from the rest",
                                      counted(comparison.rows, "row"));
  if (comparison.separable == Separable::kYes) return fmt::format("A {} {}.", line, job);
  if (comparison.separable == Separable::kUndecided) {
    return fmt::format("Whether a {} {} is undecided: the work limit came first.", line, job);
  }
  std::string sentence = fmt::format("No {} {}", line, job);
  if (comparison.separable_repeats > 0) {
    sentence += fmt::format(", though one does on the training rows of {} of {}",
                            comparison.separable_repeats, repeats_phrase(comparison));
  }
  std::vector<std::string_view> untried;
  for (const ModelSpec& spec : catalogue()) {
    if (spec.is_nonlinear && spec.training == Training::kMistakes) untried.push_back(spec.name);
  }
  if (std::ranges::any_of(comparison.models,
                          [](const ModelStudy& m) { return m.spec.is_nonlinear; }))
    return sentence + ".";
  return fmt::format("{}; for a nonlinear boundary, try the model {}.", sentence,
                     fmt::join(untried, " or "));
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
    return fmt::format("So the perceptron never converges, and it was stopped after {}.",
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

std::string on_no_difference(const Comparison& comparison, std::string_view reference) {
  const bool few_splits = comparison.design == Design::kSplits && comparison.repeats < 20;
  std::string evidence = repeats_phrase(comparison);
  if (comparison.design == Design::kSplits) {
    evidence = (few_splits ? evidence + " of " : "") + counted(comparison.rows, "row");
  }
  if (comparison.bootstrapped) evidence = counted(comparison.test_rows, "test row");
  std::string text = fmt::format(
      "No difference in test accuracy is significant: {} cannot tell the other models "
      "from {}.",
      evidence, reference);
  const ModelStudy& leader = *std::ranges::max_element(
      comparison.models, {},
      [](const ModelStudy& model) { return model.difference ? model.difference->mean : 0; });
  if (leader.difference && leader.difference->mean >= 0.01) {
    text += fmt::format(" That does not make them equal: {} leads by {:.1f} points.",
                        leader.spec.name, 100 * leader.difference->mean);
  }
  return few_splits ? text + " More repeats might tell." : text;
}

std::string on_differences(const Comparison& comparison) {
  const std::string_view reference = comparison.models[comparison.reference].spec.name;
  std::vector<std::string> better;
  std::vector<std::string> worse;
  std::vector<std::string> level;
  for (const ModelStudy& model : comparison.models) {
    if (!model.difference) continue;
    const double points = 100 * model.difference->mean;
    if (!model.difference->holm.significant) {
      level.emplace_back(model.spec.name);
    } else {
      (points > 0 ? better : worse)
          .push_back(fmt::format("{} ({:+.{}f} points)", model.spec.name, points,
                                 std::abs(points) < 1 ? 2 : 1));
    }
  }
  if (better.empty() && worse.empty()) {
    return level.empty() ? "" : on_no_difference(comparison, reference);
  }
  std::vector<std::string> sentences;
  if (!better.empty())
    sentences.push_back(
        fmt::format("Significantly more accurate than {}: {}.", reference, listed(better)));
  if (!worse.empty())
    sentences.push_back(
        fmt::format("Significantly less accurate than {}: {}.", reference, listed(worse)));
  if (!level.empty())
    sentences.push_back(fmt::format("No significant difference: {}.", listed(level)));
  return fmt::to_string(fmt::join(sentences, " "));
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

}  // namespace
}  // namespace report

std::string verdict(const Comparison& comparison) {
  std::vector sentences{report::on_separability(comparison), report::on_margin(comparison),
                        report::on_differences(comparison), report::on_collapse(comparison)};
  std::erase(sentences, "");
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string advice(const Trained& trained) {
  const History& history = trained.result.history;
  if (history.collapsed) {
    return "Training failed: on its own rows, the network is no better than guessing the commonest "
           "class. Try the default `lr`, more `epochs`, or shuffled rows.";
  }
  if (history.stop == Stop::kWorkLimit) {
    return fmt::format(
        "The solver reached its work limit before it could prove the optimum. Scale the "
        "features{}.",
        trained.result.C ? ", or lower `C`" : "");
  }
  if (history.stop != Stop::kEpochLimit || history.epochs() == 0) return "";
  return fmt::format(
      "Still making mistakes at the limit of {}. If the classes can be separated, raise "
      "`epochs`; compare says whether they can, and which model does best.",
      counted(history.epochs(), "epoch"));
}

}  // namespace perceptron
