#include "formats/unicode.h"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>

#include "formats/text.h"
#include "perceptron/error.h"

namespace perceptron::formats {
namespace {

void check_icu(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw Error(std::string("ICU failed: ") + u_errorName(status) + ".");
}

icu::UnicodeString folded(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* const folding = icu::Normalizer2::getNFKCCasefoldInstance(status);
  check_icu(status);
  return folding->normalize(
      icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())}), status);
}

}  // namespace

std::string fold_case(std::string_view text) {
  std::string result;
  return folded(text).toUTF8String(result);
}

struct WordBreaker::State {
  std::unique_ptr<icu::BreakIterator> breaks;
};

WordBreaker::WordBreaker() : state_(std::make_unique<State>()) {
  UErrorCode status = U_ZERO_ERROR;
  state_->breaks.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  check_icu(status);
}

WordBreaker::~WordBreaker() = default;

std::vector<std::string> WordBreaker::words(std::string_view text) {
  const icu::UnicodeString all = folded(text);
  icu::BreakIterator& breaks = *state_->breaks;
  breaks.setText(all);
  std::vector<std::string> found;
  for (int32_t first = 0, last = 0; (last = breaks.next()) != icu::BreakIterator::DONE;
       first = last) {
    if (breaks.getRuleStatus() >= UBRK_WORD_NONE_LIMIT)
      all.tempSubStringBetween(first, last).toUTF8String(found.emplace_back());
  }
  return found;
}

std::string to_utf8(const File& file, const std::string& encoding) {
  const std::string_view bytes = file.bytes();
  constexpr size_t kMostGrowth = 3;
  if (bytes.size() > 700'000'000)
    file.fail("`encoding` takes up to 700 MB. Convert it to UTF-8 with iconv.");
  std::string text(kMostGrowth * bytes.size() + 1, '\0');
  UErrorCode status = U_ZERO_ERROR;
  const int32_t size =
      ucnv_convert("UTF-8", encoding.c_str(), text.data(), static_cast<int32_t>(text.size()),
                   bytes.empty() ? "" : bytes.data(), static_cast<int32_t>(bytes.size()), &status);
  if (U_FAILURE(status) != 0) {
    file.fail("it cannot be read with the `encoding` " + formats::quoted(encoding) +
              ". Give a name such as latin1, windows-1252, gbk or utf-16.");
  }
  text.resize(size);
  return text;
}

}  // namespace perceptron::formats
