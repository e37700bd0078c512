#pragma once

#include <map>
#include <set>

#include "data/readers.h"
#include "formats/table.h"

namespace perceptron::data {

/// Which of a table's columns are used for what: by the user's options, or as in the training file.
class TablePlan {
 public:
  TablePlan(const formats::Text& text, const formats::TableLayout& layout, const Request& request);

  /// The place of the column that an option names.
  int64_t resolve(const std::string& given, std::string_view option) const;

  Schema schema;
  std::vector<int64_t> places;  // in this file, of each of the schema's columns
  std::optional<int64_t> label;
  std::set<int64_t> decided;  // the places whose kind the user or the file gave
  std::set<int64_t> kept;

 private:
  std::string name(int64_t j) const { return layout_.names.empty() ? "" : layout_.names[j]; }
  std::string available() const;
  Column column_at(int64_t j) const;
  void plan_afresh(const ReadOptions& options);
  void plan_like(const Schema& known, bool needs_label);

  const formats::Text& text_;
  const formats::TableLayout& layout_;
  std::map<std::string, std::vector<int64_t>> positions_;
};

}  // namespace perceptron::data
