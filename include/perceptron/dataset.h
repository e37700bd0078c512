#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "perceptron/names.h"

namespace perceptron {

enum class Format : uint8_t { kTable, kLibsvm, kIdx };

constexpr auto names_of(Format /*tag*/) {
  return std::array{"table", "libsvm", "idx"};
}

/// A column of a table that goes into the model.
struct Column {
  std::string name;      // empty where the file has no header
  int64_t position = 0;  // in the file, from 0
  /// A text column's distinct values, sorted. A numeric column has none.
  std::optional<std::vector<std::string>> categories;

  /// The name, or "column 3".
  std::string title() const;
};

/// How a file's contents became a Dataset, and so how to read another file the same way.
struct Schema {
  Format format = Format::kTable;
  int64_t inputs = 0;  // the columns of Dataset::x

  std::vector<std::string> classes;  // as the file spells them; of two, the last is positive
  bool against_rest = false;         // the first class stands for every label but the last

  std::vector<Column> columns;  // for a table: one for each input,
  Column label;                 // the label's,
  int64_t width = 0;            // and how many the file has in all
  int64_t first_index = 1;      // for LIBSVM: the index of the first feature
  std::vector<int64_t> image;   // for IDX: {height, width} or {height, width, channels}

  /// 1 for two classes, else one for each.
  int64_t outputs() const { return classes.size() > 2 ? std::ssize(classes) : 1; }
};

/// Rows as the file has them. Nothing here is fitted: see Encoder.
struct Dataset {
  /// [rows, inputs]. A table's is double, with NaN for a missing cell and, in a text column, an
  /// index into its categories. LIBSVM's is double CSR, and IDX's is float.
  at::Tensor x;
  /// int64 [rows], indices into the classes. Undefined where the labels were not asked for.
  at::Tensor y;
  Schema schema;
  /// Sentences on how the file was read, and what was left out.
  std::vector<std::string> notes;

  int64_t size() const { return x.size(0); }
  Dataset select(const at::Tensor& rows) const;

  /// Numeric rows from memory. `y` holds class indices, or ±1.
  static Dataset from_tensors(const at::Tensor& x, const at::Tensor& y);
};

/// A column is given by its name, or by its number from 1.
struct ReadOptions {
  std::string label;  // by default the last column
  std::vector<std::string> ignore;
  std::vector<std::string> keep;         // although they seem only to name or number the rows
  std::vector<std::string> categorical;  // read as text, whatever they hold
  std::optional<std::string> positive;   // this class against the rest
  std::optional<bool> header;            // by default the first rows tell
  std::filesystem::path labels_file;     // for IDX; by default found by its usual name
};

/// Reads a table, a LIBSVM file or IDX images, plain or gzipped; "-" is standard input. Rows
/// without a label are left out. Throws Error.
Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options = {});

enum class Labelled : uint8_t { kYes, kNo };

/// Reads more rows like those that gave `schema`. With Labelled::kNo every row is kept, and labels
/// are neither needed nor read. Of the options, only `header` and `labels_file` apply.
Dataset read_dataset(const std::filesystem::path& path, const Schema& schema, Labelled labelled,
                     const ReadOptions& options = {});

/// The file that the labels of IDX images at `path` would be read from; empty if there is none.
std::filesystem::path labels_file_of(const std::filesystem::path& path, const ReadOptions& options);

/// 100 separable rows of `make_blobs`, to two decimals: the file data/sample.csv.
Dataset builtin_sample();

}  // namespace perceptron
