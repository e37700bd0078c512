#pragma once

#include <ATen/ops/from_blob.h>

#include <cmath>

#include "formats/buffer.h"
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
};

/// A dataset whose labels are still words.
struct Unlabelled {
  Dataset data;
  formats::Labels labels;
  bool label_is_categorical = false;  // the user said so
};

Unlabelled read_table_rows(const formats::Text& text, const Request& request);

/// Makes classes of the labels, or matches them to the schema's, and drops the rows without one.
Dataset attach_labels(Unlabelled rows, const formats::File& file, const Request& request);

/// The same text for every spelling of a number, such as 1, +1 and 1.0, and of true and false.
std::string canonical(const std::string& word);

inline bool has_missing(const Dataset& data) {
  return data.schema.format == Format::kTable && std::isnan(data.x.sum().item<double>());
}

template <class T>
at::Tensor adopt(formats::Buffer<T> buffer, at::IntArrayRef shape) {
  return at::from_blob(buffer.release(), shape, formats::Free(),
                       c10::CppTypeToScalarType<T>::value);
}

}  // namespace perceptron::data
