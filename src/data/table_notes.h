#pragma once

#include "data/column_profile.h"
#include "data/readers.h"
#include "formats/table.h"

namespace perceptron::data {

/// A table just after its cells were settled. The vectors are by slot.
struct SettledTable {
  const formats::Text& text;
  const formats::TableLayout& layout;
  const formats::Table& table;
  const std::vector<Column>& columns;
  const std::vector<int64_t>& places;
  const std::vector<ColumnProfile>& profiles;
  const Schema* known;  // the training file's, for a later file
};

/// The sentences that tell a user how their table was read.
std::vector<std::string> table_notes(const SettledTable& settled);

/// "name (id), born (date)"
std::string list_left_out(const std::vector<Column>& columns);

}  // namespace perceptron::data
