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
  std::string dtype;  // such as F32, I64 or BOOL
  std::vector<int64_t> shape;
  std::string_view bytes;
};

struct Safetensors {
  std::map<std::string, RawTensor> tensors;
  std::map<std::string, std::string> metadata;
};

/// Adds "checksum" to the metadata: a CRC-32 of the rest of the metadata and of every tensor.
/// Throws Error if the header would be too large for the format.
std::string encode_safetensors(Safetensors contents);

/// Checks each declared size against the file, and the checksum where there is one. The result
/// borrows the file's bytes.
Safetensors decode_safetensors(const File& file);

}  // namespace perceptron::formats
