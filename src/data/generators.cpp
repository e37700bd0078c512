#include "perceptron/generators.h"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "support/random.h"

namespace perceptron {
namespace {

/// Calls draw(random, is_positive, row) to fill each row.
template <class Draw>
Dataset generate(int64_t rows, int64_t features, uint64_t seed, const Draw& draw) {
  TORCH_CHECK_VALUE(rows >= 2 && features > 0, "A generator needs 2 rows and 1 feature or more, ",
                    "but got ", rows, " and ", features, ".");
  const at::Tensor x = at::empty({rows, features}, at::kDouble);
  const at::Tensor y = at::empty({rows}, at::kLong);
  auto* const values = x.data_ptr<double>();
  auto* const labels = y.data_ptr<int64_t>();
  Random random(seed, /*stream=*/UINT64_MAX);  // apart from the streams of epochs and splits
  for (int64_t i = 0; i < rows; ++i) {
    labels[i] = i % 2;
    draw(random, i % 2 == 1, std::span(values + i * features, features));
  }
  Dataset data = Dataset::from_tensors(x, y);
  data.schema.classes = {"-1", "+1"};
  return data;
}

void place(Random& random, std::span<double> row, double x, double y, double noise) {
  row[0] = x + noise * random.normal();
  row[1] = y + noise * random.normal();
}

}  // namespace

Dataset make_blobs(int64_t rows, uint64_t seed) {
  return generate(rows, 2, seed, [](Random& random, bool positive, std::span<double> row) {
    const double center = positive ? 2 : -1.6;
    place(random, row, center, center, positive ? 1 : 1.4);
  });
}

Dataset make_teacher(int64_t rows, uint64_t seed, const TeacherOptions& options) {
  TORCH_CHECK_VALUE(options.gap >= 0 && options.gap <= 3 && options.features > 0,
                    "make_teacher: needs features, and a gap from 0 to 3, but got ", options.gap,
                    ".");
  std::vector<double> normal(options.features);
  Random teacher(options.teacher_seed);
  for (double& entry : normal) entry = teacher.normal();
  const double length =
      std::sqrt(std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0));
  return generate(rows, options.features, seed, [&](Random& random, bool positive, auto row) {
    double distance = 0;
    do {
      for (double& entry : row) entry = random.normal();
      distance = std::inner_product(row.begin(), row.end(), normal.begin(), 0.0) / length;
    } while (std::abs(distance) <= options.gap);
    if ((distance > 0) == positive) return;
    for (double& entry : row) entry = -entry;
  });
}

Dataset make_xor(int64_t rows, uint64_t seed, double noise) {
  int64_t drawn = 0;
  return generate(rows, 2, seed, [&](Random& random, bool positive, auto row) {
    const double x = drawn++ % 4 < 2 ? -1 : 1;
    place(random, row, x, positive ? -x : x, noise);
  });
}

Dataset make_moons(int64_t rows, uint64_t seed, double noise) {
  return generate(rows, 2, seed, [=](Random& random, bool positive, auto row) {
    const double angle = std::numbers::pi * random.uniform();
    const double x = std::cos(angle);
    const double y = std::sin(angle);
    place(random, row, positive ? 1 - x : x, positive ? 0.5 - y : y, noise);
  });
}

Dataset make_circles(int64_t rows, uint64_t seed, double noise) {
  return generate(rows, 2, seed, [=](Random& random, bool positive, auto row) {
    const double angle = 2 * std::numbers::pi * random.uniform();
    const double radius = positive ? 0.5 : 1;
    place(random, row, radius * std::cos(angle), radius * std::sin(angle), noise);
  });
}

Generator generator_of(Generated name) {
  using Make = Dataset (*)(int64_t, uint64_t);
  constexpr std::array<Make, 5> kMakers{
      make_blobs, [](int64_t rows, uint64_t seed) { return make_teacher(rows, seed); },
      [](int64_t rows, uint64_t seed) { return make_xor(rows, seed); },
      [](int64_t rows, uint64_t seed) { return make_moons(rows, seed); },
      [](int64_t rows, uint64_t seed) { return make_circles(rows, seed); }};
  return kMakers.at(static_cast<size_t>(name));
}

}  // namespace perceptron
