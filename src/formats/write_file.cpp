#include "perceptron/write_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "perceptron/error.h"

namespace perceptron {
namespace {

/// Returns 0, or the errno of the first step that failed.
int write_and_close(int file, std::string_view contents, bool sync) {
  if (file < 0) return errno;
  int failure = 0;
  while (!contents.empty() && failure == 0) {
    const ssize_t written = ::write(file, contents.data(), contents.size());
    if (written >= 0) {
      contents.remove_prefix(written);
    } else if (errno != EINTR) {
      failure = errno;
    }
  }
  if (failure == 0 && sync && ::fsync(file) != 0) failure = errno;
  if (::close(file) != 0 && failure == 0) failure = errno;
  return failure;
}

}  // namespace

void write_file(const std::filesystem::path& path, std::string_view contents) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  int failure = 0;
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {  // A device or a pipe.
    failure = write_and_close(::open(path.c_str(), O_WRONLY | O_CLOEXEC), contents, false);
  } else {
    const fs::path target = fs::exists(existing) ? fs::canonical(path) : path;  // through links
    const fs::path draft =
        target.parent_path() / fmt::format(".perceptron-{:x}", std::random_device()());
    const int file = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 && fs::exists(existing)) fs::permissions(draft, existing.permissions(), error);
    failure = write_and_close(file, contents, true);
    if (failure == 0 && ::rename(draft.c_str(), target.c_str()) != 0) failure = errno;
    if (failure != 0) fs::remove(draft, error);
  }
  if (failure != 0) {
    throw Error(fmt::format("cannot write {}: {}.", path.string(),
                            std::generic_category().message(failure)));
  }
}

}  // namespace perceptron
