#pragma once

#include "formats/table_layout.h"

// Weka's format: a line for each column, and then rows separated by commas.
namespace perceptron::formats {

bool is_arff(const Text& text);

TableLayout inspect_arff(const Text& text);

}  // namespace perceptron::formats
