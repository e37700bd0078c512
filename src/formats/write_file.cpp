#include "perceptron/write_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>

#include "perceptron/error.h"

namespace perceptron {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;  // as in Linux

/// Where a path leads.
struct Destination {
  fs::path path;        // with no link left
  int descriptor = -1;  // if it names one that this process has open
  fs::file_status status;

  bool is_stream() const {
    return descriptor >= 0 || (fs::exists(status) && !fs::is_regular_file(status));
  }
};

[[noreturn]] void fail_to_write(const fs::path& path, std::string_view cause) {
  throw Error(fmt::format("cannot write {}: {}.", path.string(), cause));
}

void fail_on(int failure, const fs::path& path) {
  if (failure != 0) fail_to_write(path, std::generic_category().message(failure));
}

Destination find_destination(const fs::path& path) {
  if (path == "-") return {.descriptor = STDOUT_FILENO};
  std::error_code ignored;
  fs::path at = fs::absolute(path);
  for (int links = 0; fs::is_symlink(at, ignored); ++links) {
    if (fs::equivalent(at.parent_path(), "/dev/fd", ignored))
      return {.descriptor = std::stoi(at.filename())};
    fail_on(links == kMaxLinks ? ELOOP : 0, path);
    at = at.parent_path() / fs::read_symlink(at);
  }
  const fs::file_status status = fs::status(at, ignored);
  fail_on(status.type() == fs::file_type::none ? ignored.value() : 0, path);
  if (fs::is_directory(status)) fail_to_write(path, "it is a folder");
  if (!fs::is_directory(at.parent_path(), ignored))
    fail_to_write(path, "there is no folder " + at.parent_path().string());
  // A rename would replace it regardless, and to root every file is writable.
  const bool locked = (status.permissions() & (fs::perms::owner_write | fs::perms::group_write |
                                               fs::perms::others_write)) == fs::perms::none;
  if (fs::exists(status) && (locked || ::access(at.c_str(), W_OK) != 0)) {
    fail_to_write(path, "it is read-only. Make it writable, or give the output another name");
  }
  return {at, -1, status};
}

/// A new file beside the destination, and its descriptor or −1.
std::pair<fs::path, int> open_draft(const Destination& to) {
  const fs::path draft =
      to.path.parent_path() / fmt::format(".perceptron-{:x}", std::random_device()());
  return {draft, ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
}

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

void write_file(const fs::path& path, std::string_view contents) {
  const Destination to = find_destination(path);
  if (to.is_stream()) {
    const int file =
        to.descriptor >= 0 ? ::dup(to.descriptor) : ::open(to.path.c_str(), O_WRONLY | O_CLOEXEC);
    return fail_on(write_and_close(file, contents, false), path);
  }
  const auto [draft, file] = open_draft(to);
  fail_on(file < 0 ? errno : 0, path);
  std::error_code ignored;
  if (fs::exists(to.status)) fs::permissions(draft, to.status.permissions(), ignored);
  int failure = write_and_close(file, contents, true);
  if (failure == 0 && ::rename(draft.c_str(), to.path.c_str()) != 0) failure = errno;
  if (failure != 0) fs::remove(draft, ignored);
  fail_on(failure, path);
}

fs::path check_writable(const fs::path& path) {
  const Destination to = find_destination(path);
  if (to.is_stream())
    return to.descriptor >= 0 ? fs::path("/dev/fd") / std::to_string(to.descriptor) : to.path;
  const auto [draft, file] = open_draft(to);
  fail_on(write_and_close(file, "", false), path);
  fs::remove(draft);
  return fs::weakly_canonical(to.path);
}

}  // namespace perceptron
