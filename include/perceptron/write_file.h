#pragma once

#include <filesystem>
#include <string_view>

namespace perceptron {

/// Replaces the file with `contents` in one step, or throws Error and leaves it as it was.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace perceptron
