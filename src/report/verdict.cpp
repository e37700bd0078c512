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
  std::vector<std::string_view> curved;
  for (const ModelInfo& info : catalogue()) {
    if (info.is_curved && std::ranges::count(comparison.models, &info, &ModelStudy::info) == 0)
      curved.push_back(info.name);
  }
  if (curved.empty()) return sentence + ".";
  return fmt::format("{}; for curved boundaries, add {} to --models.", sentence,
                     fmt::join(curved, " or "));
}

std::string share_phrase(double share) {
  return share < 0.01 ? "under 1%" : percent(share, 0);
}

std::string on_margin(const Comparison& comparison) {
  const auto by_the_rule = [](const ModelStudy& m) {
    return m.info->training == Training::kMistakes && !m.info->is_curved;
  };
  const auto found = std::ranges::find_if(comparison.models, by_the_rule);
  if (found == comparison.models.end()) return "";
  const ModelStudy& reference = comparison.models[comparison.reference];
  const bool plain = reference.info == &plain_perceptron();
  const ModelStudy& model = plain ? reference : *found;  // Its variants make the same updates.
  const History& history = model.first->history;
  if (comparison.first.best.separable != Separable::kYes) {
    if (comparison.first.best.separable == Separable::kUndecided) return "";
    return fmt::format("So the perceptron never settles, and it was stopped after {}.",
                       counted(history.epochs(), "epoch"));
  }
  std::string updates = counted(history.updates(), "update");
  if (const std::optional<double> bound = comparison.first.novikoff_bound) {
    updates +=
        fmt::format(" (Novikoff's bound is {})",
                    *bound < 1e15 ? fmt::to_string(fmt::group_digits(static_cast<int64_t>(*bound)))
                                  : fmt::format("{:.2g}", *bound));
  }
  if (!history.converged()) {
    return fmt::format(
        "The perceptron hit its limit of {} after {}: raise --epochs, and it will converge.",
        counted(history.epochs(), "epoch"), updates);
  }
  if (!plain || !model.first->margin_share)
    return fmt::format("The perceptron stopped after {}.", updates);
  std::string sentence = fmt::format("The perceptron stopped after {} with {} of the best margin",
                                     updates, share_phrase(*model.first->margin_share));
  if (comparison.repeats > 1 && model.margin_share) {
    sentence += fmt::format(", and with {} on average", share_phrase(*model.margin_share));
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
      "No difference in test accuracy stands above the noise: {} cannot tell the other models "
      "from {}.",
      evidence, reference);
  const ModelStudy& leader = *std::ranges::max_element(
      comparison.models, {},
      [](const ModelStudy& model) { return model.difference ? model.difference->mean : 0; });
  if (leader.difference && leader.difference->mean >= 0.01) {
    text += fmt::format(" That does not make them equal: the best bet is {}, at {:+.1f} points.",
                        leader.info->name, 100 * leader.difference->mean);
  }
  return few_splits ? text + " More --repeats might tell." : text;
}

std::string on_differences(const Comparison& comparison) {
  const std::string_view reference = comparison.models[comparison.reference].info->name;
  std::vector<std::string> better;
  std::vector<std::string> worse;
  std::vector<std::string> level;
  for (const ModelStudy& model : comparison.models) {
    if (!model.difference) continue;
    const double points = 100 * model.difference->mean;
    if (!model.difference->holm.significant) {
      level.emplace_back(model.info->name);
    } else {
      (points > 0 ? better : worse)
          .push_back(
              fmt::format("{} ({:+.{}f})", model.info->name, points, std::abs(points) < 1 ? 2 : 1));
    }
  }
  if (better.empty() && worse.empty()) {
    return level.empty() ? "" : on_no_difference(comparison, reference);
  }
  std::vector<std::string> clauses;
  if (!better.empty())
    clauses.push_back(
        fmt::format("{} beat{} {}", listed(better), better.size() == 1 ? "s" : "", reference));
  if (!worse.empty())
    clauses.push_back(
        fmt::format("{} trail{} {}", listed(worse), worse.size() == 1 ? "s" : "", reference));
  return fmt::format(
      "In points of test accuracy, {} by more than the noise{}.", fmt::join(clauses, " and "),
      level.empty() ? "" : fmt::format("; {} cannot be told from it", listed(level)));
}

}  // namespace
}  // namespace report

std::string verdict(const Comparison& comparison) {
  std::vector sentences{report::on_separability(comparison), report::on_margin(comparison),
                        report::on_differences(comparison)};
  std::erase(sentences, "");
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string advice(const Trained& trained) {
  const History& history = trained.result.history;
  if (history.stop == Stop::kWorkLimit) {
    return fmt::format(
        "The solver reached its work limit before it could prove the optimum. Scale the "
        "features{}.",
        trained.result.info->uses_C ? ", or lower -C" : "");
  }
  if (history.stop != Stop::kEpochLimit) return "";
  return fmt::format(
      "Still making mistakes at the limit of {}. If the classes can be separated, raise "
      "--epochs; `perceptron compare` says whether they can, and which model does best.",
      counted(history.epochs(), "epoch"));
}

}  // namespace perceptron
