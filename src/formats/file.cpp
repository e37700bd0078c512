#include "formats/file.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <vector>

#include "formats/buffer.h"
#include "formats/stream.h"
#include "perceptron/error.h"

namespace perceptron::formats {
namespace {

constexpr std::string_view kTooLarge = "it is over the limit of 16 GiB. Use a part of it.";

constexpr size_t kBlock = size_t{1} << 20;

}  // namespace

File::File(const std::filesystem::path& path) {
  Stream stream(path);
  name_ = stream.name();
  if (stream.plain_size() > kMaxFileBytes) fail(kTooLarge);
  if (const auto size = static_cast<size_t>(stream.plain_size()); size > 0) {
    void* const memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, stream.descriptor(), 0);
    if (memory == MAP_FAILED) fail(std::generic_category().message(errno) + ".");
    owner_ = std::shared_ptr<void>(memory, [size](void* mapping) { ::munmap(mapping, size); });
    bytes_ = {static_cast<const char*>(memory), size};
    mapped_ = true;
    return;
  }
  // Unlike a vector's growth, realloc moves pages, not bytes.
  Buffer<char> all;
  size_t size = 0;
  for (size_t room = 0; size == room; size += stream.read(all.get() + size, room - size)) {
    if (size > kMaxFileBytes) fail(kTooLarge);
    room = std::min<size_t>(2 * room + kBlock, kMaxFileBytes + 1);
    auto* const grown = static_cast<char*>(std::realloc(all.get(), room));
    if (grown == nullptr) throw std::bad_alloc();
    std::ignore = all.release();
    all.reset(grown);
  }
  bytes_ = {all.get(), size};
  owner_ = std::shared_ptr<void>(all.release(), Free());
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
