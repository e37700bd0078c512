#include "report/words.h"

#include <fmt/format.h>

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "support/printable.h"

namespace perceptron {
namespace report {
namespace {

/// In a terminal, as fmt counts them: a Chinese character takes two.
size_t columns_of(const std::string& text) {
  const size_t room = 2 * text.size();
  return room - (fmt::formatted_size("{:{}}", text, room) - text.size());
}

}  // namespace

std::string percent(std::optional<double> fraction, int decimals) {
  return fraction ? fmt::format("{:.{}f}%", 100 * *fraction, decimals) : "-";
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.1f} s", seconds);
  return fmt::format("{:.{}f} ms", 1000 * seconds, seconds < 0.01 ? 1 : 0);
}

std::string grouped(int64_t count) {
  return fmt::to_string(fmt::group_digits(count));
}

std::string significant_digits(std::optional<double> value) {
  return value ? fmt::format("{:.4g}", *value) : "-";
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = items.back();
  items.pop_back();
  return fmt::format("{} and {}", fmt::join(items, ", "), last);
}

std::string label_of(Metric metric) {
  constexpr std::array kLabels{"accuracy", "balanced accuracy", "F1",
                               "AUC",      "average precision", "log-loss"};
  return kLabels.at(static_cast<size_t>(metric));
}

bool is_percent(Metric metric) {
  return metric == Metric::kAccuracy || metric == Metric::kBalancedAccuracy;
}

std::string shown(Metric metric, std::optional<double> value, int extra) {
  if (!value || std::isnan(*value)) return "-";
  return is_percent(metric) ? percent(value, 1 + extra) : fmt::format("{:.{}f}", *value, 3 + extra);
}

std::string shown_gain(Metric metric, double gain, int extra) {
  if (metric != Metric::kLogLoss) gain = std::clamp(gain, -1.0, 1.0);
  return is_percent(metric) ? fmt::format("{:+.{}f}", 100 * gain, 1 + extra)
                            : fmt::format("{:+.{}f}", gain, 3 + extra);
}

int extra_decimals(const Comparison& comparison) {
  return comparison.test_rows * comparison.repeats >= 10'000 ? 1 : 0;
}

std::string baseline_name(const Comparison& comparison) {
  if (comparison.metric == Metric::kLogLoss) return "class fractions";
  const bool positive =
      comparison.metric == Metric::kF1 && comparison.first.encoder.schema.outputs() == 1;
  return positive ? "always positive" : "commonest class";
}

std::string ending(const History& history) {
  if (history.stop == Stop::kScheduleEnd) return "-";
  return history.converged() ? "yes" : "no";
}

bool counts_updates(const ModelResult& result) {
  return result.spec.training == Training::kMistakes && result.history.epochs() > 0;
}

std::string repeats_phrase(const Comparison& comparison) {
  return counted(comparison.repeats, comparison.design == Design::kSplits    ? "random split"
                                     : comparison.design == Design::kTestSet ? "run"
                                                                             : "fresh sample");
}

std::string data_phrase(int64_t rows, const Encoder& encoder) {
  return fmt::format("{}, {}, {} classes", counted(rows, "row"),
                     counted(encoder.features(), "feature"), encoder.schema.classes.size());
}

Series series_of(const Comparison& comparison) {
  const auto& [option, values] = comparison.sweep;
  if (comparison.by_size.empty()) return {option, option, values, comparison.by_value};
  Series series{"train_rows", "training rows", {}, comparison.by_size};
  for (const Comparison& step : series.steps)
    series.values.push_back(std::to_string(step.train_rows));
  return series;
}

std::string to_text(const Table& table) {
  std::vector<size_t> widths;
  for (const auto& row : table.rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t j = 0; j < row.size(); ++j) {
      widths[j] = std::max(widths[j], columns_of(row[j]));
    }
  }
  std::string text = wrap(table.caption);
  for (const auto& row : table.rows) {
    text += fmt::format("  {:<{}}", printable(row[0]), widths[0]);
    for (size_t j = 1; j < row.size(); ++j)
      text += fmt::format("  {:>{}}", printable(row[j]), widths[j]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + wrap(table.footnote);
}

std::string wrap(std::string_view paragraph) {
  constexpr size_t kWidth = 88;
  std::string text;
  while (!paragraph.empty()) {
    size_t end = paragraph.size() > kWidth ? paragraph.rfind(' ', kWidth) : paragraph.size();
    if (end == std::string_view::npos) end = std::min(paragraph.find(' '), paragraph.size());
    text += printable(paragraph.substr(0, end)) + '\n';
    paragraph.remove_prefix(std::min(end + 1, paragraph.size()));
  }
  return text;
}

}  // namespace report

}  // namespace perceptron
