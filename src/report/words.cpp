#include "report/words.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/printable.h"

namespace perceptron {
namespace report {

std::string percent(std::optional<double> fraction, int decimals) {
  return fraction ? fmt::format("{:.{}f}%", 100 * *fraction, decimals) : "-";
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.1f} s", seconds);
  return fmt::format("{:.{}f} ms", 1000 * seconds, seconds < 0.01 ? 1 : 0);
}

std::string repeats_phrase(const Comparison& comparison) {
  return counted(comparison.repeats, comparison.design == Design::kSplits    ? "random split"
                                     : comparison.design == Design::kTestSet ? "run"
                                                                             : "fresh sample");
}

std::string data_phrase(int64_t rows, const Encoder& encoder) {
  return fmt::format("{}, {}, {} classes", counted(rows, "row"),
                     counted(encoder.features(), "feature"), encoder.schema.classes.size());
}

std::string to_text(const Table& table) {
  std::vector<size_t> widths;
  for (const auto& row : table.rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t j = 0; j < row.size(); ++j) {
      const auto characters =
          std::ranges::count_if(row[j], [](char c) { return (c & 0xC0) != 0x80; });
      widths[j] = std::max(widths[j], static_cast<size_t>(characters));
    }
  }
  std::string text = wrap(table.caption);
  for (const auto& row : table.rows) {
    text += fmt::format("  {:<{}}", printable(row[0]), widths[0]);
    for (size_t j = 1; j < row.size(); ++j)
      text += fmt::format("  {:>{}}", printable(row[j]), widths[j]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + wrap(table.footnote);
}

std::string wrap(std::string_view paragraph) {
  constexpr size_t kWidth = 88;
  std::string text;
  while (!paragraph.empty()) {
    size_t end = paragraph.size() > kWidth ? paragraph.rfind(' ', kWidth) : paragraph.size();
    if (end == std::string_view::npos) end = std::min(paragraph.find(' '), paragraph.size());
    text += printable(paragraph.substr(0, end)) + '\n';
    paragraph.remove_prefix(std::min(end + 1, paragraph.size()));
  }
  return text;
}

}  // namespace report

}  // namespace perceptron
