#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perceptron/comparison.h"
#include "support/counted.h"

// The phrases and tables that the text and the HTML share. A figure that does not apply is "-".
namespace perceptron::report {

std::string percent(std::optional<double> fraction, int decimals = 1);
std::string duration(double seconds);
std::string grouped(int64_t count);
std::string significant_digits(std::optional<double> value);

/// "a, b and c"
std::string listed(std::vector<std::string> items);

/// "balanced accuracy", "AUC"
std::string label_of(Metric metric);
bool is_percent(Metric metric);
/// "98.1%" or "0.845", with `extra` more decimals.
std::string shown(Metric metric, std::optional<double> value, int extra = 0);
/// A difference: "+0.4" in points, or "+0.004".
std::string shown_gain(Metric metric, double gain, int extra = 0);

/// One more decimal where there are enough test rows for it.
int extra_decimals(const Comparison& comparison);

/// "commonest class", "class fractions"
std::string baseline_name(const Comparison& comparison);

/// "200 random splits"
std::string repeats_phrase(const Comparison& comparison);

/// "100 rows, 2 features, 2 classes"
std::string data_phrase(int64_t rows, const Encoder& encoder);

/// The comparisons for each size, or for each value of a sweep. It is empty where there are
/// neither.
struct Series {
  std::string name;   // for a column: "train_rows", or the option
  std::string label;  // for a reader
  std::vector<std::string> values;
  std::span<const Comparison> steps;
};

Series series_of(const Comparison& comparison);

/// A cell of a CSV file, quoted where it must be, and kept from being read as a formula.
std::string csv_cell(const std::string& name);

struct Table {
  std::string caption;
  std::vector<std::vector<std::string>> rows;  // the heading first
  std::string footnote;
  /// For a page: some of the headings, and what each means.
  std::vector<std::pair<std::string, std::string>> glossary;
};

/// The first column to the left, and the others to the right.
std::string to_text(const Table& table);

/// Broken at spaces into lines that fit a terminal.
std::string wrap(std::string_view paragraph);

/// The most telling first: the series if there is one, over the repeats, and the first split.
std::vector<Table> comparison_tables(const Comparison& comparison);

/// "yes", "no", or "-" where training has no test of convergence.
std::string ending(const History& history);
bool counts_updates(const ModelResult& result);

/// The verdict's paragraphs: the answer, then its reasons, then any cautions.
std::vector<std::string> verdict_paragraphs(const Comparison& comparison);

}  // namespace perceptron::report
