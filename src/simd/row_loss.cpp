#include "simd/row_loss.h"

#include "support/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/row_loss.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

Derivatives evaluate_part(const RowLoss& loss, const double* margins, const double* change,
                          double t, size_t begin, size_t end, double* alphas, double* curvatures) {
  const Tag<double> d;
  const auto one = hn::Set(d, 1);
  const auto sharpness = hn::Set(d, loss.sharpness);
  auto first = hn::Zero(d);
  auto second = hn::Zero(d);
  for (size_t i = begin; i < end; i += hn::Lanes(d)) {
    const auto dm = hn::LoadU(d, change + i);
    const auto m = hn::MulAdd(hn::Set(d, t), dm, hn::LoadU(d, margins + i));
    const auto cost = hn::LoadU(d, &loss.cost[i]);
    hn::Vec<decltype(d)> alpha;
    hn::Vec<decltype(d)> curvature;
    if (loss.logistic) {
      const auto odds = hn::Exp(d, hn::Clamp(m, hn::Set(d, -200), hn::Set(d, 200)));
      const auto wrong = hn::Div(one, hn::Add(one, odds));
      alpha = hn::Mul(cost, wrong);
      curvature = hn::Mul(alpha, hn::Mul(odds, wrong));
    } else {
      const auto ramp = hn::MulAdd(sharpness, hn::Sub(one, m), hn::LoadU(d, &loss.center[i]));
      alpha = hn::Clamp(ramp, hn::Zero(d), cost);
      curvature =
          hn::IfThenElseZero(hn::And(hn::Gt(ramp, hn::Zero(d)), hn::Lt(ramp, cost)), sharpness);
    }
    hn::StoreU(alpha, d, alphas + i);
    hn::StoreU(curvature, d, curvatures + i);
    first = hn::NegMulAdd(alpha, dm, first);
    second = hn::MulAdd(hn::Mul(curvature, dm), dm, second);
  }
  return {hn::ReduceSum(d, first), hn::ReduceSum(d, second)};
}

LogisticTotals sum_logistic(const Vector& costs, const Vector& margins, const Vector& alpha) {
  const Tag<double> d;
  const auto tiny = hn::Set(d, 1e-300);
  const auto p_log_p = [&](auto p) HWY_ATTR { return hn::Mul(p, hn::Log(d, hn::Max(p, tiny))); };
  auto loss = hn::Zero(d);
  auto entropy = hn::Zero(d);
  for (size_t i = 0; i < costs.size(); i += hn::Lanes(d)) {
    const auto cost = hn::LoadU(d, &costs[i]);
    const auto m = hn::LoadU(d, &margins[i]);
    const auto tail = hn::Log1p(d, hn::Exp(d, hn::Neg(hn::Min(hn::Abs(m), hn::Set(d, 200)))));
    loss = hn::MulAdd(cost, hn::Add(tail, hn::ZeroIfNegative(hn::Neg(m))), loss);
    const auto p = hn::Div(hn::LoadU(d, &alpha[i]), hn::Max(cost, tiny));
    entropy = hn::NegMulAdd(cost, hn::Add(p_log_p(p), p_log_p(hn::Sub(hn::Set(d, 1), p))), entropy);
  }
  return {hn::ReduceSum(d, loss), hn::ReduceSum(d, entropy)};
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

HWY_EXPORT(sum_logistic);
LogisticTotals logistic_totals(const Vector& cost, const Vector& margins, const Vector& alpha) {
  return HWY_DYNAMIC_DISPATCH(sum_logistic)(cost, margins, alpha);
}

HWY_EXPORT(evaluate_part);
Derivatives evaluate(const RowLoss& loss, const Vector& margins, const Vector& change, double t,
                     Vector& alpha, Vector& curvature) {
  constexpr int64_t kPart = 8192;
  const int64_t size = std::ssize(loss.cost);
  std::vector<Derivatives> parts((size + kPart - 1) / kPart);
  parallel_for(std::ssize(parts), [&](int64_t p) {
    parts[p] = HWY_DYNAMIC_DISPATCH(evaluate_part)(loss, margins.data(), change.data(), t,
                                                   p * kPart, std::min(size, (p + 1) * kPart),
                                                   alpha.data(), curvature.data());
  });
  Derivatives sum;
  for (const Derivatives& part : parts) {
    sum.first += part.first;
    sum.second += part.second;
  }
  return sum;
}

}  // namespace perceptron::simd
#endif
