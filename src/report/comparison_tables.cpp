#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "report/words.h"

namespace perceptron::report {
namespace {

std::string meaning_of(Metric metric, const Schema& schema) {
  const std::string of =
      schema.outputs() == 1 ? "For the class " + schema.classes[1] : "Averaged over the classes";
  switch (metric) {
    case Metric::kAccuracy:
      return "The fraction of test rows that get the right class.";
    case Metric::kBalancedAccuracy:
      return "The mean of each class's own accuracy, so a rare class counts as much as a common "
             "one.";
    case Metric::kF1:
      return of + ": the harmonic mean of precision and recall. 1 is perfect.";
    case Metric::kAuc:
      return of +
             ": the chance that one of its rows outscores another row. 0.5 is guessing, and 1 is "
             "perfect.";
    case Metric::kAveragePrecision:
      return of +
             ": the area under the precision-recall curve. Guessing gets the class's fraction of "
             "the rows.";
    case Metric::kLogLoss:
      break;
  }
  return "The mean of −ln(the probability given to the true class). Lower is better.";
}

/// Drops the columns that apply to no model, such as the margin of a network, and their entries in
/// the glossary.
void drop_empty_columns(Table& table) {
  for (size_t j = table.rows[0].size(); j-- > 1;) {
    if (std::ranges::any_of(std::span(table.rows).subspan(1),
                            [&](const auto& row) { return row[j] != "-"; }))
      continue;
    std::erase_if(table.glossary,
                  [&](const auto& entry) { return entry.first == table.rows[0][j]; });
    for (auto& row : table.rows) row.erase(row.begin() + static_cast<int64_t>(j));
  }
}

Table first_split_table(const Comparison& comparison) {
  const FirstSplit& first = comparison.first;
  const std::string training = counted(first.train_y.numel(), "training row");
  Table table{
      .caption =
          comparison.design == Design::kWhole
              ? fmt::format("Accuracy on all {}", training)
              : fmt::format("Accuracy {}: {}, {}",
                            comparison.design == Design::kTestSet ? "in one run" : "on one split",
                            training, counted(first.test_y.numel(), "test row")),
      .rows = {{"model", "train", "test", "margin", "of best", "updates", "epochs", "converged",
                "time"}},
      .glossary = {
          {"train, test",
           "Accuracy on the rows that the model learned from, and on rows that it never saw."},
          {"margin", "The distance from the boundary to the nearest training row, after encoding."},
          {"of best", "That margin as a fraction of the widest there is."},
          {"updates", "The mistakes that changed the weights."},
          {"epochs", "The passes over the training rows."},
          {"converged",
           "Whether training had an epoch with no mistake, or a solver proved its optimum."}}};
  const auto any_has = [&](const char* option, const char* otherwise) {
    return std::ranges::any_of(comparison.models, [&](const ModelStudy& model) {
      return model.spec.chosen.get_if_set<std::string>(option).value_or(otherwise) != otherwise;
    });
  };
  const bool tuned = any_has("tune", "false");
  const bool thresholds = any_has("threshold", "");
  if (tuned)
    table.rows[0].push_back(
        table.glossary
            .emplace_back("tuned",
                          "The value that cross-validation chose on these training rows. C is the "
                          "weight of the loss against the penalty, and lr is the learning rate.")
            .first);
  if (thresholds)
    table.rows[0].push_back(
        table.glossary
            .emplace_back(
                "threshold",
                "A row is positive from this score, or for a logistic model this probability.")
            .first);
  for (const ModelStudy& model : comparison.models) {
    auto& row = table.rows.emplace_back(table.rows[0].size(), "-");
    row[0] = model.spec.name;
    if (!model.first) continue;
    const ModelResult& result = *model.first;
    const History& history = result.history;
    const bool separates = result.margin_share && *result.margin_share > 0;
    row = {row[0],
           percent(result.train_accuracy),
           percent(result.test_accuracy),
           result.margin ? fmt::format("{:.4f}", *result.margin) : "-",
           percent(separates ? result.margin_share : std::nullopt, 0),
           counts_updates(result) ? grouped(history.updates()) : "-",
           history.epochs() > 0 ? grouped(history.epochs()) : "-",
           ending(history),
           duration(result.fit_seconds)};
    if (tuned)
      row.push_back(result.tuned ? fmt::format("{}={}", model.spec.tunable().option, *result.tuned)
                                 : "-");
    if (thresholds) row.push_back(significant_digits(result.decision.level()));
    if (result.margin.value_or(0) < 0)
      table.footnote = fmt::format(
          "A negative margin is how far the worst training row lies on the wrong side{}.",
          first.encoder.schema.outputs() > 1 ? " of some class's hyperplane against the rest" : "");
  }
  drop_empty_columns(table);
  return table;
}

std::string on_partial_models(const Comparison& comparison) {
  std::string text;
  for (const ModelStudy& model : comparison.models) {
    const int64_t count = std::ssize(model.test_accuracies);
    if (count == comparison.repeats) continue;
    text += count == 0
                ? fmt::format(" {} exists only for separable training rows.", model.spec.name)
                : fmt::format(" {} is compared on the {} where it exists.", model.spec.name,
                              grouped(count));
  }
  return text;
}

Table repeats_table(const Comparison& comparison) {
  const std::string& reference = comparison.models[comparison.reference].spec.name;
  const Metric metric = comparison.metric;
  const int extra = extra_decimals(comparison);
  Table table{
      .caption =
          fmt::format("Over {} of {} training and {}", repeats_phrase(comparison),
                      grouped(comparison.train_rows), counted(comparison.test_rows, "test row")),
      .rows = {{"model", label_of(metric), "std. dev.", "gain", "95% interval", "won/tied/lost"}},
      .glossary = {{label_of(metric), meaning_of(metric, comparison.first.encoder.schema)},
                   {"std. dev.", "How much that varies from one repeat to the next."},
                   {"gain", fmt::format("How much better than {} the model is, on the same rows.",
                                        reference)},
                   {"95% interval",
                    "Where the true gain probably lies. A * marks an interval that leaves out "
                    "zero: a significant difference."},
                   {"won/tied/lost",
                    fmt::format("The repeats on which it did better than {}, as well, and worse.",
                                reference)},
                   {baseline_name(comparison),
                    "What guessing gets, with no look at the features. A useful model beats it."}}};
  const std::span others = std::span(comparison.measures).subspan(1);
  for (const Metric other : others) {
    table.rows[0].push_back(label_of(other));
    table.glossary.emplace_back(label_of(other),
                                meaning_of(other, comparison.first.encoder.schema));
  }
  const auto add = [&](const std::string& name, const ModelStudy& model) {
    auto& row = table.rows.emplace_back(table.rows[0].size(), "-");
    row[0] = name;
    if (model.measured.empty()) return;
    row[1] = shown(metric, model.score.mean(), extra);
    if (model.test_accuracies.size() > 1) row[2] = shown(metric, model.score.deviation(), extra);
    for (size_t j = 0; j < others.size(); ++j)
      row[6 + j] = shown(others[j], Estimate::student(model.measured.at(others[j])).mean());
    if (!model.difference) return;
    const Difference& gain = *model.difference;
    row[3] = shown_gain(metric, gain.mean, extra);
    if (const auto [low, high] = gain.joint_interval; std::isfinite(low)) {
      row[4] = fmt::format("{} to {}{}", shown_gain(metric, low, extra),
                           shown_gain(metric, high, extra), gain.significant ? " *" : "  ");
    }
    row[5] = fmt::format("{}/{}/{}", gain.wins, gain.ties, gain.losses);
  };
  for (const ModelStudy& model : comparison.models) add(model.spec.name, model);
  add(baseline_name(comparison), comparison.baseline);
  table.footnote = fmt::format(
      "Gain is {} {}, and * marks a significant one. The intervals hold for all the models at "
      "once.{}",
      is_percent(metric)           ? fmt::format("points of {} over", label_of(metric))
      : metric == Metric::kLogLoss ? "the fall in log-loss from"
                                   : label_of(metric) + " over",
      reference, on_partial_models(comparison));
  return table;
}

Table series_table(const Comparison& comparison, const Series& series) {
  const std::vector<ModelStudy>& models = series.steps.front().models;
  Table table{.caption = fmt::format("Test {} by {}", label_of(comparison.metric), series.label),
              .rows = {{"model"}},
              .footnote = fmt::format("A * marks a significant difference from {} in that column.",
                                      models[comparison.reference].spec.name)};
  for (const ModelStudy& model : models) table.rows.push_back({model.spec.name});
  bool partial = false;
  for (const auto& [value, step] : std::views::zip(series.values, series.steps)) {
    table.rows[0].push_back(comparison.by_size.empty() ? value + " "
                                                       : grouped(step.train_rows) + " rows ");
    for (size_t m = 0; m < models.size(); ++m) {
      const bool exists = m < step.models.size() && !step.models[m].measured.empty();
      std::string& cell = table.rows[m + 1].emplace_back("- ");
      if (!exists) continue;
      const ModelStudy& model = step.models[m];
      cell = shown(comparison.metric, model.score.mean(), extra_decimals(comparison)) +
             (model.difference && model.difference->significant ? "*" : " ");
      partial = partial || std::ssize(model.test_accuracies) < step.repeats;
    }
  }
  if (partial)
    table.footnote +=
        " The maximum margin counts only the repeats whose training rows are separable.";
  return table;
}

}  // namespace

std::vector<Table> comparison_tables(const Comparison& comparison) {
  std::vector<Table> tables;
  if (const Series series = series_of(comparison); !series.steps.empty())
    tables.push_back(series_table(comparison, series));
  if (comparison.design != Design::kWhole) tables.push_back(repeats_table(comparison));
  tables.push_back(first_split_table(comparison));
  return tables;
}

}  // namespace perceptron::report
