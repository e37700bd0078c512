#include "perceptron/comparison.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <set>

#include "core/matrix.h"
#include "core/modes.h"
#include "perceptron/split.h"
#include "study/repeats.h"
#include "support/counted.h"
#include "support/random.h"

namespace perceptron {
namespace {

using study::Plan;
using study::TrainAndTest;

constexpr double kTestFraction = 0.3;
/// With fewer rows, a split would leave under three to test.
constexpr int64_t kFewestToSplit = 10;
constexpr int64_t kMostFreshRows = 10'000'000;

TrainAndTest split_rows(const Dataset& data, uint64_t seed, int64_t repeat) {
  const Split split = stratified_split(data.y, kTestFraction, seed, repeat, data.groups);
  if (split.test.numel() == 0) {
    throw Error(
        "no rows can be held out: they are all one group, or each is alone in its class. Add more, "
        "or give separate `test` rows.");
  }
  return {data.select(split.train), data.select(split.test), split.test};
}

/// The first linearly separable draw of a sequence that `seed` sets.
Dataset draw_separable(const Generator& generator, int64_t rows, uint64_t seed) {
  Random seeds(seed);
  for (int tries = 0; tries < 10'000; ++tries) {
    Dataset data = generator(rows, seeds());
    if (separability(data.x, data.y).answer == Separable::kYes) return data;
  }
  throw Error("none of 10,000 draws was linearly separable. Ask for fewer rows.");
}

Plan fresh_plan(const FreshSamples& samples, uint64_t seed) {
  return {.design = Design::kFreshSamples, .draw = [=](int64_t repeat) -> TrainAndTest {
            Random seeds(seed, repeat);
            return {samples.separable
                        ? draw_separable(samples.generator, samples.train_rows, seeds())
                        : samples.generator(samples.train_rows, seeds()),
                    samples.generator(samples.test_rows, seeds())};
          }};
}

/// The plan with a stratified sample of about `size` of each repeat's training rows.
Plan with_fewer_rows(Plan plan, int64_t size, uint64_t seed) {
  plan.fixed_rows = false;
  plan.draw = [=, draw = plan.draw](int64_t repeat) {
    TrainAndTest rows = draw(repeat);
    const int64_t all = rows.train.size();
    if (size > all && repeat == 0) {
      throw Error(fmt::format("`sizes` asks for {}, but there are {}.",
                              counted(size, "training row"), fmt::group_digits(all)));
    }
    if (size >= all) return rows;
    const double left_out = 1 - static_cast<double>(size) / static_cast<double>(all);
    rows.train = rows.train.select(stratified_split(rows.train.y, left_out, ~seed, repeat).train);
    return rows;
  };
  return plan;
}

Comparison run_sweep(const Plan& plan, CompareOptions options) {
  auto& [option, values] = options.sweep;
  std::ranges::replace(option, '-', '_');
  if (values.empty()) throw Error("`sweep` needs values, as in hidden=16,32,64.");
  if (!options.sizes.empty()) throw Error("give `sweep` or `sizes`, but not both.");
  if (study::all_settings(options.train, {}).contains(option))
    throw Error(fmt::format("`sweep` sets `{}`, so give only one of them.", option));
  const Dataset first = plan.draw(0).train;
  int64_t repeats = INT64_MAX;
  for (const std::string& value : values) {  // A bad value should not wait for hours of work.
    if (std::ranges::count(values, value) > 1)
      throw Error("`sweep` has the value " + value + " twice.");
    options.train.settings[option] = value;
    repeats = std::min(repeats, study::repeats_for(plan, first, options));
  }
  options.repeats = repeats;

  std::vector<Comparison> by_value;
  const bool replay = options.replay;
  for (const std::string& value : values) {
    options.train.settings[option] = value;
    options.replay = replay && &value == &values.back();
    try {
      by_value.push_back(study::run_repeats(plan, options));
    } catch (const c10::ValueError& error) {
      throw Error(fmt::format("with {}={}: {}", option, value, error.what_without_backtrace()));
    }
    options.train.metric = by_value.front().metric;
  }
  Comparison last = by_value.back();
  last.sweep = options.sweep;
  last.by_value = std::move(by_value);
  return last;
}

/// Runs the plan once, or for each value of a sweep, or for each of the sizes that of `plan_for`.
Comparison run(const Plan& plan, const std::function<Plan(int64_t size)>& plan_for,
               CompareOptions options) {
  if (!options.sweep.option.empty()) return run_sweep(plan, options);
  if (options.sizes.empty()) return study::run_repeats(plan, options);
  const std::set<int64_t, std::greater<>> sizes(options.sizes.begin(), options.sizes.end());
  if (*sizes.rbegin() < 2) throw Error("each of `sizes` must be 2 or more.");
  std::vector<Comparison> by_size;
  for (const int64_t size : sizes) {  // The largest first, since only it can be refused.
    by_size.insert(by_size.begin(), study::run_repeats(plan_for(size), options));
    options.replay = false;
    options.train.metric = by_size.front().metric;
  }
  Comparison largest = by_size.back();
  largest.by_size = std::move(by_size);
  return largest;
}

Comparison run_on_rows(const Plan& plan, const CompareOptions& options) {
  return run(
      plan, [&](int64_t size) { return with_fewer_rows(plan, size, options.train.seed); }, options);
}

/// Adds what concerns `data`, of which the first split's training rows are a part.
Comparison about(const Dataset& data, Comparison comparison) {
  comparison.rows = data.size();
  comparison.notes = data.notes;
  const at::Tensor counts = at::bincount(data.y, {}, std::ssize(data.schema.classes));
  comparison.class_rows.assign(counts.const_data_ptr<int64_t>(),
                               counts.const_data_ptr<int64_t>() + counts.numel());
  comparison.separable = comparison.first.best.separable;
  if (comparison.separable == Separable::kYes && comparison.first.train_y.numel() < data.size())
    comparison.separable = study::separability_of(data, comparison.options.scaling);
  return comparison;
}

Comparison run_fresh(FreshSamples samples, const CompareOptions& options, const Dataset* shown) {
  const detail::DefaultModes modes;
  const auto plan_for = [&](int64_t size) {
    if (size > kMostFreshRows) throw Error("a generated sample has at most 10,000,000 rows.");
    samples.train_rows = size;
    return fresh_plan(samples, options.train.seed);
  };
  Plan plan = plan_for(samples.train_rows);
  if (shown != nullptr) plan.showcase = split_rows(*shown, options.train.seed, 0);
  Comparison comparison = run(plan, plan_for, options);
  const TrainAndTest first = plan_for(comparison.train_rows).draw(0);
  if (comparison.has_linear_model())
    comparison.fresh_separable = study::separability_of(first.test, comparison.options.scaling);
  return about(shown != nullptr ? *shown : first.train, std::move(comparison));
}

}  // namespace

Comparison compare(const Dataset& data, const CompareOptions& options) {
  const detail::DefaultModes modes;
  TORCH_CHECK_VALUE(data.y.defined(), "compare: the dataset has no labels.");
  if (data.size() < kFewestToSplit) {
    if (!options.sizes.empty() || !options.sweep.option.empty())
      throw Error("there are too few rows to hold any out, as `sizes` and `sweep` need.");
    const auto whole = [&](int64_t /*repeat*/) { return TrainAndTest{data, data}; };
    return about(data, study::run_repeats({.design = Design::kWhole, .draw = whole}, options));
  }
  const Copies copies = find_copies(data.x);
  Dataset grouped = data;
  if (!data.groups.defined()) grouped.groups = copies.groups;
  const auto draw = [&](int64_t repeat) { return split_rows(grouped, options.train.seed, repeat); };
  Comparison comparison =
      about(data, run_on_rows({Design::kSplits, draw, data.y, grouped.groups}, options));
  comparison.copies = copies.rows;
  comparison.expected_copies = copies.expected;
  if (grouped.groups.defined())
    comparison.groups = std::get<0>(at::_unique(grouped.groups)).numel();
  comparison.copies_are_groups = comparison.groups > 0 && !data.groups.defined();
  return comparison;
}

Comparison compare(const Dataset& train, const Dataset& test, const CompareOptions& options) {
  const detail::DefaultModes modes;
  TORCH_CHECK_VALUE(train.schema.classes == test.schema.classes,
                    "compare: the two datasets have other classes. Read the test file with the "
                    "training file's schema.");
  const auto draw = [&](int64_t /*repeat*/) { return TrainAndTest{train, test}; };
  Comparison comparison = about(
      train, run_on_rows({.design = Design::kTestSet, .draw = draw, .fixed_rows = true}, options));
  const FirstSplit& first = comparison.first;
  const at::Tensor originals = find_copies(detail::join_rows(first.train_x, first.test_x)).groups;
  const int64_t trained = first.train_y.numel();
  if (originals.defined())
    comparison.copies = originals.slice(0, trained).lt(trained).sum().item<int64_t>();
  return comparison;
}

Comparison compare(const FreshSamples& samples, const CompareOptions& options) {
  return run_fresh(samples, options, nullptr);
}

Comparison compare_builtin(const CompareOptions& options) {
  const Dataset sample = builtin_sample();
  return run_fresh({.generator = make_blobs, .separable = true}, options,
                   options.sizes.empty() ? &sample : nullptr);
}

}  // namespace perceptron
