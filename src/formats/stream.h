#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace perceptron::formats {

/// An input's bytes in order: a file's or for "-" standard input's, and unpacked if they are gzip.
class Stream {
 public:
  explicit Stream(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_.number; }
  /// That of a regular file that is not gzip, and else 0.
  int64_t plain_size() const { return gzip_ ? 0 : size_; }

  /// Returns fewer than `count` bytes only at the end.
  size_t read(char* to, size_t count);

 private:
  struct Descriptor {
    int number;
    ~Descriptor();
  };

  size_t read_raw(char* to, size_t count);
  /// Tops up the bytes that wait in `pending_`.
  void refill();
  /// Whether another gzip member follows. gzread would drop anything else without a word.
  bool starts_member();
  [[noreturn]] void fail(std::string_view message) const;

  std::string name_;
  Descriptor descriptor_;
  int64_t size_ = 0;
  int64_t taken_ = 0;
  std::vector<char> block_;
  std::string_view pending_;
  std::shared_ptr<z_stream> gzip_;
  bool in_member_ = false;
};

}  // namespace perceptron::formats
