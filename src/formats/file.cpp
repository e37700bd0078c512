#include "formats/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <vector>

#include "formats/buffer.h"
#include "perceptron/error.h"

namespace perceptron::formats {
namespace {

constexpr std::string_view kTooLarge = "it is over the limit of 16 GiB. Use a part of it.";

bool is_gzip(int descriptor) {
  std::array<char, 2> magic{};
  return ::pread(descriptor, magic.data(), 2, 0) == 2 && magic == std::array{'\x1f', '\x8b'};
}

/// zlib passes bytes that are not gzip through as they are.
std::pair<Buffer<char>, size_t> read_stream(int descriptor, const File& file) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(descriptor, "rb"), gzclose);
  if (!stream) throw std::bad_alloc();
  constexpr unsigned kBlock = 1U << 20;
  gzbuffer(stream.get(), kBlock / 4);
  Buffer<char> bytes;
  size_t size = 0;
  size_t capacity = 0;
  int status = Z_OK;  // Looked at after each read, because the next one forgets a cut.
  for (int got = 1; got > 0 && status == Z_OK; size += static_cast<size_t>(std::max(got, 0))) {
    if (size > kMaxFileBytes) file.fail(kTooLarge);
    if (size + kBlock > capacity) {  // Unlike a vector's growth, realloc moves pages, not bytes.
      capacity = 2 * capacity + kBlock;
      auto* const grown = static_cast<char*>(std::realloc(bytes.get(), capacity));
      if (grown == nullptr) throw std::bad_alloc();
      std::ignore = bytes.release();
      bytes.reset(grown);
    }
    got = gzread(stream.get(), bytes.get() + size, kBlock);
    gzerror(stream.get(), &status);
  }
  if (status == Z_ERRNO) file.fail(std::generic_category().message(errno) + ".");
  if (status != Z_OK) file.fail("the gzip data is cut short or damaged. Get the file again.");
  return {std::move(bytes), size};
}

}  // namespace

File::File(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()) {
  const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY);
  struct stat status{};
  if (descriptor < 0 || ::fstat(descriptor, &status) != 0) {
    fail(std::generic_category().message(errno) + ".");
  }
  if (path == "-" || !S_ISREG(status.st_mode) || status.st_size == 0 || is_gzip(descriptor)) {
    auto [bytes, size] = read_stream(descriptor, *this);
    bytes_ = {bytes.get(), size};
    owner_ = std::shared_ptr<void>(bytes.release(), Free());
    return;
  }
  const auto size = static_cast<size_t>(status.st_size);
  void* const memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  ::close(descriptor);
  if (memory == MAP_FAILED) fail(std::generic_category().message(cause) + ".");
  owner_ = std::shared_ptr<void>(memory, [size](void* mapping) { ::munmap(mapping, size); });
  bytes_ = {static_cast<const char*>(memory), size};
  mapped_ = true;
  if (size > kMaxFileBytes) fail(kTooLarge);
}

File::File(std::string name, std::string_view bytes) : name_(std::move(name)) {
  auto copy = std::make_shared<std::vector<char>>(bytes.begin(), bytes.end());
  bytes_ = {copy->data(), copy->size()};
  owner_ = std::move(copy);
}

void File::release(std::string_view part) const {
  if (!mapped_) return;
  // Reading `part` may have mapped the whole of each huge page that it touches, so those go.
  const auto offset = static_cast<size_t>(part.data() - bytes_.data());
  const size_t first = offset / kHugePage * kHugePage;
  const size_t last = std::min(bytes_.size(), ((offset + part.size()) / kHugePage + 1) * kHugePage);
  ::madvise(static_cast<char*>(owner_.get()) + first, last - first, MADV_DONTNEED);
}

void File::fail(std::string_view message) const {
  throw Error(fmt::format("{}: {}", name_, message));
}

}  // namespace perceptron::formats
