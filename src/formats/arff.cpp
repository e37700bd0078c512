#include "formats/arff.h"

#include "formats/words.h"
#include "support/lowercase.h"

namespace perceptron::formats {
namespace {

/// Takes lines off `text` up to one that is neither blank nor a comment, and returns that.
std::string_view take_statement(std::string_view& text, char newline) {
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find(newline));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
    if (!line.empty() && line[0] != '%') return line;
  }
  return {};
}

bool opens_with(std::string_view line, std::string_view keyword) {
  return lowercase(line.substr(0, keyword.size())) == keyword;
}

void add_attribute(const Text& text, std::string_view line, TableLayout& layout) {
  Cells words(line.substr(0, line.find('{')), {.separator = ' ', .single_quotes = true});
  words.next();
  layout.names.push_back(unescape(words.next()));
  const std::string type = lowercase(words.next());
  if (line.contains('{')) {
    layout.declared.push_back(Declared::kNominal);
  } else if (type == "numeric" || type == "real" || type == "integer") {
    layout.declared.push_back(Declared::kNumeric);
  } else if (type == "date" || type == "string") {
    layout.declared.push_back(type == "date" ? Declared::kDate : Declared::kNothing);
  } else {
    text.fail_at(line.data(),
                 "this attribute's type must be numeric, string, date or a list in braces.");
  }
}

}  // namespace

bool is_arff(const Text& text) {
  std::string_view rest = text.all();
  return opens_with(take_statement(rest, text.newline()), "@relation");
}

TableLayout inspect_arff(const Text& text) {
  TableLayout layout{.dialect = {.newline = text.newline(), .single_quotes = true, .arff = true}};
  std::string_view rest = text.all();
  take_statement(rest, text.newline());
  for (std::string_view line; !opens_with(line = take_statement(rest, text.newline()), "@data");) {
    if (line.empty()) text.file().fail("this ARFF file has no @data line.");
    if (!opens_with(line, "@attribute")) text.fail_at(line.data(), "expected @attribute or @data.");
    add_attribute(text, line, layout);
  }
  layout.width = std::ssize(layout.names);
  layout.body = rest;
  const std::string_view first = take_statement(rest, text.newline());
  if (first.empty() || layout.width == 0) text.file().fail("the file has no rows.");
  if (first[0] == '{')
    text.fail_at(first.data(),
                 "sparse ARFF is not supported. Save it as LIBSVM, or as dense ARFF.");
  if (!first.contains(',') && layout.width > 1) layout.dialect.separator = ' ';
  layout.sample = first_records(text, layout.dialect, kSampleRecords, layout.body);
  return layout;
}

}  // namespace perceptron::formats
