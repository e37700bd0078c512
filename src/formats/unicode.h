#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file.h"

// All that ICU does here.
namespace perceptron::formats {

/// Under Unicode's NFKC case folding.
std::string fold_case(std::string_view text);

/// The folded words of a text, by Unicode's rules and ICU's dictionaries, without its punctuation.
/// One of these serves one thread.
class WordBreaker {
 public:
  WordBreaker();
  ~WordBreaker();
  WordBreaker(const WordBreaker&) = delete;
  WordBreaker& operator=(const WordBreaker&) = delete;

  std::vector<std::string> words(std::string_view text);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The file's text as UTF-8.
std::string to_utf8(const File& file, const std::string& encoding);

}  // namespace perceptron::formats
