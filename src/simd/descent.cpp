#include "simd/descent.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/descent.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

template <class T>
void descend_runs(const Descent& step, const T* directions, const int64_t* places, int64_t runs,
                  int64_t length, T* weights, T* first, T* second) {
#pragma omp parallel for if (runs * length > 20'000)
  for (int64_t run = 0; run < runs; ++run) {
    const Tag<T> d;
    const auto all = [&](double value) HWY_ATTR { return hn::Set(d, static_cast<T>(value)); };
    const auto first_kept = all(step.first_kept), first_new = all(step.first_new);
    const auto second_kept = all(step.second_kept), second_new = all(step.second_new);
    const auto weight_kept = all(step.weight_kept), rate = all(step.rate),
               epsilon = all(step.epsilon);
    // A moment that fades would become subnormal, which many processors handle very slowly.
    const auto flushed = [&, least = all(1e-35)](auto x)
                             HWY_ATTR { return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), least), x); };
    const int64_t start = (places != nullptr ? places[run] : run) * length;
    const auto move = [&](int64_t j, const auto& load, const auto& store) HWY_ATTR {
      const auto g = load(directions + run * length + j);
      const auto m =
          flushed(hn::MulAdd(first_kept, load(first + start + j), hn::Mul(first_new, g)));
      const auto v = flushed(
          hn::MulAdd(second_kept, load(second + start + j), hn::Mul(hn::Mul(second_new, g), g)));
      store(m, first + start + j);
      store(v, second + start + j);
      store(hn::MulAdd(rate, hn::Div(m, hn::Add(hn::Sqrt(v), epsilon)),
                       hn::Mul(weight_kept, load(weights + start + j))),
            weights + start + j);
    };
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    int64_t j = 0;
    for (; j + lanes <= length; j += lanes) {
      move(
          j, [&](const T* from) HWY_ATTR { return hn::LoadU(d, from); },
          [&](auto x, T* to) HWY_ATTR { hn::StoreU(x, d, to); });
    }
    if (j == length) continue;
    move(
        j, [&](const T* from) HWY_ATTR { return hn::LoadN(d, from, length - j); },
        [&](auto x, T* to) HWY_ATTR { hn::StoreN(x, d, to, length - j); });
  }
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

template <class T>
void descend(const Descent& step, const T* directions, const int64_t* places, int64_t runs,
             int64_t length, T* weights, T* first, T* second) {
  HWY_EXPORT_T(Loops, descend_runs<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(step, directions, places, runs, length, weights, first, second);
}

template void descend(const Descent&, const float*, const int64_t*, int64_t, int64_t, float*,
                      float*, float*);
template void descend(const Descent&, const double*, const int64_t*, int64_t, int64_t, double*,
                      double*, double*);

}  // namespace perceptron::simd
#endif
