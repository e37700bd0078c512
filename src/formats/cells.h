#pragma once

#include <algorithm>
#include <string_view>

namespace perceptron::formats {

struct Dialect {
  char separator = ',';  // a space stands for any run of spaces and tabs
  char newline = '\n';
  bool single_quotes = false;  // they too can hold a separator
  bool arff = false;           // % opens a comment line, and a backslash escapes a quote
};

inline std::string_view without_single_quotes(std::string_view cell) {
  const bool quoted = cell.size() > 1 && cell.front() == '\'' && cell.back() == '\'';
  return quoted ? cell.substr(1, cell.size() - 2) : cell;
}

/// Walks through delimited text cell by cell, as in RFC 4180, and trims the padding of each.
class Cells {
 public:
  Cells(std::string_view text, const Dialect& dialect)
      : at_(text.data()), end_(text.data() + text.size()), dialect_(dialect) {}

  bool done() const { return at_ == end_; }
  const char* position() const { return at_; }
  const char* end() const { return end_; }
  void skip_to(const char* position) { at_ = position; }

  /// At the start of a record, passes over any comment lines.
  void skip_comments() {
    while (dialect_.arff && at_ != end_ && *at_ == '%') {
      at_ = std::find(at_, end_, dialect_.newline);
      if (at_ != end_) ++at_;
    }
  }

  /// Whether the last cell was the last of its record.
  bool record_ended() const { return record_ended_; }

  /// Where a quote opens that the text never closes, or null.
  const char* open_quote() const { return open_quote_; }

  /// The next cell, without its quotes. Quotes inside it stay doubled.
  std::string_view next() {
    skip_padding();
    const char* first = at_;
    const bool opens = at_ != end_ && (*at_ == '"' || (*at_ == '\'' && dialect_.single_quotes));
    const char* last = opens ? close_quote() : nullptr;
    if (last != nullptr) {
      ++first;
    } else {
      while (at_ != end_ && !ends_cell(*at_)) ++at_;
      last = at_;
    }
    if (dialect_.separator == ' ') skip_padding();
    record_ended_ = at_ == end_ || *at_ == dialect_.newline;
    if (at_ != end_ && (record_ended_ || dialect_.separator != ' ')) ++at_;
    return trim({first, last});
  }

 private:
  static std::string_view trim(std::string_view cell) {
    constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
    const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
    for (size_t size = 0; size != cell.size();) {
      size = cell.size();
      if (!cell.empty() && blank(cell.front())) cell.remove_prefix(1);
      if (!cell.empty() && blank(cell.back())) cell.remove_suffix(1);
      if (cell.starts_with(kNoBreakSpace)) cell.remove_prefix(2);
      if (cell.ends_with(kNoBreakSpace)) cell.remove_suffix(2);
    }
    return without_single_quotes(cell);
  }

  bool ends_cell(char c) const {
    return c == dialect_.separator || c == dialect_.newline ||
           (c == '\t' && dialect_.separator == ' ');
  }

  void skip_padding() {
    while (at_ != end_ && (*at_ == ' ' || (*at_ == '\t' && dialect_.separator != '\t') ||
                           (*at_ == '\r' && dialect_.newline != '\r'))) {
      ++at_;
    }
  }

  /// Moves past a quoted cell, and returns its closing quote. Where more text follows that quote,
  /// the cell was not a quoted one after all: it stays put, and returns null.
  const char* close_quote() {
    const char* const opening = at_;
    const char quote = *opening;
    const char* closing = std::find(opening + 1, end_, quote);
    while (end_ - closing > 1) {
      const bool escaped = dialect_.arff && closing[-1] == '\\' && closing[-2] != '\\';
      if (!escaped && closing[1] != quote) break;
      closing = std::find(closing + (escaped ? 1 : 2), end_, quote);
    }
    if (closing == end_ && quote == '\'') return nullptr;  // an apostrophe
    if (closing == end_) {
      if (open_quote_ == nullptr) open_quote_ = opening;
      at_ = end_;
      return end_;
    }
    at_ = closing + 1;
    skip_padding();
    if (at_ == end_ || ends_cell(*at_) || (dialect_.separator == ' ' && at_ > closing + 1)) {
      return closing;
    }
    at_ = opening;
    return nullptr;
  }

  const char* at_;
  const char* end_;
  Dialect dialect_;
  bool record_ended_ = true;
  const char* open_quote_ = nullptr;
};

}  // namespace perceptron::formats
