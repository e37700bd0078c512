#include "formats/stream.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "perceptron/error.h"

namespace perceptron::formats {
namespace {

constexpr size_t kStreamBlock = size_t{1} << 16;
constexpr std::string_view kGzipMark = "\x1f\x8b";

}  // namespace

Stream::Descriptor::~Descriptor() {
  ::close(number);
}

Stream::Stream(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      descriptor_{path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY)} {
  struct stat status{};
  if (descriptor() < 0 || ::fstat(descriptor(), &status) != 0)
    fail(std::generic_category().message(errno) + ".");
  if (path != "-" && S_ISREG(status.st_mode)) size_ = status.st_size;
  block_.resize(kStreamBlock);
  refill();
  if (!pending_.starts_with(kGzipMark)) return;
  gzip_ = {new z_stream{}, [](z_stream* own) {
             inflateEnd(own);
             delete own;
           }};
  if (inflateInit2(gzip_.get(), 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

size_t Stream::read_raw(char* to, size_t count) {
  size_t size = 0;
  for (ssize_t got = 1; got != 0 && size < count; size += std::max<ssize_t>(got, 0)) {
    got = ::read(descriptor(), to + size, count - size);
    if (got < 0 && errno != EINTR) fail(std::generic_category().message(errno) + ".");
  }
  taken_ += static_cast<int64_t>(size);
  struct stat now{};
  if (size < count && taken_ < size_ && ::fstat(descriptor(), &now) == 0 && now.st_size < size_)
    fail("it was cut short while it was being read. Run this again when it is complete.");
  return size;
}

void Stream::refill() {
  const size_t kept = pending_.size();
  if (kept > 0) std::memmove(block_.data(), pending_.data(), kept);
  pending_ = {block_.data(), kept + read_raw(block_.data() + kept, block_.size() - kept)};
}

bool Stream::starts_member() {
  if (pending_.size() < kGzipMark.size()) refill();
  if (pending_.starts_with(kGzipMark)) return inflateReset(gzip_.get()) == Z_OK;
  for (; !pending_.empty(); pending_ = {}, refill()) {
    if (pending_.find_first_not_of('\0') != std::string_view::npos)  // Tapes pad with zeros.
      fail(
          "bytes that are not gzip follow its gzip data. If rows were appended to it, pack them "
          "too.");
  }
  return false;
}

size_t Stream::read(char* to, size_t count) {
  size_t size = 0;
  if (!gzip_) {
    size = pending_.copy(to, count);
    pending_.remove_prefix(size);
    return size + read_raw(to + size, count - size);
  }
  while (size < count && (in_member_ || starts_member())) {
    if (pending_.empty()) refill();
    const auto room = static_cast<uInt>(std::min<size_t>(count - size, INT32_MAX));
    gzip_->next_in = reinterpret_cast<Bytef*>(block_.data() + (pending_.data() - block_.data()));
    gzip_->avail_in = pending_.size();
    gzip_->next_out = reinterpret_cast<Bytef*>(to + size);
    gzip_->avail_out = room;
    const int status = inflate(gzip_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      fail("the gzip data is cut short or damaged. Get the file again.");
    in_member_ = status == Z_OK;
    pending_.remove_prefix(pending_.size() - gzip_->avail_in);
    size += room - gzip_->avail_out;
  }
  return size;
}

void Stream::fail(std::string_view message) const {
  throw Error(fmt::format("{}: {}", name_, message));
}

}  // namespace perceptron::formats
