#pragma once

#include <filesystem>
#include <string_view>

namespace perceptron {

/// Replaces the file with `contents` in one step, or throws Error and leaves it as it was. A
/// read-only file is refused. A device, a pipe or an open descriptor such as /dev/stdout is written
/// to as it stands, and "-" is standard output.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Throws the Error that `write_file` would, as far as that can be known before writing. Returns
/// where the path leads, through any links.
std::filesystem::path check_writable(const std::filesystem::path& path);

}  // namespace perceptron
