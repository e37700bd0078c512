#pragma once

#include "report/words.h"

// The parts of the HTML report that have files of their own.
namespace perceptron::report {

/// What was compared: the data, its columns and the models. No table has a row of headings.
std::vector<Table> setup_tables(const Comparison& comparison, std::string_view command);

/// What player.html shows, as JSON.
std::string replay_json(const Comparison& comparison);

}  // namespace perceptron::report
