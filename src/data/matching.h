#pragma once

#include <string>

#include "perceptron/dataset.h"

namespace perceptron::data {

/// One text for all the spellings of a category.
std::string category_key(const std::string& cell, Matching matching);

/// The part of kFolded that leaves letters alone: 1, +1 and 1.0 are "1", and 1,5 is "1.5". No other
/// digit is dropped, so 1.1 and 1.10 differ, and so do 7 and 007.
std::string number_key(const std::string& cell);

}  // namespace perceptron::data
