// A file of any length in a fixed amount of memory: one run of whole lines after another.

#include <fmt/format.h>

#include <set>

#include "data/readers.h"
#include "formats/stream.h"
#include "perceptron/error.h"

namespace perceptron {
namespace data {
namespace {

/// Enough for every thread to have a chunk or two.
constexpr size_t kPartBytes = 4 * formats::kChunkBytes;

class PartReader {
 public:
  PartReader(const std::filesystem::path& path, const Request& request)
      : stream_(path), request_(request) {
    request_.layout = &layout_;
  }

  std::vector<std::string> read(const std::function<void(Dataset)>& use) {
    int64_t rows = 0;
    for (bool first = true; first || !rest_.empty(); first = false) {
      const int64_t from = line_;
      Dataset part = next_part();
      rows += part.size();
      if (first && rest_.empty()) {
        notes_ = part.notes;
      } else {
        keep_notes(part.notes, from, rows);
      }
      if (part.size() > 0) use(std::move(part));
    }
    if (rows == 0) first_->fail("no row has a label.");
    return std::move(notes_);
  }

 private:
  /// After a stray quote, a cut may still fall inside a quoted cell. That error goes away when the
  /// part grows.
  Dataset next_part() {
    std::string failure;
    for (size_t size = kPartBytes;; size *= 2) {
      const size_t end = end_of_part(size);
      formats::File file(stream_.name(), std::string_view(rest_).substr(0, end));
      file.first_line = line_;
      try {
        Dataset part = read_file(file, request_);
        const formats::Text text(file);
        line_ = text.line_of(text.all().data() + text.all().size());
        if (!first_) first_ = file;  // The layout points into it.
        rest_.erase(0, end);
        return part;
      } catch (const Error& error) {
        if (end == rest_.size() || std::exchange(failure, error.what()) == error.what()) throw;
      }
    }
  }

  /// That newline, or one shortly before it if an odd number of quotes says that it is in a cell.
  size_t outside_quotes(size_t newline) const {
    if (newline == std::string::npos) return newline;
    bool inside = std::count(rest_.data(), rest_.data() + newline, '"') % 2 == 1;
    for (size_t at = newline; at > newline / 2; --at) {
      if (rest_[at] == '"') inside = !inside;
      if (!inside && (rest_[at] == '\n' || rest_[at] == '\r')) return at;
    }
    return newline;
  }

  /// After the last line within `size` bytes that is not blank, unless little would be left.
  size_t end_of_part(size_t size) {
    if (const size_t held = rest_.size(); held < size + size / 2 && !ended_) {
      rest_.resize(size + size / 2);
      const size_t got = stream_.read(rest_.data() + held, rest_.size() - held);
      ended_ = held + got < rest_.size();
      rest_.resize(held + got);
    }
    if (ended_) return rest_.size();
    const size_t newline = outside_quotes(rest_.find_last_of("\r\n", size));
    const size_t last =
        newline == std::string::npos ? newline : rest_.find_last_not_of(" \t\r\n", newline);
    if (last == std::string::npos ||
        rest_.find_first_not_of(" \t\r\n,;", newline) == std::string::npos) {
      if (size > formats::kMaxFileBytes)
        throw Error(stream_.name() + ": a line is over the limit of 16 GiB.");
      return end_of_part(2 * size);
    }
    const size_t end = rest_.find_first_of("\r\n", last);
    return end + (rest_.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }

  /// Each kind of note once, from the first part that has it.
  void keep_notes(const std::vector<std::string>& notes, int64_t from, int64_t rows) {
    notes_.resize(std::max<size_t>(1, notes_.size()));
    notes_[0] = fmt::format("{}: {}, read in parts.", stream_.name(), counted(rows, "row"));
    for (const std::string& note : std::span(notes).subspan(1)) {
      std::string kind = note.substr(0, note.find(':'));
      std::erase_if(kind, [](char c) { return c < 'A' || c == 's'; });  // counts, and their plurals
      if (kinds_.insert(kind).second)
        notes_.push_back(fmt::format("First in lines {} to {}. {}", from, line_ - 1, note));
    }
  }

  formats::Stream stream_;
  Request request_;
  std::optional<formats::TableLayout> layout_;
  std::optional<formats::File> first_;
  std::string rest_;
  bool ended_ = false;
  int64_t line_ = 1;
  std::vector<std::string> notes_;
  std::set<std::string> kinds_;
};

}  // namespace
}  // namespace data

std::vector<std::string> read_in_parts(const std::filesystem::path& path, const Schema& schema,
                                       Labelled labelled, const ReadOptions& options,
                                       const std::function<void(Dataset)>& use) {
  if (schema.format != Format::kIdx && options.encoding.empty() && options.skip_lines.empty() &&
      options.labels_file.empty())
    return data::PartReader(path, {options, &schema, labelled == Labelled::kYes}).read(use);
  Dataset whole = read_dataset(path, schema, labelled, options);
  std::vector<std::string> notes = whole.notes;
  use(std::move(whole));
  return notes;
}

}  // namespace perceptron
