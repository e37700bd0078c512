#pragma once

#include <functional>

#include "perceptron/dataset.h"

// Two-class data. The classes alternate from row to row, and a seed gives the same rows everywhere.
namespace perceptron {

/// Draws `rows` rows. Every seed samples the same distribution.
using Generator = std::function<Dataset(int64_t rows, uint64_t seed)>;

/// Two overlapping normal blobs: around (−1.6, −1.6) with standard deviation 1.4, and (2, 2)
/// with 1.
Dataset make_blobs(int64_t rows, uint64_t seed);

struct TeacherOptions {
  int64_t features = 20;
  double gap = 0.25;  // no row is nearer to the teacher's hyperplane
  uint64_t teacher_seed = 0;
};

/// Standard normal rows, labelled by a random hyperplane through the origin.
Dataset make_teacher(int64_t rows, uint64_t seed, const TeacherOptions& options = {});

/// Blobs at (±1, ±1). A row is positive where the two signs differ.
Dataset make_xor(int64_t rows, uint64_t seed, double noise = 0.25);

/// Two interleaved half circles.
Dataset make_moons(int64_t rows, uint64_t seed, double noise = 0.1);

/// A positive circle of radius ½ inside a negative one of radius 1.
Dataset make_circles(int64_t rows, uint64_t seed, double noise = 0.08);

/// The generators above by name, at their defaults. `gap` is make_teacher.
enum class Generated : uint8_t { kBlobs, kGap, kXor, kMoons, kCircles };

constexpr auto names_of(Generated /*tag*/) {
  return std::array{"blobs", "gap", "xor", "moons", "circles"};
}

Generator generator_of(Generated name);

}  // namespace perceptron
