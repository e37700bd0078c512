#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "perceptron/names.h"

namespace perceptron {

enum class Format : uint8_t { kTable, kLibsvm, kIdx };

constexpr auto names_of(Format /*tag*/) {
  return std::array{"table", "libsvm", "idx"};
}

/// What a table's column holds. The last three are left out of a model.
enum class Kind : uint8_t { kNumber, kCategory, kText, kDate, kId, kEmpty };

constexpr auto names_of(Kind /*tag*/) {
  return std::array{"number", "category", "text", "date", "id", "empty"};
}

/// When two cells are one category.
enum class Matching : uint8_t {
  kFolded,   // under NFKC case folding, less a final point, and with 1, +1 and 1.0 alike
  kExact,    // as written
  kByValue,  // in files of versions 1 and 2: equal numbers are alike, and a missing cell is filled
};

constexpr auto names_of(Matching /*tag*/) {
  return std::array{"folded", "exact", "by-value"};
}

/// One column's part of a table's plan. docs/formats.md has the rules that decide it.
struct Column {
  std::string name;      // empty where the file has no header
  int64_t position = 0;  // in the file, from 0
  /// A category column's distinct values, as `matching` spells them. Other columns have none.
  std::optional<std::vector<std::string>> categories;
  Kind kind = Kind::kNumber;
  int64_t namesakes = 0;  // the columns before it that have the same name
  Matching matching = Matching::kFolded;

  // For numbers:
  char decimal = 0;  // '.' or ',', or 0 if nothing told
  std::string unit;
  // and from an Encoder's training rows:
  bool flags_missing = false;  // a 0/1 feature follows the number
  double low = 0, high = 0;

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
  Column label;                 // the label's, at position −1 if it came from another file,
  int64_t width = 0;            // and how many the file has in all
  int64_t first_index = 1;      // for LIBSVM: the index of the first feature
  std::vector<int64_t> image;   // for images: {height, width} or {height, width, channels}

  std::vector<Column> left_out;  // by their kind, and not by the user
  char separator = 0;            // between a table's cells
  std::vector<int32_t> indices;  // for LIBSVM with few of its indices in use: each input's

  /// 1 for two classes, else one for each.
  int64_t outputs() const { return classes.size() > 2 ? std::ssize(classes) : 1; }
};

/// A text column's distinct cells, cut into words.
struct Documents;

/// A column as the file has it.
struct IdColumn {
  std::string name;
  std::vector<std::string> cells;
};

/// Rows as the file has them. Nothing here is fitted: see Encoder.
struct Dataset {
  /// [rows, inputs]. A table's is double: a number or NaN for a missing one, or an index into the
  /// column's categories or documents. LIBSVM's is double CSR, and IDX's is float.
  at::Tensor x;
  /// int64 [rows], indices into the classes. Undefined where the labels were not asked for.
  at::Tensor y;
  Schema schema;
  /// Sentences on how the file was read, and what was left out.
  std::vector<std::string> notes;
  std::map<int64_t, std::shared_ptr<const Documents>> documents;  // by input
  std::vector<IdColumn> ids;                                      // see ReadOptions::id
  at::Tensor groups;  // int64 [rows], or undefined: rows with the same index are never split apart
  at::Tensor lines;   // int64 [rows], or undefined: see ReadOptions::lines

  int64_t size() const { return x.size(0); }
  Dataset select(const at::Tensor& rows) const;

  /// Numeric rows from memory, or images of [N, channels, height, width], which are kept in float
  /// as those of an IDX file are. `y` holds class indices, or ±1.
  static Dataset from_tensors(const at::Tensor& x, const at::Tensor& y);

  /// More rows for a model whose columns are all numbers. `y` may be undefined.
  static Dataset from_tensors(const at::Tensor& x, const at::Tensor& y, const Schema& schema);
};

/// A column is given by its name, or by its number from 1.
struct ReadOptions {
  std::string label;  // by default the last column
  std::vector<std::string> ignore;
  std::vector<std::string> keep;  // although they seem to be ids or dates, or have an outlier
  std::vector<std::string> categorical;  // categories exactly as written, whatever they hold
  std::optional<std::string> positive;   // this class against the rest
  std::optional<bool> header;            // by default the first rows tell
  std::filesystem::path labels_file;  // one label for each row; for IDX, by default its usual name
  std::vector<std::string> text;      // free text, however short
  std::string encoding;               // by default UTF-8
  std::vector<int64_t> skip_lines;    // by number from 1
  char decimal = 0;                   // '.' or ','; by default the cells tell
  std::vector<std::string> id;        // copied to Dataset::ids
  std::string group;                  // gives Dataset::groups, and is no feature
  bool lines = false;                 // For a table, note the line on which each row starts.
};

/// Reads a table, an ARFF or LIBSVM file or IDX images, plain or gzipped; "-" is standard input.
/// Rows without a label are left out. Throws Error, also for an option that does not apply to the
/// file.
Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options = {});

enum class Labelled : uint8_t { kYes, kNo };

/// Reads more rows by the plan in `schema`, which already says what `ignore`, `keep`,
/// `categorical`, `text` and `positive` would, and by default `label`. With Labelled::kNo every row
/// is kept, and labels are neither needed nor read.
Dataset read_dataset(const std::filesystem::path& path, const Schema& schema, Labelled labelled,
                     const ReadOptions& options = {});

/// The same in a fixed amount of memory: `use` gets the rows in order, some megabytes at a time.
/// Returns the notes. IDX, and a file with an `encoding`, `skip_lines` or `labels_file`, is one
/// part.
std::vector<std::string> read_in_parts(const std::filesystem::path& path, const Schema& schema,
                                       Labelled labelled, const ReadOptions& options,
                                       const std::function<void(Dataset)>& use);

/// A table in memory, such as a data frame.
struct Frame {
  struct Cells {
    std::string name;
    at::Tensor numbers;              // [rows] of int64, float or double, with NaN for a missing one
    std::vector<std::string> words;  // if there are no numbers
  };
  std::vector<Cells> columns;
  bool named = true;
};

/// These read a frame as they would its CSV file, whose lines their messages count.
Dataset read_dataset(const Frame& frame, const ReadOptions& options = {});
Dataset read_dataset(const Frame& frame, const Schema& schema, Labelled labelled,
                     const ReadOptions& options = {});

/// The file that the labels of the rows at `path` would be read from; empty if there is none.
std::filesystem::path labels_file_of(const std::filesystem::path& path, const ReadOptions& options);

/// 100 separable rows of `make_blobs`, to two decimals: the file data/sample.csv.
Dataset builtin_sample();

}  // namespace perceptron
