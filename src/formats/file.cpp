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

/// Bytes that arrive in blocks. Unlike a vector's growth, realloc moves pages, not bytes.
class Growing {
 public:
  static constexpr unsigned kBlock = 1U << 20;

  /// Room for one more block.
  char* room(const File& file) {
    if (size > kMaxFileBytes) file.fail(kTooLarge);
    if (size + kBlock > capacity_) {
      capacity_ = 2 * capacity_ + kBlock;
      auto* const grown = static_cast<char*>(std::realloc(bytes.get(), capacity_));
      if (grown == nullptr) throw std::bad_alloc();
      std::ignore = bytes.release();
      bytes.reset(grown);
    }
    return bytes.get() + size;
  }

  Buffer<char> bytes;
  size_t size = 0;

 private:
  size_t capacity_ = 0;
};

Growing read_stream(int descriptor, const File& file) {
  Growing all;
  for (ssize_t got = 1; got != 0; all.size += std::max<ssize_t>(got, 0)) {
    got = ::read(descriptor, all.room(file), Growing::kBlock);
    if (got < 0 && errno != EINTR) file.fail(std::generic_category().message(errno) + ".");
  }
  return all;
}

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}

/// Every member. gzread would drop whatever else follows them without a word.
Growing unpack(const File& file) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  Growing all;
  std::string_view rest = file.bytes();
  for (int status = Z_OK;
       status != Z_STREAM_END || (is_gzip(rest) && inflateReset(&stream) == Z_OK);) {
    const std::string_view block = rest.substr(0, Growing::kBlock);
    stream.next_in = reinterpret_cast<const Bytef*>(block.data());
    stream.avail_in = block.size();
    stream.next_out = reinterpret_cast<Bytef*>(all.room(file));
    stream.avail_out = Growing::kBlock;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      file.fail("the gzip data is cut short or damaged. Get the file again.");
    rest.remove_prefix(block.size() - stream.avail_in);
    all.size += Growing::kBlock - stream.avail_out;
  }
  if (rest.find_first_not_of('\0') != std::string_view::npos) {  // Tapes pad with zeros.
    file.fail(
        fmt::format("{} bytes that are not gzip follow its gzip data. If rows were appended to it, "
                    "pack them too.",
                    rest.size()));
  }
  return all;
}

struct Descriptor {
  int number;
  ~Descriptor() { ::close(number); }
};

}  // namespace

File::File(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()) {
  const Descriptor opened{path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY)};
  struct stat status{};
  if (opened.number < 0 || ::fstat(opened.number, &status) != 0) {
    fail(std::generic_category().message(errno) + ".");
  }
  const auto take = [&](Growing all) {
    bytes_ = {all.bytes.get(), all.size};
    owner_ = std::shared_ptr<void>(all.bytes.release(), Free());
    mapped_ = false;
  };
  if (path == "-" || !S_ISREG(status.st_mode) || status.st_size == 0) {
    take(read_stream(opened.number, *this));
  } else {
    const auto size = static_cast<size_t>(status.st_size);
    if (size > kMaxFileBytes) fail(kTooLarge);
    void* const memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, opened.number, 0);
    if (memory == MAP_FAILED) fail(std::generic_category().message(errno) + ".");
    owner_ = std::shared_ptr<void>(memory, [size](void* mapping) { ::munmap(mapping, size); });
    bytes_ = {static_cast<const char*>(memory), size};
    mapped_ = true;
  }
  if (is_gzip(bytes_)) take(unpack(*this));
}

File::File(std::string name, std::span<const std::string_view> parts) : name_(std::move(name)) {
  size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  Buffer<char> copy = allocate<char>(static_cast<int64_t>(size));
  bytes_ = {copy.get(), size};
  char* end = copy.get();
  for (const std::string_view part : parts) end = std::ranges::copy(part, end).out;
  owner_ = std::shared_ptr<void>(copy.release(), Free());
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
