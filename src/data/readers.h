#pragma once

#include <ATen/ops/from_blob.h>

#include <cmath>

#include "formats/buffer.h"
#include "formats/table_layout.h"
#include "formats/text.h"
#include "formats/words.h"
#include "perceptron/dataset.h"
#include "support/counted.h"

namespace perceptron::data {

/// One call of read_dataset.
struct Request {
  const ReadOptions& options;
  const Schema* schema = nullptr;  // set when the file is to be read like an earlier one
  bool labelled = true;
  /// For a file that is read in parts: the first part sets this, and the others are laid out by it.
  std::optional<formats::TableLayout>* layout = nullptr;
  const Frame* frame = nullptr;  // that the file was written from, so that its layout is known
};

/// A dataset whose labels are still words.
struct Unlabelled {
  Dataset data;
  formats::Labels labels;
};

Dataset read_file(const formats::File& given, const Request& request);

formats::TableLayout frame_layout(const Frame& frame, const formats::Text& csv);

Unlabelled read_table_rows(const formats::Text& text, const Request& request);

/// Makes classes of the labels, or matches them to the schema's, and drops the rows without one.
Dataset attach_labels(Unlabelled rows, const formats::File& file, const Request& request);

/// "column 'size'", or "column 3".
inline std::string mention(const Column& column) {
  return column.name.empty() ? column.title() : "column " + formats::quoted(column.title());
}

inline bool has_missing(const Dataset& data) {
  return data.schema.format == Format::kTable && std::isnan(data.x.sum().item<double>());
}

template <class T>
at::Tensor adopt(formats::Buffer<T> buffer, at::IntArrayRef shape) {
  return at::from_blob(buffer.release(), shape, formats::Free(),
                       c10::CppTypeToScalarType<T>::value);
}

}  // namespace perceptron::data
