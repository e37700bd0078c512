#include "data/label_files.h"

#include <fmt/format.h>

#include <array>

#include "formats/idx.h"
#include "formats/table.h"
#include "support/counted.h"

namespace perceptron::data {
namespace {

formats::Labels idx_labels(const formats::File& file) {
  const formats::Idx idx = formats::read_idx(file);
  if (idx.features != 1) file.fail("this IDX file holds images, not labels.");
  formats::Labels labels;
  std::array<int32_t, 256> codes{};  // one more than the code; 0 for a byte not yet seen
  for (const char byte : idx.values) {
    int32_t& code = codes[static_cast<uint8_t>(byte)];
    if (code == 0) {
      labels.words.push_back({.text = std::to_string(static_cast<uint8_t>(byte))});
      code = static_cast<int32_t>(labels.words.size());
    }
    ++labels.words[code - 1].count;
    labels.codes.push_back(code - 1);
  }
  return labels;
}

formats::Labels text_labels(const formats::File& file, int64_t rows) {
  const formats::Text text(file);
  formats::TableLayout layout{
      .dialect = {.newline = text.newline()}, .width = 1, .body = text.all()};
  const formats::TableRequest request{{{.role = formats::Role::kLabel}}, /*every_row=*/true};
  formats::Labels labels = formats::read_table(text, layout, request).labels;
  if (std::ssize(labels.codes) == rows + 1 && labels.words[0].count == 1) {  // a header
    layout.body.remove_prefix(layout.body.find(text.newline()) + 1);
    labels = formats::read_table(text, layout, request).labels;
  }
  for (formats::Word& word : labels.words)
    word.first = nullptr;  // They are not in the data's file.
  return labels;
}

}  // namespace

formats::Labels read_label_file(const std::filesystem::path& path, const formats::File& data,
                                int64_t rows, const ReadOptions& options) {
  const formats::File file(path);
  formats::Labels labels = formats::is_idx(file)
                               ? idx_labels(file)
                               : text_labels(formats::edited(file, options.encoding, {}), rows);
  if (std::ssize(labels.codes) != rows) {
    file.fail(fmt::format("it has {}, but {} has {}.", counted(std::ssize(labels.codes), "label"),
                          data.name(), counted(rows, "row")));
  }
  return labels;
}

}  // namespace perceptron::data
