#include "solvers/tensor_products.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/from_blob.h>

#include "core/rows_view.h"
#include "solvers/hessian.h"

namespace perceptron::solvers {
namespace {

/// With fewer values, a product on the CPU takes less time than a wait for a device.
constexpr int64_t kLeastDeviceValues = 1'000'000;
/// The values that are converted to double at a time. More take more memory, and fewer more calls.
constexpr int64_t kBlockValues = 1 << 25;

class HostProducts : public Products {
 public:
  HostProducts(const at::Tensor& rows, std::string_view who) : view_(rows, who) {}

  const simd::AnyRows* rows() const override { return &view_.rows(); }
  void score_rows(const Terms& terms, const Vector& weights, Vector& out) const override {
    simd::score_rows(view_.rows(), terms, weights, out);
  }
  void sum_rows(const Terms& terms, Vector& out) const override {
    simd::sum_rows(view_.rows(), terms, out);
  }
  void sum_squares(const Terms& terms, Vector& out) const override {
    simd::sum_squares(view_.rows(), terms, out);
  }
  void apply_gram(const Terms& terms, const Vector& weights, Vector& out) const override {
    simd::apply_gram(view_.rows(), terms, weights, out);
  }
  void sum_gram(const Terms& terms, Vector& out) const override {
    simd::sum_gram(view_.rows(), terms, out);
  }

 private:
  detail::RowsView view_;
};

template <class T, class Allocator>
at::Tensor borrowed(const std::vector<T, Allocator>& values, int64_t size) {
  return at::from_blob(const_cast<T*>(values.data()), {size}, c10::CppTypeToScalarType<T>::value);
}

/// Each product reads the device once. All are in double, which neither TF32 nor autocast rounds.
class DeviceProducts : public Products {
 public:
  explicit DeviceProducts(const at::Tensor& rows) : rows_(rows.detach()), size_(rows.size(1) + 1) {}

  const simd::AnyRows* rows() const override { return nullptr; }

  void score_rows(const Terms& terms, const Vector& weights, Vector& out) const override {
    const at::Tensor w = sent(weights, size_);
    const at::Tensor scores = for_each_block(terms, [&](auto& x, auto& c) { c.mul_(x.mv(w)); });
    out.resize(simd::padded(terms.size()));
    borrowed(out, terms.size()).copy_(scores);
  }

  void sum_rows(const Terms& terms, Vector& out) const override {
    add_up(terms, borrowed(out, size_), [](auto& x, auto& c) { return x.t().mv(c); });
  }

  void sum_squares(const Terms& terms, Vector& out) const override {
    add_up(terms, borrowed(out, size_), [](auto& x, auto& c) { return x.square().t().mv(c); });
  }

  void apply_gram(const Terms& terms, const Vector& weights, Vector& out) const override {
    const at::Tensor w = sent(weights, size_);
    add_up(terms, borrowed(out, size_), [&](auto& x, auto& c) { return x.t().mv(c * x.mv(w)); });
  }

  void sum_gram(const Terms& terms, Vector& out) const override {
    const at::Tensor matrix =
        borrowed(out, std::ssize(out)).as_strided({size_, size_}, {simd::padded(size_), 1});
    add_up(terms, matrix, [](auto& x, auto& c) { return (x.t() * c).mm(x); });
  }

 private:
  template <class Values>
  at::Tensor sent(const Values& values, int64_t size) const {
    return borrowed(values, size).to(rows_.device());
  }

  /// Calls body(x̃, c) on blocks of the terms, and returns all of c as the body left it.
  template <class Body>
  at::Tensor for_each_block(const Terms& terms, const Body& body) const {
    const bool all = terms.size() == rows_.size(0);
    const at::Tensor chosen = all ? at::Tensor() : sent(terms.rows, terms.size());
    at::Tensor coefficients = sent(terms.coefficients, terms.size());
    const int64_t height = std::min(terms.size(), kBlockValues / size_);
    const at::Tensor room = coefficients.new_empty({height, size_});
    room.select(1, -1).fill_(1);
    for (int64_t first = 0; first < terms.size(); first += height) {
      const int64_t count = std::min(height, terms.size() - first);
      const at::Tensor x = room.narrow(0, 0, count);
      const at::Tensor c = coefficients.narrow(0, first, count);
      x.slice(1, 0, -1).copy_(all ? rows_.narrow(0, first, count)
                                  : rows_.index_select(0, chosen.narrow(0, first, count)));
      body(x, c);
    }
    return coefficients;
  }

  template <class Part>
  void add_up(const Terms& terms, const at::Tensor& out, const Part& part) const {
    const at::Tensor sum = rows_.new_zeros(out.sizes(), at::kDouble);
    for_each_block(terms, [&](auto& x, auto& c) { sum.add_(part(x, c)); });
    out.add_(sum.cpu());
  }

  at::Tensor rows_;
  int64_t size_;
};

}  // namespace

// Wider rows are best solved by coordinate descent, which is sequential. Apple's GPUs have no
// double.
bool stays_on_device(const at::Tensor& rows) {
  return !rows.is_cpu() && !rows.is_mps() && !detail::is_sparse(rows) &&
         rows.numel() >= kLeastDeviceValues && rows.size(1) <= Hessian::kMaxFactorFeatures;
}

std::shared_ptr<const Products> products_with(const at::Tensor& rows, std::string_view who) {
  if (stays_on_device(rows)) return std::make_shared<DeviceProducts>(rows);
  return std::make_shared<HostProducts>(rows, who);
}

}  // namespace perceptron::solvers
