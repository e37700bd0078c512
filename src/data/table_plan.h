#pragma once

#include <set>
#include <unordered_map>

#include "data/readers.h"
#include "formats/table.h"

namespace perceptron::data {

/// What each column of a table is for: by the user's options, or as in the training file.
class TablePlan {
 public:
  TablePlan(const formats::Text& text, const formats::TableLayout& layout, const Request& request);

  /// Fails if two columns have that name.
  void require_unique(const std::string& wanted) const;

  std::vector<formats::ColumnPlan> columns;  // by place in the file
  Schema schema;
  std::set<int64_t> categorical, kept;  // the places that the user named so

 private:
  std::string name(int64_t j) const { return layout_.names.empty() ? "" : layout_.names[j]; }
  std::string available() const;
  std::optional<int64_t> find_named(const std::string& wanted) const;
  int64_t resolve(const std::string& given, std::string_view option) const;
  std::set<int64_t> resolve_all(const std::vector<std::string>& given,
                                std::string_view option) const;
  void plan_afresh(const ReadOptions& options);
  void plan_like(const Schema& known, bool labelled);

  const formats::Text& text_;
  const formats::TableLayout& layout_;
  std::unordered_multimap<std::string, int64_t> positions_;
};

}  // namespace perceptron::data
