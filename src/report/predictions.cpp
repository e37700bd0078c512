#include <fmt/compile.h>

#include <algorithm>
#include <iterator>

#include "formats/words.h"
#include "perceptron/report.h"
#include "report/words.h"
#include "support/parallel.h"

namespace perceptron {
namespace report {

std::string csv_cell(const std::string& name) {
  // A spreadsheet would run =1+1 or +SUM(A1). A leading apostrophe makes it show them instead.
  // Signs alone, as in -1 or +ve, call nothing.
  const bool signed_call = (name.starts_with('+') || name.starts_with('-')) &&
                           name.find_first_of("(!|+-*/&", 1) != std::string::npos &&
                           !formats::to_number(name);
  const bool formula = signed_call || (name.size() > 1 && (name[0] == '=' || name[0] == '@'));
  std::string text = formula ? "'" + name : name;
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace report

std::string prediction_header(const std::vector<IdColumn>& ids,
                              const std::vector<std::string>& number_names) {
  std::string line;
  for (const IdColumn& id : ids) line += report::csv_cell(id.name) + ",";
  line += "prediction";
  for (const std::string& name : number_names) line += "," + report::csv_cell(name);
  return line + '\n';
}

std::string prediction_lines(const at::Tensor& predicted, const std::vector<std::string>& classes,
                             const at::Tensor& numbers, bool csv,
                             const std::vector<IdColumn>& ids) {
  std::vector<std::string> names = classes;
  for (std::string& name : names) {
    std::ranges::replace(name, '\n', ' ');  // one line for each row
    if (csv) name = report::csv_cell(name);
  }
  const at::Tensor indices = predicted.cpu().contiguous();
  const at::Tensor values =
      numbers.defined() ? numbers.to(at::kCPU, at::kDouble).contiguous() : numbers;
  const int64_t* const index = indices.const_data_ptr<int64_t>();
  const double* const value = values.defined() ? values.const_data_ptr<double>() : nullptr;
  const int64_t width = values.defined() ? values.size(1) : 0;
  const bool single = numbers.defined() && numbers.scalar_type() == at::kFloat;

  constexpr int64_t kRowsAPart = 16'384;
  const int64_t rows = indices.numel();
  std::vector<std::string> parts((rows + kRowsAPart - 1) / kRowsAPart);
  parallel_for(std::ssize(parts), [&](int64_t part) {
    std::string text;
    for (int64_t i = part * kRowsAPart; i < std::min(rows, (part + 1) * kRowsAPart); ++i) {
      for (const IdColumn& id : ids) text.append(report::csv_cell(id.cells.at(i))).append(",");
      text += names.at(index[i]);
      for (int64_t k = 0; k < width; ++k) {
        const double number = value[i * width + k];
        single ? fmt::format_to(std::back_inserter(text), FMT_COMPILE(",{}"),
                                static_cast<float>(number))
               : fmt::format_to(std::back_inserter(text), FMT_COMPILE(",{}"), number);
      }
      text += '\n';
    }
    parts[part] = std::move(text);
  });
  std::string all;
  for (const std::string& part : parts) all += part;
  return all;
}

}  // namespace perceptron
