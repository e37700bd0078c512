#include "formats/idx.h"

#include <fmt/format.h>

#include <string>

namespace perceptron::formats {

bool is_idx(const File& file) {
  const std::string_view bytes = file.bytes();
  return bytes.size() >= 4 && bytes[0] == 0 && bytes[1] == 0 && bytes[2] >= 8 && bytes[2] <= 14 &&
         bytes[3] >= 1 && bytes[3] <= 4;
}

Idx read_idx(const File& file) {
  const std::string_view bytes = file.bytes();
  if (!is_idx(file)) file.fail("this is not an IDX file.");
  if (bytes[2] != 8) file.fail("only IDX files of unsigned bytes are supported.");
  const size_t header = 4 + 4 * static_cast<size_t>(bytes[3]);
  if (bytes.size() < header) file.fail("the IDX header is cut short. Get the file again.");

  std::vector<int64_t> sizes;
  double total = 1;  // Four sizes of 32 bits could overflow an integer.
  for (size_t at = 4; at < header; at += 4) {
    double size = 0;
    for (const char byte : bytes.substr(at, 4)) size = 256 * size + static_cast<uint8_t>(byte);
    sizes.push_back(static_cast<int64_t>(size));
    total *= size;
  }
  const std::string_view values = bytes.substr(header);
  if (total != static_cast<double>(values.size())) {
    file.fail(fmt::format("the IDX header promises {} values, but {} follow. Get the file again.",
                          total, values.size()));
  }
  if (values.empty()) file.fail("the file has no rows.");
  return {sizes[0], std::ssize(values) / sizes[0], {sizes.begin() + 1, sizes.end()}, values};
}

std::filesystem::path find_idx_labels(const std::filesystem::path& images) {
  std::string name = images.filename().string();
  if (!name.contains("images")) return {};
  name.replace(name.rfind("images"), 6, "labels");
  if (name.contains("idx3")) name.replace(name.rfind("idx3"), 4, "idx1");
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  for (const char* ending : {"", ".gz"}) {
    const std::filesystem::path path = images.parent_path() / (name + ending);
    if (std::filesystem::exists(path)) return path;
  }
  return {};
}

}  // namespace perceptron::formats
