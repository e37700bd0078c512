#include "formats/safetensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "formats/text.h"
#include "perceptron/error.h"

namespace perceptron::formats {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr size_t kMaxHeaderBytes = 100'000'000;  // as in the format's own library

/// 0 for a dtype that is not supported.
int element_bytes(const std::string& dtype) {
  static const std::map<std::string, int> kBytes{{"F64", 8}, {"I64", 8},  {"F32", 4}, {"I32", 4},
                                                 {"F16", 2}, {"BF16", 2}, {"I16", 2}, {"I8", 1},
                                                 {"U8", 1},  {"BOOL", 1}};
  return kBytes.contains(dtype) ? kBytes.at(dtype) : 0;
}

std::string checksum(const Safetensors& contents) {
  uLong crc = 0;
  const auto add = [&](std::string_view bytes) {
    if (!bytes.empty())
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  for (const auto& [key, value] : contents.metadata) {
    if (key != "checksum") add(fmt::format("{}={};", key, value));
  }
  for (const auto& [name, tensor] : contents.tensors) {
    add(fmt::format("{}:{}[{}]", name, tensor.dtype, fmt::join(tensor.shape, ",")));
    add(tensor.bytes);
  }
  return fmt::format("{:08x}", crc);
}

[[noreturn]] void fail_damaged(const File& file, std::string_view cause) {
  file.fail(
      fmt::format("this model file is cut short or altered: {}. Copy or train it again.", cause));
}

RawTensor decode_tensor(const File& file, const std::string& name, const nlohmann::json& entry,
                        std::string_view data) {
  RawTensor tensor{entry.at("dtype"), entry.at("shape").get<std::vector<int64_t>>(), {}};
  double size = element_bytes(tensor.dtype);
  if (size == 0) {
    file.fail(fmt::format("tensor {} has the dtype {}, which is not supported.",
                          formats::quoted(name), formats::quoted(tensor.dtype)));
  }
  const auto [first, last] = entry.at("data_offsets").get<std::pair<size_t, size_t>>();
  for (const int64_t extent : tensor.shape) size *= extent < 0 ? NAN : static_cast<double>(extent);
  if (first > last || last > data.size() || size != static_cast<double>(last - first)) {
    fail_damaged(file, fmt::format("tensor {} does not fit its place", formats::quoted(name)));
  }
  tensor.bytes = data.substr(first, last - first);
  return tensor;
}

}  // namespace

std::string encode_safetensors(Safetensors contents) {
  contents.metadata["checksum"] = checksum(contents);
  nlohmann::json header{{"__metadata__", contents.metadata}};
  std::vector<std::string_view> parts;
  size_t offset = 0;
  for (const int width : {8, 4, 2, 1}) {  // The wide ones first, so that all are aligned.
    for (const auto& [name, tensor] : contents.tensors) {
      if (element_bytes(tensor.dtype) != width) continue;
      header[name] = {{"dtype", tensor.dtype},
                      {"shape", tensor.shape},
                      {"data_offsets", {offset, offset + tensor.bytes.size()}}};
      offset += tensor.bytes.size();
      parts.push_back(tensor.bytes);
    }
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  if (text.size() > kMaxHeaderBytes) {
    throw Error(fmt::format(
        "the model's column, category and class names take {} MB, and a model file holds 100 MB of "
        "them. Leave out the column with the most text by `ignore`.",
        text.size() / 1'000'000));
  }
  const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{text.size()});
  std::string bytes(length.begin(), length.end());
  bytes.reserve(8 + text.size() + offset);
  bytes += text;
  for (const std::string_view part : parts) bytes += part;
  return bytes;
}

Safetensors decode_safetensors(const File& file) {
  const std::string_view bytes = file.bytes();
  uint64_t length = 0;
  if (bytes.size() > 8) std::memcpy(&length, bytes.data(), 8);
  if (length == 0 || length > kMaxHeaderBytes || bytes[8] != '{') {
    file.fail("this is not a model file (safetensors), or it is cut short or altered.");
  }
  if (length > bytes.size() - 8) fail_damaged(file, "its header is not all there");
  const std::string_view data = bytes.substr(8 + length);

  Safetensors contents;
  size_t covered = 0;
  try {
    const auto header = nlohmann::json::parse(bytes.substr(8, length));
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") {
        entry.get_to(contents.metadata);
      } else {
        contents.tensors[name] = decode_tensor(file, name, entry, data);
        covered += contents.tensors[name].bytes.size();
      }
    }
  } catch (const nlohmann::json::exception&) {
    fail_damaged(file, "its header is not valid");
  }
  if (covered != data.size()) fail_damaged(file, "its tensors do not add up to its size");
  const auto saved = contents.metadata.find("checksum");
  if (saved != contents.metadata.end() && saved->second != checksum(contents)) {
    fail_damaged(file, "its checksum does not match");
  }
  return contents;
}

}  // namespace perceptron::formats
