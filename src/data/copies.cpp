#include <ATen/ATen.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <string_view>
#include <utility>

#include "core/matrix.h"
#include "perceptron/split.h"

namespace perceptron {
namespace data {
namespace {

/// The chance of a copy is estimated from this many rows.
constexpr int64_t kChanceRows = 1000;
/// A row that comes this often, and makes this fraction of all, is a common case such as a row of
/// zeros. New data will have it too.
constexpr double kCommonRows = 30;
constexpr double kCommonFraction = 0.05;

size_t hash_of(const at::Tensor& flat, int64_t first, int64_t last) {
  const auto* const bytes = static_cast<const char*>(flat.const_data_ptr());
  const int64_t size = flat.element_size();
  return std::hash<std::string_view>()({bytes + first * size, bytes + last * size});
}

/// 64 bits, so that among millions of different rows no two are likely to agree.
std::vector<size_t> row_hashes(const at::Tensor& x) {
  std::vector<size_t> hashes(x.size(0));
  if (x.layout() == at::kStrided) {
    const at::Tensor values = x.contiguous();
    const int64_t width = x.size(1);
    for (int64_t i = 0; i < x.size(0); ++i) hashes[i] = hash_of(values, i * width, (i + 1) * width);
    return hashes;
  }
  const at::Tensor offsets = x.crow_indices().to(at::kLong).contiguous();
  const at::Tensor columns = x.col_indices().contiguous();
  const at::Tensor values = x.values().contiguous();
  const int64_t* at = offsets.const_data_ptr<int64_t>();
  for (size_t& hash : hashes) {
    hash = hash_of(columns, at[0], at[1]);
    boost::hash_combine(hash, hash_of(values, at[0], at[1]));
    ++at;
  }
  return hashes;
}

/// Calls visit(row, column, the value's bits) for each entry that is not zero.
template <class Visit>
void for_entries(const at::Tensor& x, const Visit& visit) {
  const bool dense = x.layout() == at::kStrided;
  const at::Tensor places =
      (dense ? x.nonzero().t()
             : at::_convert_indices_from_csr_to_coo(x.crow_indices(), x.col_indices()))
          .contiguous();
  const at::Tensor bits =
      (dense ? x.masked_select(x != 0) : x.values()).to(at::kDouble).contiguous().view(at::kLong);
  const auto place = places.accessor<int64_t, 2>();
  const int64_t* const value = bits.const_data_ptr<int64_t>();
  for (int64_t e = 0; e < place.size(1); ++e) visit(place[0][e], place[1][e], value[e]);
}

/// For each of those rows of `x`, how many like it there would be if the columns were independent.
std::vector<double> expected_counts(const at::Tensor& x, const std::vector<int64_t>& rows) {
  const at::Tensor sample = detail::sample_rows(x, kChanceRows);
  boost::unordered_flat_map<std::pair<int64_t, int64_t>, double> seen;  // by column and value
  boost::unordered_flat_map<int64_t, double> nonzeros;                  // by column
  for_entries(sample, [&](int64_t /*row*/, int64_t column, int64_t value) {
    ++seen[{column, value}];
    ++nonzeros[column];
  });
  const auto size = static_cast<double>(sample.size(0));
  const auto log_fraction = [&](double count) { return std::log(std::max(count, 1e-9) / size); };
  double of_zeros = std::log(x.size(0));
  for (const auto& [column, count] : nonzeros) of_zeros += log_fraction(size - count);
  std::vector<double> counts(rows.size(), of_zeros);
  for_entries(
      detail::select_rows(x, at::tensor(rows)), [&](int64_t row, int64_t column, int64_t value) {
        const auto found = seen.find({column, value});  // less one, which may be this very row
        counts[row] += log_fraction(found == seen.end() ? 0 : found->second - 1) -
                       log_fraction(size - nonzeros[column]);
      });
  for (double& count : counts) count = std::exp(count);
  return counts;
}

}  // namespace
}  // namespace data

Copies find_copies(const at::Tensor& x) {
  const at::Tensor groups = at::empty({x.size(0)}, at::kLong);
  const std::span originals(groups.data_ptr<int64_t>(), x.size(0));
  boost::unordered_flat_map<size_t, int64_t> first_rows(x.size(0));
  std::vector<int64_t> counts(x.size(0));  // by original
  std::vector<int64_t> copied;
  int64_t row = 0;
  for (const size_t hash : data::row_hashes(x)) {
    const int64_t first = originals[row] = first_rows.try_emplace(hash, row).first->second;
    if (++counts[first] == 2) copied.push_back(first);
    ++row;
  }
  Copies copies{.rows = row - std::ssize(first_rows)};
  if (copied.empty()) return copies;

  const std::vector<double> by_chance = data::expected_counts(x, copied);
  const double common =
      std::max(data::kCommonRows, data::kCommonFraction * static_cast<double>(row));
  for (size_t i = 0; i < copied.size(); ++i) {
    int64_t& count = counts[copied[i]];
    if (by_chance[i] >= 1 || static_cast<double>(count) >= common)
      copies.expected += std::exchange(count, 0) - 1;
  }
  for (int64_t i = 0; i < row; ++i) {
    if (counts[originals[i]] == 0) originals[i] = i;
  }
  if (copies.expected < copies.rows) copies.groups = groups;
  return copies;
}

}  // namespace perceptron
