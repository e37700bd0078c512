#pragma once

#include "data/readers.h"
#include "formats/table.h"

// The sentences that tell a user how their table was read.
namespace perceptron::data {

void note_layout(const formats::Text& text, const formats::TableLayout& layout, Dataset& data);

/// For a table that was read like the training file, whose schema is `known`.
void note_unseen_categories(const Schema& known, const formats::Table& table, Dataset& data);

void note_text_columns(Dataset& data);
void note_missing_cells(Dataset& data);

}  // namespace perceptron::data
