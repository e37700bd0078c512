// A frame is written as CSV and read back, so that it gets a file's plan by the same code.

#include <ATen/ATen.h>
#include <fmt/compile.h>

#include "data/readers.h"
#include "support/parallel.h"

namespace perceptron {
namespace data {
namespace {

constexpr int64_t kRowsInPart = 4096;

void append_quoted(fmt::memory_buffer& text, std::string_view cell) {
  text.push_back('"');
  for (const char c : cell) {
    if (c == '"') text.push_back(c);
    text.push_back(c);
  }
  text.push_back('"');
}

/// In the fewest digits that give it back, and a whole one as pandas and polars write it: 1.0.
template <class T>
void append_number(fmt::memory_buffer& text, T number) {
  if (std::isnan(number)) return;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), number);
  if (std::is_floating_point_v<T> && std::abs(number) < 1e7 && number == std::trunc(number))
    text.append(std::string_view(".0"));
}

int64_t rows_of(const Frame::Cells& column) {
  return column.numbers.defined() ? column.numbers.numel() : std::ssize(column.words);
}

formats::File as_csv(const Frame& frame) {
  TORCH_CHECK_VALUE(!frame.columns.empty(), "The data frame has no columns.");
  const int64_t rows = rows_of(frame.columns[0]);
  TORCH_CHECK_VALUE(rows > 0, "The data frame has no rows.");
  std::vector<fmt::memory_buffer> parts(2 + rows / kRowsInPart);  // the header first
  const auto end_cell = [&](fmt::memory_buffer& text, size_t j) {
    text.push_back(j + 1 == frame.columns.size() ? '\n' : ',');
  };
  std::vector<std::variant<const std::string*, const int64_t*, const float*, const double*>> cells;
  std::vector<at::Tensor> kept;
  for (const auto& column : frame.columns) {
    TORCH_CHECK_VALUE(rows_of(column) == rows, "The data frame's column '", column.name, "' has ",
                      rows_of(column), " rows, but the first has ", rows, ".");
    if (frame.named) {
      append_quoted(parts[0], column.name);
      end_cell(parts[0], cells.size());
    }
    cells.emplace_back(column.words.data());
    if (!column.numbers.defined()) continue;
    AT_DISPATCH_SWITCH(
        column.numbers.scalar_type(), "Frame", AT_DISPATCH_CASE_FLOATING_TYPES_AND(at::kLong, [&] {
          cells.back() =
              kept.emplace_back(column.numbers.cpu().contiguous()).const_data_ptr<scalar_t>();
        }));
  }
  parallel_for(std::ssize(parts) - 1, [&](int64_t part) {
    fmt::memory_buffer text;
    for (int64_t i = part * kRowsInPart; i < std::min(rows, (part + 1) * kRowsInPart); ++i) {
      for (size_t j = 0; j < cells.size(); end_cell(text, j++)) {
        const size_t before = text.size();
        std::visit(
            [&]<class T>(const T* values) {
              if constexpr (std::is_arithmetic_v<T>) {
                append_number(text, values[i]);
              } else if (!values[i].empty()) {
                append_quoted(text, values[i]);
              }
            },
            cells[j]);
        if (cells.size() == 1 && text.size() == before)
          append_quoted(text, "");  // not a blank line
      }
    }
    parts[part + 1] = std::move(text);
  });
  std::vector<std::string_view> views(parts.size());
  std::ranges::transform(parts, views.begin(), [](const auto& part) {
    return std::string_view(part.data(), part.size());
  });
  return {"the data frame", views};
}

}  // namespace

formats::TableLayout frame_layout(const Frame& frame, const formats::Text& csv) {
  formats::TableLayout layout{
      .dialect = {',', '\n'}, .width = std::ssize(frame.columns), .body = csv.all()};
  if (frame.named) {
    formats::Cells header(csv.all(), layout.dialect);
    for (size_t j = 0; j < frame.columns.size(); ++j)
      layout.names.push_back(formats::unescape(header.next()));
    layout.body = {header.position(), header.end()};
  }
  layout.sample = formats::first_records(csv, layout.dialect, formats::kSampleRecords, layout.body);
  return layout;
}

}  // namespace data

Dataset read_dataset(const Frame& frame, const ReadOptions& options) {
  return data::read_file(data::as_csv(frame), {.options = options, .frame = &frame});
}

Dataset read_dataset(const Frame& frame, const Schema& schema, Labelled labelled,
                     const ReadOptions& options) {
  return data::read_file(data::as_csv(frame),
                         {options, &schema, labelled == Labelled::kYes, nullptr, &frame});
}

}  // namespace perceptron
