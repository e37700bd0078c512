#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file.h"

// The safetensors container: the length of a JSON header, the header, then the tensors' bytes.
namespace perceptron::formats {

struct RawTensor {
  std::string dtype;  // F32, F64 or I64
  std::vector<int64_t> shape;
  std::string_view bytes;
};

struct Safetensors {
  std::map<std::string, RawTensor> tensors;
  std::map<std::string, std::string> metadata;
};

/// Adds "checksum" to the metadata: a CRC-32 of the rest of the metadata and of every tensor.
std::string encode_safetensors(Safetensors contents);

/// Checks each declared size against the file, and the checksum where there is one. The result
/// borrows the file's bytes.
Safetensors decode_safetensors(const File& file);

}  // namespace perceptron::formats
