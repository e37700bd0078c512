#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>

#include "perceptron/report.h"
#include "report/words.h"

namespace perceptron {
namespace report {
namespace {

std::string number(std::optional<double> value) {
  return value ? fmt::format("{:.4g}", *value) : "-";
}

std::string grouped(int64_t count) {
  return fmt::to_string(fmt::group_digits(count));
}

std::string ending(const History& history) {
  if (history.stop == Stop::kScheduleEnd) return "-";
  return history.converged() ? "yes" : "no";
}

bool counts_updates(const ModelResult& result) {
  return result.spec.training == Training::kMistakes && result.history.epochs() > 0;
}

Table first_split_table(const Comparison& comparison) {
  const FirstSplit& first = comparison.first;
  Table table{.caption = fmt::format(
                  "{}: {}, {}", comparison.design == Design::kTestSet ? "Given rows" : "One split",
                  counted(first.train_y.numel(), "training row"),
                  counted(first.test_y.numel(), "test row")),
              .rows = {{"model", "train", "test", "margin", "of best", "updates", "epochs",
                        "converged", "time"}}};
  const bool tuned = std::ranges::any_of(comparison.models, [](const ModelStudy& model) {
    return model.spec.chosen.get_if_set<bool>("tune").value_or(false);
  });
  if (tuned) table.rows[0].emplace_back("C");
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
    if (tuned) row.push_back(number(result.C));
    if (result.margin.value_or(0) < 0)
      table.footnote = fmt::format(
          "A negative margin is how far the worst training row lies on the wrong side{}.",
          first.encoder.schema.outputs() > 1 ? " of some class's hyperplane against the rest" : "");
  }
  return table;
}

Table repeats_table(const Comparison& comparison) {
  const std::string_view reference = comparison.models[comparison.reference].spec.name;
  const int decimals = comparison.test_rows * comparison.repeats >= 10'000 ? 2 : 1;
  Table table{
      .caption = comparison.repeats == 1
                     ? "On the test rows"
                     : fmt::format("Over {} of {} training and {}", repeats_phrase(comparison),
                                   grouped(comparison.train_rows),
                                   counted(comparison.test_rows, "test row")),
      .rows = {
          {"model", "accuracy", "error", "std. dev.", "gain", "95% interval", "won/tied/lost"}}};
  std::string partial;
  for (const ModelStudy& model : comparison.models) {
    auto& row = table.rows.emplace_back(table.rows[0].size(), "-");
    row[0] = model.spec.name;
    const int64_t count = std::ssize(model.test_accuracies);
    if (count < comparison.repeats) {
      partial += count == 0 ? fmt::format(" {} exists only for separable training rows.", row[0])
                            : fmt::format(" {} is compared on the {} where it exists.", row[0],
                                          grouped(count));
    }
    if (count == 0) continue;
    row[1] = percent(model.test_accuracy.mean(), decimals);
    row[2] = percent(1 - model.test_accuracy.mean(), decimals);
    if (count > 1) row[3] = percent(model.test_accuracy.deviation(), decimals);
    if (!model.difference) continue;
    const auto points = [&](double fraction) {
      return fmt::format("{:+.{}f}", 100 * std::clamp(fraction, -1.0, 1.0), decimals);
    };
    const Difference& gain = *model.difference;
    row[4] = points(gain.mean);
    if (std::isfinite(gain.holm.interval.low)) {
      row[5] = fmt::format("{} to {}{}", points(gain.holm.interval.low),
                           points(gain.holm.interval.high), gain.holm.significant ? " *" : "  ");
    }
    row[6] = fmt::format("{}/{}/{}", gain.wins, gain.ties, gain.losses);
  }
  table.rows.push_back({"commonest class", percent(comparison.commonest_accuracy, decimals),
                        percent(1 - comparison.commonest_accuracy, decimals), "", "", "", ""});
  table.footnote = fmt::format(
      "Gain is points of accuracy over {}, and * marks a significant one. {} for "
      "comparing several models.{}",
      reference,
      comparison.bootstrapped
          ? "Wins count test rows. Intervals are a paired bootstrap over those, and allow"
      : comparison.design == Design::kSplits ? "Intervals allow for overlapping splits and"
                                             : "Intervals allow",
      partial);
  return table;
}

Table largest_weights(const Pipeline& pipeline, const at::Tensor& weight) {
  const std::vector<std::string>& classes = pipeline.classes();
  const bool binary = weight.size(0) == 1;
  Table table{
      .caption = binary
                     ? fmt::format(
                           "Largest weights, on the encoded features; a positive weight favours {}",
                           classes[1])
                     : "Largest weights for each class, on the encoded features"};
  for (int64_t k = 0; k < std::min<int64_t>(weight.size(0), 12); ++k) {
    const at::Tensor top =
        std::get<1>(weight[k].abs().topk(std::min<int64_t>(weight.size(1), binary ? 8 : 3)));
    for (int64_t i = 0; i < top.numel(); ++i) {
      const auto feature = top[i].item<int64_t>();
      const std::string name = pipeline.encoder.feature_name(feature);
      table.rows.push_back({binary ? name : classes[k] + ": " + name,
                            fmt::format("{:+.4g}", weight[k][feature].item<double>())});
    }
  }
  return table;
}

}  // namespace

std::vector<Table> comparison_tables(const Comparison& comparison) {
  return {first_split_table(comparison), repeats_table(comparison)};
}

}  // namespace report

std::string to_text(const Comparison& comparison) {
  std::string text = report::data_phrase(comparison.rows, comparison.first.encoder) + "\n\n";
  for (const report::Table& table : report::comparison_tables(comparison))
    text += to_text(table) + '\n';
  return text + report::wrap(verdict(comparison));
}

std::string to_text(const Trained& trained) {
  const ModelResult& result = trained.result;
  const History& history = result.history;
  report::Table table{
      .caption = fmt::format("Trained {} on {} in {}", result.spec.name,
                             report::data_phrase(trained.rows, trained.pipeline.encoder),
                             report::duration(result.fit_seconds)),
      .rows = {{"training accuracy", report::percent(result.train_accuracy)}}};
  const auto add = [&](bool applies, const char* name, const std::string& value) {
    if (applies) table.rows.push_back({name, value});
  };
  add(history.stop != Stop::kScheduleEnd, "converged", report::ending(history));
  add(history.epochs() > 0, "epochs", report::grouped(history.epochs()));
  add(report::counts_updates(result), "updates", report::grouped(history.updates()));
  add(result.margin.has_value(), "margin", report::number(result.margin));
  add(result.objective.has_value(), "objective",
      fmt::format("{:.7g}", result.objective.value_or(0)));
  add(result.C.has_value(), "C", report::number(result.C));
  if (result.linear() == nullptr) return to_text(table);
  if (trained.pipeline.classes().size() > 2 && result.margin.value_or(0) < 0) {
    table.footnote =
        "The margin is the least of each class against the rest, so it can be negative although "
        "the highest score is right.";
  }
  return to_text(table) + '\n' +
         to_text(report::largest_weights(trained.pipeline, result.linear()->weight));
}

std::string to_text(const Evaluation& evaluation) {
  const report::Table overall{
      .caption = counted(evaluation.rows, "row"),
      .rows = {{"accuracy", report::percent(evaluation.accuracy, 2)},
               {"balanced accuracy", report::percent(evaluation.balanced_accuracy, 2)}}};
  report::Table by_class{.rows = {{"class", "rows", "precision", "recall", "F1"}}};
  report::Table confusion{
      .caption = "Confusion: a row for each actual class, a column for each predicted one",
      .rows = {{""}}};
  for (size_t k = 0; k < evaluation.classes.size(); ++k) {
    const ClassScores& scores = evaluation.classes[k];
    by_class.rows.push_back({scores.name, report::grouped(scores.rows),
                             report::percent(scores.precision), report::percent(scores.recall),
                             report::percent(scores.f1)});
    confusion.rows[0].push_back(scores.name);
    confusion.rows.push_back({scores.name});
    for (const int64_t count : evaluation.confusion[k])
      confusion.rows.back().push_back(report::grouped(count));
  }
  return fmt::format("{}\n{}\n{}", to_text(overall), to_text(by_class), to_text(confusion));
}

}  // namespace perceptron
