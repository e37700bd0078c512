#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>

#include "perceptron/report.h"
#include "report/words.h"

namespace perceptron {
namespace report {
namespace {

void add_ranking_rows(Table& table, const Evaluation& evaluation, int extra) {
  for (const auto& [metric, value] : {std::pair{Metric::kAuc, evaluation.auc},
                                      {Metric::kAveragePrecision, evaluation.average_precision},
                                      {Metric::kLogLoss, evaluation.log_loss}}) {
    if (value) table.rows.push_back({label_of(metric), shown(metric, value, extra)});
  }
}

double commonest_fraction(const Evaluation& evaluation) {
  return static_cast<double>(std::ranges::max(evaluation.classes, {}, &ClassScores::rows).rows) /
         static_cast<double>(evaluation.rows);
}

Table largest_weights(const Pipeline& pipeline, const LinearClassifier& model) {
  const at::Tensor& weight = model.weight;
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
  if (binary) table.rows.push_back({"(bias)", fmt::format("{:+.4g}", model.bias.item<double>())});
  return table;
}

}  // namespace
}  // namespace report

std::string to_text(const Comparison& comparison) {
  std::string text = report::data_phrase(comparison.rows, comparison.first.encoder) + "\n\n";
  for (const std::string& paragraph : report::verdict_paragraphs(comparison))
    text += report::wrap(paragraph) + '\n';
  for (const report::Table& table : report::comparison_tables(comparison))
    text += to_text(table) + '\n';
  text.pop_back();
  return text;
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
  if (const Evaluation& evaluation = trained.evaluation; evaluation.auc) {
    add(true, "commonest class", report::percent(report::commonest_fraction(evaluation)));
    add(true, "balanced accuracy", report::percent(evaluation.balanced_accuracy));
    add(evaluation.classes.size() == 2, "F1", report::shown(Metric::kF1, evaluation.classes[1].f1));
    report::add_ranking_rows(table, evaluation, 0);
  }
  add(result.spec.chosen.contains("threshold"),
      result.decision.gives_probabilities ? "threshold, as a probability" : "threshold",
      report::significant_digits(result.decision.level()));
  add(history.stop != Stop::kScheduleEnd, "converged", report::ending(history));
  add(history.epochs() > 0, "epochs", report::grouped(history.epochs()));
  add(report::counts_updates(result), "updates", report::grouped(history.updates()));
  add(result.margin.has_value(), "margin", report::significant_digits(result.margin));
  add(result.objective.has_value(), "objective",
      fmt::format("{:.7g}", result.objective.value_or(0)));
  add(result.C.has_value(), "C", report::significant_digits(result.C));
  if (trained.chose_model) {
    table.footnote = history.converged()
                         ? "The perceptron's weights separate the rows, so they are kept. "
                         : "The perceptron's last weights do not separate the rows, so their "
                           "average over all steps is kept. ";
  }
  if (result.linear() == nullptr) return to_text(table);
  if (trained.pipeline.classes().size() > 2 && result.margin.value_or(0) < 0) {
    table.footnote +=
        "The margin is the least of each class against the rest, so it can be negative although "
        "the highest score is right.";
  }
  return to_text(table) + '\n' +
         to_text(report::largest_weights(trained.pipeline, *result.linear()));
}

std::string to_text(const Evaluation& evaluation) {
  report::Table overall{
      .caption = counted(evaluation.rows, "row"),
      .rows = {{"accuracy", report::percent(evaluation.accuracy, 2)},
               {"commonest class", report::percent(report::commonest_fraction(evaluation), 2)},
               {"balanced accuracy", report::percent(evaluation.balanced_accuracy, 2)}}};
  report::add_ranking_rows(overall, evaluation, 1);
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
