#include "simd/products.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "support/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

using Part = std::pair<int64_t, int64_t>;  // a range of terms

void append_part(const int32_t* rows, const double* coefficients, size_t size, Terms& terms) {
  const Tag<double> d;
  const size_t lanes = hn::Lanes(d);
  std::array<int32_t, kMostAppended> kept_rows;
  std::array<double, kMostAppended> kept;
  const hn::Rebind<int32_t, decltype(d)> di;
  const hn::RebindToSigned<decltype(d)> wide;
  size_t count = 0;
  size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
    const auto values = hn::LoadU(d, coefficients + i);
    const auto nonzero = hn::Ne(values, hn::Zero(d));
    hn::StoreU(hn::Compress(hn::LoadU(di, rows + i),
                            hn::DemoteMaskTo(di, wide, hn::RebindMask(wide, nonzero))),
               di, &kept_rows[count]);
    hn::StoreU(hn::Compress(values, nonzero), d, &kept[count]);
    count += hn::CountTrue(d, nonzero);
  }
  for (; i < size; ++i) {
    kept_rows[count] = rows[i];
    kept[count] = coefficients[i];
    count += static_cast<size_t>(coefficients[i] != 0);
  }
  terms.rows.insert(terms.rows.end(), kept_rows.begin(), kept_rows.begin() + count);
  terms.coefficients.insert(terms.coefficients.end(), kept.begin(), kept.begin() + count);
}

/// Calls body(row, c, j, soon) for each term j of the part. The body prefetches the row `soon`.
template <class Body>
void for_each_term(const AnyRows& any, const Terms& terms, Part part, const Body& body) {
  with_row_type(any, [&]<class Row>(const auto& rows, Row) HWY_ATTR {
    const auto [first, last] = part;
    const int64_t ahead = rows_ahead(rows);
    for (int64_t j = first; j < last; ++j) {
      body(Row::of(rows, terms.rows[j]), terms.coefficients[j], j,
           Row::of(rows, terms.rows[std::min(j + ahead, last - 1)]));
    }
  });
}

void score_part(const AnyRows& rows, const Terms& terms, Part part, const double* weights,
                double* out) {
  const double bias = weights[feature_count(rows)];
  for_each_term(rows, terms, part, [=](auto row, double c, int64_t j, auto soon) HWY_ATTR {
    out[j] = c * (row.dot(weights, soon) + bias);
  });
}

/// Σ c · x̃, or Σ c · (x̃·weights) · x̃ where there are weights.
void sum_part(const AnyRows& rows, const Terms& terms, Part part, const double* weights,
              double* out) {
  const int64_t features = feature_count(rows);
  double total = 0;
  for_each_term(rows, terms, part, [&](auto row, double c, int64_t, auto soon) HWY_ATTR {
    if (weights != nullptr) {
      c *= row.dot(weights, soon) + weights[features];
      row.add_to(out, c);
    } else {
      row.add_to(out, c, soon);
    }
    total += c;
  });
  out[features] += total;
}

void squares_part(const AnyRows& rows, const Terms& terms, Part part, double* HWY_RESTRICT out) {
  const int64_t features = feature_count(rows);
  for_each_term(rows, terms, part, [=](auto row, double c, int64_t, auto) HWY_ATTR {
    for (size_t j = 0; j < row.size; ++j) out[row.column(j)] += c * row.values[j] * row.values[j];
    out[features] += c;
  });
}

/// The lower triangle of out += panelᵀ panel, in tiles of four rows by two vectors.
void add_panel(const double* HWY_RESTRICT panel, int64_t height, int64_t size,
               double* HWY_RESTRICT out) {
  const Tag<double> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t stride = padded(size);
  for (int64_t i = 0; i < size; i += 4) {
    for (int64_t j = 0; j < i + 4; j += 2 * lanes) {
      auto a0 = hn::Zero(d);
      auto a1 = a0, b0 = a0, b1 = a0, c0 = a0, c1 = a0, e0 = a0, e1 = a0;
      for (const double* x = panel; x < panel + height * stride; x += stride) {
        const auto left = hn::LoadU(d, x + j);
        const auto right = hn::LoadU(d, x + j + lanes);
        const auto add = [&](double value, auto& low, auto& high) HWY_ATTR {
          low = hn::MulAdd(hn::Set(d, value), left, low);
          high = hn::MulAdd(hn::Set(d, value), right, high);
        };
        add(x[i], a0, a1);
        add(x[i + 1], b0, b1);
        add(x[i + 2], c0, c1);
        add(x[i + 3], e0, e1);
      }
      const auto store = [&](int64_t row, auto low, auto high) HWY_ATTR {
        double* const to = out + row * stride + j;
        hn::StoreU(hn::Add(hn::LoadU(d, to), low), d, to);
        hn::StoreU(hn::Add(hn::LoadU(d, to + lanes), high), d, to + lanes);
      };
      store(i, a0, a1);
      store(i + 1, b0, b1);
      store(i + 2, c0, c1);
      store(i + 3, e0, e1);
    }
  }
}

void gram_part(const AnyRows& rows, const Terms& terms, Part part, double* out) {
  constexpr int64_t kPanelRows = 32;
  const int64_t features = feature_count(rows);
  const int64_t stride = padded(features + 1);
  Vector panel(kPanelRows * stride);
  int64_t height = 0;
  for_each_term(rows, terms, part, [&](auto row, double c, int64_t, auto soon) HWY_ATTR {
    soon.prefetch();
    if (static_cast<int64_t>(row.size) * 5 < features) {  // Few enough to go pair by pair.
      for (size_t a = 0; a < row.size; ++a) {
        double* const to = out + row.column(a) * stride;
        for (size_t b = 0; b <= a; ++b) to[row.column(b)] += c * row.values[a] * row.values[b];
      }
      row.add_to(out + features * stride, c);
      out[features * stride + features] += c;
      return;
    }
    double* const to = &panel[height * stride];
    row.add_to(to, std::sqrt(c));
    to[features] = std::sqrt(c);
    if (++height < kPanelRows) return;
    add_panel(panel.data(), std::exchange(height, 0), features + 1, out);
    std::ranges::fill(panel, 0);
  });
  if (height > 0) add_panel(panel.data(), height, features + 1, out);
}

void cholesky(double* matrix, int64_t size) {
  constexpr int64_t kBlock = 8;  // columns that share one trip through the rows below them
  const int64_t stride = padded(size);
  const auto eliminate = [=](int64_t j, int64_t first_row, int64_t last_row) HWY_ATTR {
    const DenseRow<double> known{matrix + j * stride, static_cast<size_t>(j), /*followed=*/true};
    const double inverse = 1 / known.values[j];
    for (double* row = matrix + first_row * stride; row < matrix + last_row * stride;
         row += stride) {
      row[j] = (row[j] - known.dot(row)) * inverse;
    }
  };
  for (int64_t first = 0; first < size; first += kBlock) {
    const int64_t last = std::min(size, first + kBlock);
    for (int64_t j = first; j < last; ++j) {
      double* const row = matrix + j * stride;
      const double floor = row[j] > 0 ? 1e-13 * row[j] : 1;
      const double rest = DenseRow<double>{row, static_cast<size_t>(j), true}.dot(row);
      row[j] = std::sqrt(std::max(row[j] + floor - rest, floor));
      eliminate(j, j + 1, last);
    }
    const int64_t height = std::max<int64_t>(4, 2048 / last);  // rows that fit the nearest cache
    for (int64_t i = last; i < size; i += height) {
      for (int64_t j = first; j < last; ++j) eliminate(j, i, std::min(size, i + height));
    }
  }
}

void substitute(const double* factor, int64_t size, double* b) {
  const int64_t stride = padded(size);
  for (int64_t i = 0; i < size; ++i) {
    const DenseRow<double> row{factor + i * stride, static_cast<size_t>(i)};
    b[i] = (b[i] - row.dot(b)) / row.values[i];
  }
  for (int64_t i = size - 1; i >= 0; --i) {
    const DenseRow<double> row{factor + i * stride, static_cast<size_t>(i)};
    b[i] /= row.values[i];
    row.add_to(b, -b[i]);
  }
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {
namespace {

HWY_EXPORT(append_part);
HWY_EXPORT(score_part);
HWY_EXPORT(sum_part);
HWY_EXPORT(squares_part);
HWY_EXPORT(gram_part);
HWY_EXPORT(cholesky);
HWY_EXPORT(substitute);

using Part = std::pair<int64_t, int64_t>;

int64_t row_length(const AnyRows& any) {
  return std::visit([](const auto& rows) { return rows.stored() / rows.count + 1; }, any);
}

/// A power of two, such that each part's work outweighs waking a thread and adding up its output.
int64_t part_count(int64_t work, int64_t output_size) {
  const auto worthwhile = static_cast<uint64_t>(work / (50'000 + 16 * output_size));
  return static_cast<int64_t>(std::bit_floor(std::clamp<uint64_t>(worthwhile, 1, 8)));
}

Part part_of(const Terms& terms, int64_t part, int64_t parts) {
  return {terms.size() * part / parts, terms.size() * (part + 1) / parts};
}

template <class Body>
void sum_in_parts(const Terms& terms, int64_t work_per_term, Vector& out, const Body& body) {
  const int64_t parts = part_count(terms.size() * work_per_term, std::ssize(out));
  std::vector<Vector> sums(parts - 1);
  parallel_for(parts, [&](int64_t part) {
    Vector& sum = part == 0 ? out : sums[part - 1];
    sum.resize(out.size());
    body(part_of(terms, part, parts), sum.data());
  });
  for (const Vector& sum : sums) std::ranges::transform(out, sum, out.begin(), std::plus{});
}

}  // namespace

void append_nonzero(const int32_t* rows, const double* coefficients, int64_t size, Terms& terms) {
  HWY_DYNAMIC_DISPATCH(append_part)(rows, coefficients, size, terms);
}

void score_rows(const AnyRows& rows, const Terms& terms, const Vector& weights, Vector& out) {
  out.resize(padded(terms.size()));
  const int64_t parts = part_count(terms.size() * row_length(rows), 0);
  parallel_for(parts, [&](int64_t p) {
    HWY_DYNAMIC_DISPATCH(score_part)(rows, terms, part_of(terms, p, parts), weights.data(),
                                     out.data());
  });
}

void sum_rows(const AnyRows& rows, const Terms& terms, Vector& out) {
  apply_gram(rows, terms, {}, out);
}

void sum_squares(const AnyRows& rows, const Terms& terms, Vector& out) {
  sum_in_parts(terms, row_length(rows), out, [&](Part part, double* sum) {
    HWY_DYNAMIC_DISPATCH(squares_part)(rows, terms, part, sum);
  });
}

void apply_gram(const AnyRows& rows, const Terms& terms, const Vector& weights, Vector& out) {
  sum_in_parts(terms, row_length(rows), out, [&](Part part, double* sum) {
    HWY_DYNAMIC_DISPATCH(sum_part)(rows, terms, part, weights.empty() ? nullptr : weights.data(),
                                   sum);
  });
}

void sum_gram(const AnyRows& rows, const Terms& terms, Vector& out) {
  const int64_t length = row_length(rows);
  sum_in_parts(terms, length + length * length / 8, out, [&](Part part, double* sum) {
    HWY_DYNAMIC_DISPATCH(gram_part)(rows, terms, part, sum);
  });
}

void factor(Vector& matrix, int64_t size) {
  HWY_DYNAMIC_DISPATCH(cholesky)(matrix.data(), size);
}

void solve_factored(const Vector& factor, int64_t size, Vector& b) {
  HWY_DYNAMIC_DISPATCH(substitute)(factor.data(), size, b.data());
}

}  // namespace perceptron::simd
#endif
