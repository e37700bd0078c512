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

/// "200 stratified 70/30 splits"
std::string repeats_phrase(const Comparison& comparison);

/// "100 rows, 2 features, 2 classes"
std::string data_phrase(int64_t rows, const Encoder& encoder);

struct Table {
  std::string caption;
  std::vector<std::vector<std::string>> rows;  // the heading first
  std::string footnote;
};

/// The first column to the left, and the others to the right.
std::string to_text(const Table& table);

/// Broken at spaces into lines that fit a terminal.
std::string wrap(std::string_view paragraph);

std::vector<Table> comparison_tables(const Comparison& comparison);

}  // namespace perceptron::report
