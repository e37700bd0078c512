#include "data/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/unicode.h"
#include "formats/words.h"
#include "support/lowercase.h"

namespace perceptron::data {
namespace {

/// Past this, different whole numbers would become the same double.
constexpr double kExactWholes = 0x1p53;

std::optional<double> exact_number(const std::string& cell) {
  std::optional<double> number = formats::to_number(cell);
  if (!number) number = formats::to_number(cell, ',');
  return number && std::abs(*number) < kExactWholes ? std::optional(*number + 0.0) : std::nullopt;
}

}  // namespace

std::string number_key(const std::string& cell) {
  const std::optional<double> number = exact_number(cell);
  const size_t mark = cell.find_first_of(".,");
  const bool grouped = mark != std::string::npos && cell[mark] == ',' && cell.size() - mark == 4;
  if (!number || grouped) return cell;
  if (mark != std::string::npos && *number == std::floor(*number))
    return fmt::format("{:.0f}", *number);
  std::string key = cell.substr(cell.starts_with('+') ? 1 : 0);
  std::ranges::replace(key, ',', '.');
  return key;
}

std::string category_key(const std::string& cell, Matching matching) {
  if (matching == Matching::kExact) return cell;
  if (matching == Matching::kFolded) {
    const bool final_point = cell.size() > 1 && cell.ends_with('.');
    const std::string key =
        number_key(formats::fold_case(cell.substr(0, cell.size() - (final_point ? 1 : 0))));
    return key == "true" ? "1" : key == "false" ? "0" : key;
  }
  if (const std::optional<double> number = exact_number(cell)) return fmt::to_string(*number);
  const std::string lower = lowercase(cell);
  return lower == "true" || lower == "false" ? lower : cell;
}

}  // namespace perceptron::data
