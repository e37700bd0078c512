#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perceptron::formats {

constexpr int64_t kMaxFileBytes = int64_t{16} << 30;

/// The bytes of an input, with the name that errors call it by.
class File {
 public:
  /// Unpacks gzip, and reads standard input for "-".
  explicit File(const std::filesystem::path& path);
  File(std::string name, std::string_view bytes) : File(std::move(name), std::span(&bytes, 1)) {}
  File(std::string name, std::span<const std::string_view> parts);

  const std::string& name() const { return name_; }
  std::string_view bytes() const { return bytes_; }

  /// Says that `part` is done with for now, so that a large file need not stay in memory.
  void release(std::string_view part) const;

  /// Throws Error, as "name: message".
  [[noreturn]] void fail(std::string_view message) const;

  int64_t first_line = 1;              // if this is a later part of the file on disk
  std::vector<int64_t> skipped_lines;  // in order: those of the file on disk that `bytes` lacks

 private:
  std::string name_;
  std::string_view bytes_;
  std::shared_ptr<void> owner_;
  bool mapped_ = false;
};

}  // namespace perceptron::formats
