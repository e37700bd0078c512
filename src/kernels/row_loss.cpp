#include "kernels/row_loss.h"

#include "support/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/row_loss.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::kernels::HWY_NAMESPACE {

Derivatives evaluate_part(const RowLoss& loss, const double* margins, const double* change,
                          double t, size_t begin, size_t end, double* pulls, double* curvatures) {
  const Tag<double> d;
  const auto one = hn::Set(d, 1);
  const auto sharpness = hn::Set(d, loss.sharpness);
  auto first = hn::Zero(d);
  auto second = hn::Zero(d);
  for (size_t i = begin; i < end; i += hn::Lanes(d)) {
    const auto dm = hn::LoadU(d, change + i);
    const auto m = hn::MulAdd(hn::Set(d, t), dm, hn::LoadU(d, margins + i));
    const auto cost = hn::LoadU(d, &loss.cost[i]);
    hn::Vec<decltype(d)> pull;
    hn::Vec<decltype(d)> curvature;
    if (loss.logistic) {
      const auto odds = hn::Exp(d, hn::Clamp(m, hn::Set(d, -200), hn::Set(d, 200)));
      const auto wrong = hn::Div(one, hn::Add(one, odds));
      pull = hn::Mul(cost, wrong);
      curvature = hn::Mul(pull, hn::Mul(odds, wrong));
    } else {
      const auto ramp = hn::MulAdd(sharpness, hn::Sub(one, m), hn::LoadU(d, &loss.center[i]));
      pull = hn::Clamp(ramp, hn::Zero(d), cost);
      curvature =
          hn::IfThenElseZero(hn::And(hn::Gt(ramp, hn::Zero(d)), hn::Lt(ramp, cost)), sharpness);
    }
    hn::StoreU(pull, d, pulls + i);
    hn::StoreU(curvature, d, curvatures + i);
    first = hn::NegMulAdd(pull, dm, first);
    second = hn::MulAdd(hn::Mul(curvature, dm), dm, second);
  }
  return {hn::ReduceSum(d, first), hn::ReduceSum(d, second)};
}

}  // namespace perceptron::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::kernels {

HWY_EXPORT(evaluate_part);
Derivatives evaluate(const RowLoss& loss, const Vector& margins, const Vector& change, double t,
                     Vector& pull, Vector& curvature) {
  constexpr int64_t kPart = 8192;
  const int64_t size = std::ssize(loss.cost);
  std::vector<Derivatives> parts((size + kPart - 1) / kPart);
  parallel_for(std::ssize(parts), [&](int64_t p) {
    parts[p] = HWY_DYNAMIC_DISPATCH(evaluate_part)(loss, margins.data(), change.data(), t,
                                                   p * kPart, std::min(size, (p + 1) * kPart),
                                                   pull.data(), curvature.data());
  });
  Derivatives sum;
  for (const Derivatives& part : parts) {
    sum.first += part.first;
    sum.second += part.second;
  }
  return sum;
}

}  // namespace perceptron::kernels
#endif
