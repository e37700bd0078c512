#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <perceptron/comparison.h>

// Comparisons whose true answer is known, for the tests and for bench/verdicts.cpp.
namespace simulation {

namespace p = perceptron;

struct Case {
  int64_t rows = 0;
  int64_t features = 0;  // an even number
  double positives = 0.5;
  std::string model;
  p::Metric metric = p::Metric::kAccuracy;
  bool test_set = false;  // as many rows again, in place of splits
  int64_t splits = 50;
};

struct Rates {
  double false_stars = 0;
  double coverage = 0;
  double power = 0;
};

/// The label is the sign of a score with deviation 3, plus logistic noise. Every feature counts
/// alike.
inline p::Dataset noisy_rows(const Case& one, int64_t rows, uint64_t seed) {
  const at::Generator random = at::detail::createCPUGenerator(seed ^ (seed >> 32));
  const at::Tensor x = at::randn({rows, one.features}, random, at::kDouble);
  const at::Tensor scores =
      x.sum(1) * (3 / std::sqrt(one.features)) + at::rand({rows}, random, at::kDouble).logit();
  return p::Dataset::from_tensors(x, scores > scores.quantile(1 - one.positives));
}

/// A model that sees only some of the features.
struct Partial : torch::nn::Module, p::Classifier {
  Partial(const p::ModelSpec& spec, p::Blueprint plan, int64_t half)
      : width(plan.features / 2), first(half * width) {
    plan.features = width;
    inner = spec.make(plan);
    register_module("inner", std::dynamic_pointer_cast<torch::nn::Module>(inner));
  }
  at::Tensor decision_function(const at::Tensor& x) const override {
    return inner->decision_function(x.narrow(1, first, width));
  }
  p::History fit(const at::Tensor& x, const at::Tensor& y, const p::FitOptions& options) override {
    return inner->fit(x.narrow(1, first, width), y, options);
  }

  int64_t width, first;
  std::shared_ptr<p::Classifier> inner;
};

inline p::ModelSpec on_half(const std::string& model, int64_t half) {
  p::ModelSpec spec = p::find_model(model);
  spec.make = [half, whole = spec](const p::Blueprint& plan) {
    return std::make_shared<Partial>(whole, plan, half);
  };
  spec.has_curves = false;  // A curve would give the inner model all the features.
  spec.name += std::to_string(half);
  return spec;
}

inline Rates run(const Case& one, int64_t datasets) {
  p::CompareOptions options{.models = {one.model, "logistic"},
                            .repeats = 2000,
                            .train = {.epochs = 50, .metric = one.metric},
                            .replay = false};
  const p::FreshSamples fresh{
      .generator = [&](int64_t rows, uint64_t seed) { return noisy_rows(one, rows, seed); },
      .train_rows = one.test_set ? one.rows : one.rows * 7 / 10};
  const double truth = p::compare(fresh, options).models[1].difference->mean;

  options.models.insert(options.models.end(), {on_half(one.model, 0), on_half(one.model, 1)});
  options.repeats = one.test_set ? 10 : one.splits;
  const auto gain = [&](p::CompareOptions pair, size_t first, uint64_t seed) {
    pair.models = {options.models[first], options.models[first + 1]};
    pair.train.seed = 1000 * seed;
    const p::Dataset data = noisy_rows(one, one.rows, seed);
    return *(one.test_set ? p::compare(data, noisy_rows(one, one.rows, seed + 1'000'000), pair)
                          : p::compare(data, pair))
                .models[1]
                .difference;
  };
  Rates rates;
  const double each = 1 / static_cast<double>(datasets);
  for (int64_t seed = 0; seed < datasets; ++seed) {
    const p::Difference real = gain(options, 0, seed);
    if (real.interval.low <= truth && truth <= real.interval.high) rates.coverage += each;
    if (real.significant && real.mean * truth > 0) rates.power += each;
    if (gain(options, 2, seed).significant) rates.false_stars += each;
  }
  return rates;
}

}  // namespace simulation
