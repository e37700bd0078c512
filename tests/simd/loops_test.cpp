// The compiled loops against plain ones, on every instruction set and under the sanitizers. Every
// buffer has just its documented size, so that a read past it shows.

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cmath>
#include <numeric>
#include <span>

#include "simd/bits.h"
#include "simd/columns.h"
#include "simd/convolution.h"
#include "simd/dense_products.h"
#include "simd/descent.h"
#include "simd/dual_sweep.h"
#include "simd/pass.h"
#include "simd/row_loss.h"
#include "simd/signs.h"
#include "simd/sparse_products.h"
#include "support/random.h"

namespace perceptron::simd {
namespace {

constexpr int64_t kRows = 37;

auto near(const Vector& expected, double tolerance = 1e-9) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

/// Random rows in both layouts, with a third of the entries zero.
template <class T>
struct Matrix {
  Matrix(int64_t features, bool sparse) : width(features) {
    Random random(width);
    for (int64_t i = 0; i < kRows; ++i) {
      for (int32_t j = 0; j < width; ++j) {
        dense.push_back(random.below(3) == 0 ? 0 : static_cast<T>(random.normal()));
        if (dense.back() == 0) continue;
        values.push_back(dense.back());
        columns.push_back(j);
      }
      offsets.push_back(static_cast<int32_t>(values.size()));
    }
    for (std::vector<T>* list : {&dense, &values}) list->shrink_to_fit();
    columns.shrink_to_fit();
    rows = sparse ? Rows<T>{values.data(), offsets.data(), columns.data(), kRows, width}
                  : Rows<T>{dense.data(), nullptr, nullptr, kRows, width};
  }

  /// With a 1 appended.
  double at(int64_t i, int64_t j) const { return j == width ? 1 : dense[i * width + j]; }

  double dot(int64_t i, const Vector& weights) const {
    double sum = 0;
    for (int64_t j = 0; j <= width; ++j) sum += at(i, j) * weights[j];
    return sum;
  }

  int64_t width;
  std::vector<T> dense, values;
  std::vector<int32_t> columns, offsets{0};
  Rows<T> rows;
};

template <class Check>
void on_every_target_and_shape(const Check& check) {
  hwy::SetSupportedTargetsForTest(0);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    for (const int64_t width : {1, 2, 3, 4, 7, 8, 15, 16, 17, 33, 70, 130}) {
      for (const bool sparse : {false, true}) {
        SCOPED_TRACE(instruction_set() + (sparse ? ", sparse " : ", dense ") +
                     std::to_string(width));
        check(Matrix<float>(width, sparse));
        check(Matrix<double>(width, sparse));
      }
    }
  }
}

// Weights of −1 differ from every bit that is set.
TEST(Bits, StayInsideTheirBuffersAndCountTheValuesAboveZero) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& matrix) {
    const int64_t width = matrix.width;
    const std::vector<T> levels(width);
    const std::vector<uint32_t> clear(9 * words_for(width) * kWordBits);
    const std::vector<int32_t> zeros(kWordBits), always(kWordBits, 1 << 20);
    std::vector<T> leads(kRows);
    run_bits<T>({1, width, 1, levels.data(), {{1, width, 1, 0, 0, clear.data(), zeros.data()}}},
                matrix.dense.data(), kRows, leads.data());
    for (int64_t i = 0; i < kRows; ++i) {
      const auto row = std::span(matrix.dense).subspan(i * width, width);
      EXPECT_EQ(leads[i], -std::ranges::count_if(row, [](T value) { return value > 0; }));
    }
    const BitLayer convolution{9, width, 32, 3, 4, clear.data(), always.data()};
    run_bits<T>(
        {12, width, 1, levels.data(), {convolution, {2, 32, 1, 0, 0, clear.data(), zeros.data()}}},
        matrix.dense.data(), 3, leads.data());
    EXPECT_EQ(leads[2], -64);
  });
}

TEST(Simd, AppendsTheRowsWhoseCoefficientIsNotZero) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& x) {
    const int64_t size = std::min(kMostAppended, std::ssize(x.dense));
    const Vector coefficients(x.dense.begin(), x.dense.begin() + size);
    std::vector<int32_t> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    Terms found{{-1}, {1}};
    Terms expected = found;
    for (int64_t i = 0; i < size; ++i) {
      if (coefficients[i] != 0) expected.add(i, coefficients[i]);
    }
    append_nonzero(rows.data(), coefficients.data(), size, found);
    EXPECT_EQ(found.rows, expected.rows);
    EXPECT_EQ(found.coefficients, expected.coefficients);
  });
}

/// The formula in pass.h, for one output: w, then b.
template <class T>
Vector plain_pass(const Matrix<T>& x, const Pass<T>& p, int64_t output) {
  Vector w(x.width + 1);
  for (int64_t t = 0; t < kRows; ++t) {
    const int64_t i = p.order[t];
    const bool descent = p.loss != Loss::kPerceptron;
    const double rate =
        p.rate * (descent ? std::pow(1 - p.spent_per_row * static_cast<double>(t), 2) : 1);
    for (int64_t j = 0; j < x.width && descent; ++j) w[j] /= 1 + rate * p.decay;
    const double y = p.signs[i * p.outputs + output];
    const double margin = y * x.dot(i, w);
    const double gradient = p.loss == Loss::kLogistic
                                ? 1 / (1 + std::exp(margin))
                                : static_cast<double>(margin <= (descent ? 1 : 0));
    for (int64_t j = 0; j <= x.width; ++j) {
      w[j] += rate * p.row_weights[i] * gradient * y * (j < x.width ? x.at(i, j) : p.bias_share);
    }
  }
  return w;
}

TEST(Simd, APassFollowsItsFormulaForEveryLoss) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& x) {
    for (const Loss loss : {Loss::kPerceptron, Loss::kHinge, Loss::kLogistic}) {
      for (const int64_t outputs : {1, 3, 19}) {
        const bool by_feature = outputs > 3;
        if (by_feature && !x.rows.sparse()) continue;
        Random random(1);
        std::vector<int8_t> signs(kRows * outputs);
        for (int8_t& y : signs) y = random.below(2) == 0 ? -1 : 1;
        std::vector<int32_t> order(kRows);
        std::iota(order.begin(), order.end(), 0);
        random.shuffle(std::span(order));
        std::vector<T> row_weights(kRows);
        for (T& weight : row_weights) weight = static_cast<T>(0.5 + random.uniform());
        std::vector<T> weight(by_feature ? x.width * padded(outputs) : outputs * padded(x.width));
        std::vector<T> bias(outputs);
        std::vector<int64_t> updates(outputs);
        const Pass<T> pass{.loss = loss,
                           .rows = x.rows,
                           .signs = signs.data(),
                           .signs_stride = outputs,
                           .row_weights = row_weights.data(),
                           .order = order.data(),
                           .outputs = outputs,
                           .weight = weight.data(),
                           .bias = bias.data(),
                           .feature_stride = by_feature ? padded(outputs) : 0,
                           .rate = 0.1,
                           .decay = 0.3,
                           .bias_share = 0.5,
                           .spent_per_row = 0.01,
                           .updates = updates.data()};
        ASSERT_TRUE(run_pass(pass));
        for (int64_t k = 0; k < outputs; ++k) {
          Vector found;
          for (int64_t j = 0; j < x.width; ++j)
            found.push_back(weight[by_feature ? j * padded(outputs) + k : k * padded(x.width) + j]);
          found.push_back(bias[k]);
          ASSERT_THAT(found, near(plain_pass(x, pass, k), 1e-4));
        }
      }
    }
  });
}

TEST(Simd, TheSolversProductsEqualPlainSums) {
  on_every_target_and_shape([](const auto& x) {
    const int64_t size = x.width + 1;
    Random random(2);
    Terms terms;
    for (int64_t i = 0; i < kRows; i += 2) terms.add(i, random.uniform());
    Vector weights(padded(size));
    for (int64_t j = 0; j < size; ++j) weights[j] = random.normal();

    std::vector<Vector> expected(3, Vector(padded(size)));
    Vector scores(padded(terms.size()));
    for (int64_t t = 0; t < terms.size(); ++t) {
      const double c = terms.coefficients[t];
      scores[t] = c * x.dot(terms.rows[t], weights);
      for (int64_t j = 0; j < size; ++j) {
        const double entry = x.at(terms.rows[t], j);
        expected[0][j] += c * entry;
        expected[1][j] += c * entry * entry;
        expected[2][j] += scores[t] * entry;
      }
    }
    std::vector<Vector> found(4, Vector(padded(size)));
    sum_rows(x.rows, terms, found[0]);
    sum_squares(x.rows, terms, found[1]);
    apply_gram(x.rows, terms, weights, found[2]);
    score_rows(x.rows, terms, weights, found[3]);
    for (size_t i = 0; i < 3; ++i) ASSERT_THAT(found[i], near(expected[i], 1e-5)) << i;
    ASSERT_THAT(found[3], near(scores));

    // (G + I)⁻¹ (G w + w) = w
    Vector gram(padded(size) * padded(size));
    sum_gram(x.rows, terms, gram);
    for (int64_t j = 0; j < size; ++j) {
      gram[j * padded(size) + j] += 1;
      expected[2][j] += weights[j];
    }
    factor(gram, size);
    solve_factored(gram, size, expected[2]);
    ASSERT_THAT(expected[2], near(weights, 1e-5));
  });
}

TEST(Simd, DualSweepsKeepAlphaInItsBoxAndTheWeightsItsSum) {
  on_every_target_and_shape([](const auto& x) {
    DualState state;
    state.weights = state.earlier_weights = Vector(padded(x.width + 1));
    for (int32_t i = 0; i < kRows; ++i)
      state.coordinates.push_back({i, i % 2 == 0 ? 1.0F : -1.0F, 0.5});
    state.active = kRows;
    for (int sweep = 0; sweep < 3; ++sweep) {
      const int64_t swept = state.active;
      sweep_dual(x.rows, state);
      extrapolate_dual(x.rows, swept, 0.5, state);
    }
    Vector sum(state.weights.size());
    for (const auto& at : state.coordinates) {
      ASSERT_TRUE(at.alpha >= 0 && at.alpha <= 0.5);
      for (int64_t j = 0; j <= x.width; ++j) sum[j] += at.alpha * at.sign * x.at(at.row, j);
    }
    ASSERT_NE(sum[0], 0);
    ASSERT_THAT(state.weights, near(sum));
  });
}

TEST(Simd, BothRowLossesFollowTheirFormulas) {
  on_every_target_and_shape([](const auto& x) {
    Vector margins(padded(kRows));
    Vector cost = margins;
    RowLoss loss{.cost = cost, .center = margins, .sharpness = 3};
    for (int64_t i = 0; i < kRows; ++i) margins[i] = 3 * x.at(i, 0);
    std::fill_n(cost.begin(), kRows, 2);
    for (const bool logistic : {false, true}) {
      loss.logistic = logistic;
      Vector alpha = margins;
      Vector curvature = margins;
      evaluate(loss, margins, margins, /*t=*/0, alpha, curvature);
      double total = 0;
      for (int64_t i = 0; i < kRows; ++i) {
        ASSERT_NEAR(
            alpha[i],
            logistic ? 2 / (1 + std::exp(margins[i])) : std::clamp(3 * (1 - margins[i]), 0.0, 2.0),
            1e-12);
        total += 2 * std::log1p(std::exp(-margins[i]));
      }
      ASSERT_NEAR(logistic_totals(cost, margins, alpha).loss, total, 1e-10);
    }
  });
}

// Small whole numbers keep every sum exact. Of equal scores, the first must win.
TEST(Simd, AConvolutionAndItsGradientsEqualPlainSums) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& shape) {
    if (shape.width > 33) return;
    const Convolution c{2, 5, 2, shape.rows.sparse() ? 1 : shape.width,
                        shape.rows.sparse() ? shape.width : 3};
    Random random(3);
    const auto drawn = [&](int64_t size) {
      std::vector<T> list(size);
      for (T& value : list) value = static_cast<T>(random.below(7)) - 3;
      return list;
    };
    const auto images = drawn(c.images * c.inputs());
    const auto weight = drawn(c.units * c.channels * 9);
    const auto bias = drawn(c.units);
    const auto errors = drawn(c.images * c.scores());
    auto [scores, step, below] = std::array{errors, weight, images};
    std::vector<uint8_t> winners(errors.size());
    convolve_and_pool(c, images.data(), weight.data(), bias.data(), scores.data(), winners.data());
    sum_patches(c, images.data(), errors.data(), winners.data(), step.data());
    spread_errors(c, weight.data(), errors.data(), winners.data(), below.data());

    std::vector<T> plain_step(weight.size());
    std::vector<T> plain_below(images.size());
    for (int64_t at = 0; at < std::ssize(scores); ++at) {
      const int64_t unit = at % c.units;
      const auto over_patch = [&](int64_t winner, const auto& body) {
        for (int64_t k = 0; k < 9 * c.channels; ++k) {
          const int64_t row = at % c.scores() / c.units * 2 + winner / 2 + k % 9 / 3 - 1;
          const int64_t column = winner % 2 + k % 3 - 1;
          if (row < 0 || row >= c.height || column < 0 || column >= c.width) continue;
          body(at / c.scores() * c.inputs() + (row * c.width + column) * c.channels + k / 9,
               unit * 9 * c.channels + k);
        }
      };
      std::array<T, 4> sums{};
      for (int64_t k = 0; k < 4; ++k)
        over_patch(k, [&](int64_t i, int64_t w) { sums[k] += images[i] * weight[w]; });
      ASSERT_EQ(winners[at], std::ranges::max_element(sums) - sums.begin());
      ASSERT_EQ(scores[at], sums[winners[at]] + bias[unit]);
      over_patch(winners[at], [&](int64_t i, int64_t w) {
        plain_step[w] += errors[at] * images[i];
        plain_below[i] += errors[at] * weight[w];
      });
    }
    ASSERT_EQ(step, plain_step);
    ASSERT_EQ(below, plain_below);
  });
}

TEST(Simd, SignsAndTheirSurrogateFollowTheirFormulas) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& x) {
    auto [signs, z, kept] = std::array{x.dense, x.dense, x.dense};
    take_signs(x.dense.data(), std::ssize(signs), signs.data());
    divide_by_rms(x.dense.data(), kRows, x.width, /*times=*/2, z.data());
    keep_near_zero(signs.data(), z.data(), std::ssize(z), kept.data());
    for (int64_t i = 0; i < std::ssize(z); ++i) {
      const T* const row = &x.dense[i / x.width * x.width];
      const double rms = std::sqrt(std::inner_product(row, row + x.width, row, 0.0) /
                                   static_cast<double>(x.width));
      ASSERT_EQ(signs[i], x.dense[i] < 0 ? -1 : 1);
      ASSERT_NEAR(z[i], rms > 0 ? x.dense[i] / (2 * rms) : 0, 1e-5);
      ASSERT_NEAR(kept[i], signs[i] * std::max<T>(0, 1 - std::abs(z[i])), 1e-6);
    }
  });
}

TEST(Simd, ADescentFollowsItsFormulaAndMovesOnlyItsPlaces) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& x) {
    std::vector<T> weights(3 * x.width, 1), first(weights), second(weights);
    const std::array<int64_t, 2> places{2, 0};
    descend({0.5, 2, 0.25, 3, 0.9, 0.1, 0.01}, x.dense.data(), places.data(), 2, x.width,
            weights.data(), first.data(), second.data());
    for (int64_t j = 0; j < x.width; ++j) {
      ASSERT_EQ(weights[x.width + j], 1);
      for (const int64_t run : {0, 1}) {
        const double g = x.at(run, j);
        ASSERT_NEAR(weights[places[run] * x.width + j],
                    0.9 + 0.1 * (0.5 + 2 * g) / (std::sqrt(0.25 + 3 * g * g) + 0.01), 1e-6);
      }
    }
  });
}

TEST(Simd, DenseProductsEqualPlainSums) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& x) {
    if (x.rows.sparse()) return;
    const Strided<T> rows{x.dense.data(), kRows, x.width, x.width, 1};
    const Strided<T> columns{x.dense.data(), x.width, kRows, 1, x.width};
    const auto check = [](const auto& multiply, const Strided<T>& a, const Strided<T>& b) {
      std::vector<T> result(a.rows * b.columns);
      multiply(a, b, result.data());
      for (int64_t at = 0; at < std::ssize(result); ++at) {
        double sum = 0;
        for (int64_t k = 0; k < a.columns; ++k) {
          sum += a.values[at / b.columns * a.row_stride + k * a.column_stride] *
                 b.values[k * b.row_stride + at % b.columns * b.column_stride];
        }
        ASSERT_NEAR(result[at], sum, 1e-3);
      }
    };
    check(multiply_by_rows<T>, columns, rows);
    check(multiply_by_columns<T>, rows, columns);
  });
}

TEST(Simd, SparseProductsAndColumnSummariesEqualPlainSums) {
  on_every_target_and_shape([]<class T>(const Matrix<T>& x) {
    Vector sums(x.width + 1);
    for (int64_t i = 0; i < kRows; ++i) {
      for (int64_t j = 0; j < x.width; ++j) sums[j] += x.at(i, j);
    }
    ASSERT_NEAR(summarize_columns(x.rows).mean.back(), sums[x.width - 1] / kRows, 1e-12);
    if (!x.rows.sparse()) return;
    std::vector<T> weight(x.width);
    std::vector<T> scores(kRows, 1);
    std::vector<T> products(kRows * kRows);
    const T bias = 0;
    add_sparse(x.rows, scores.data(), 1, weight.data());
    score_sparse(x.rows, weight.data(), &bias, 1, scores.data());
    multiply_sparse(x.rows, x.rows, products.data());
    for (int64_t i = 0; i < kRows; ++i) {
      ASSERT_NEAR(scores[i], x.dot(i, sums), 1e-3);
      ASSERT_NEAR(std::reduce(&products[i * kRows], &products[i * kRows] + kRows), scores[i], 1e-3);
    }
  });
}

}  // namespace
}  // namespace perceptron::simd
