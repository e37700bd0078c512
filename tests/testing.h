#pragma once

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

/// What `action` throws, or "no error".
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT(error_of([&] { statement; }), ::testing::HasSubstr(text))

/// A public data set. Its test is skipped where PERCEPTRON_TEST_DATA does not name their folder.
inline std::filesystem::path public_file(const std::string& name) {
  const char* const folder = std::getenv("PERCEPTRON_TEST_DATA");
  return folder == nullptr ? std::filesystem::path() : std::filesystem::path(folder) / name;
}

#define NEEDS_PUBLIC_DATA() \
  if (public_file("").empty()) GTEST_SKIP() << "PERCEPTRON_TEST_DATA is not set"

/// A file that is deleted at the end of its scope.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& contents = "") {
    static int count = 0;
    path_ = std::filesystem::temp_directory_path() /
            ("perceptron-test-" + std::to_string(::getpid()) + "-" + std::to_string(++count));
    std::ofstream(path_, std::ios::binary) << contents;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};
