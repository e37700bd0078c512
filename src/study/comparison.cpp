#include "perceptron/comparison.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/modes.h"
#include "data/documents.h"
#include "perceptron/error.h"
#include "perceptron/split.h"
#include "study/replay.h"
#include "study/training.h"
#include "study/trial.h"
#include "support/parallel.h"
#include "support/random.h"

namespace perceptron {
namespace {

using study::TrainAndTest;
using Models = std::vector<ModelSpec>;

constexpr double kTestFraction = 0.3;
constexpr int64_t kMaxRepeats = 100'000;

struct Plan {
  Design design;
  std::function<TrainAndTest(int64_t repeat)> draw;
  std::optional<TrainAndTest> showcase;  // the first split, where that is not repeat 0
};

/// What is kept of one model on one repeat.
struct Outcome {
  std::optional<double> accuracy;
  std::optional<double> margin_share;
  std::map<std::string, std::vector<double>> curves;
};

Band band_of(const std::vector<std::vector<double>>& runs) {
  const auto epochs =
      static_cast<int64_t>(std::ranges::max(runs, {}, &std::vector<double>::size).size());
  const at::Tensor table = at::empty({std::ssize(runs), epochs}, at::kDouble);
  for (int64_t i = 0; i < table.size(0); ++i) {
    table[i].fill_(runs[i].back()).slice(0, 0, std::ssize(runs[i])) =
        at::tensor(runs[i], at::kDouble);
  }
  const auto list = [](const at::Tensor& row) {
    return std::vector(row.const_data_ptr<double>(), row.const_data_ptr<double>() + row.numel());
  };
  return {list(table.nanmean(0)), list(table.nanquantile(0.1, 0)), list(table.nanquantile(0.9, 0))};
}

/// The chosen models, once each, or else the default ones.
Models compared_models(const CompareOptions& options, const Schema& schema) {
  Models models;
  for (const ModelChoice& choice : options.models) {
    const ModelChoice& first = *std::ranges::find(options.models, choice.name, &ModelSpec::name);
    if (&first == &choice) {
      models.push_back(choice);
    } else if (!first.by_name || !choice.by_name) {
      throw Error("two models are named '" + choice.name + "'. Give each its own name.");
    }
  }
  for (const ModelSpec& spec : catalogue()) {
    if (options.models.empty() && spec.compared_by_default) models.push_back(spec);
  }
  return study::configured(std::move(models), options.train, schema);
}

/// As many as take a few seconds, by a count of work and not by the clock, so that it is the same
/// on every machine.
int64_t default_repeats(const Dataset& train, const Models& models) {
  const auto rows = static_cast<double>(train.size());
  const bool dense = train.x.layout() == at::kStrided;
  double words = 0;  // Each is a sparse entry, and so are some of the pairs.
  for (const auto& [input, documents] : train.documents) {
    words += static_cast<double>(documents->tokens.size()) /
             static_cast<double>(documents->offsets.size());
  }
  const double row_length = 8 * words + (dense ? static_cast<double>(train.x.size(1))
                                               : 4 * static_cast<double>(train.x._nnz()) / rows);
  // The wider the rows, the more often an exact solver goes through them.
  const double solving = std::max(static_cast<double>(FitOptions().epoch_limit(train.size())),
                                  std::min(100.0, static_cast<double>(train.x.size(1)) / 8));
  double passes = 2 * solving;  // Every repeat also looks for the maximum margin.
  for (const ModelSpec& spec : models) {
    const auto epochs =
        static_cast<double>(study::fit_options(spec, train.y, 0).epoch_limit(train.size()));
    passes += (spec.training == Training::kExact ? solving : epochs) * spec.effort *
              (study::is_tuned(spec) ? 30 : 1);
  }
  const double work =
      passes * rows * (row_length + 40) * static_cast<double>(train.schema.outputs());
  for (const int64_t repeats : {200, 100, 50, 30, 20, 10, 5}) {
    if (work * static_cast<double>(repeats) <= 5e10) return repeats;
  }
  return 1;
}

class Study {
 public:
  Study(Plan plan, const CompareOptions& options) : plan_(std::move(plan)), options_(options) {}

  Comparison run() {
    const detail::DefaultModes modes;
    TrainAndTest first = plan_.draw(0);
    if (first.test.size() == 0) {
      throw Error("there are too few rows to hold any out. Give separate `test` rows.");
    }
    models_ = compared_models(options_, first.train.schema);
    const bool once = plan_.design == Design::kTestSet;
    const int64_t repeats =
        options_.repeats.value_or(once ? 1 : default_repeats(first.train, models_));
    if (repeats < 1 || repeats > kMaxRepeats) throw Error("repeats must be from 1 to 100,000.");
    result_.design = plan_.design;
    result_.options = options_.train;
    result_.repeats = repeats;
    result_.train_rows = first.train.size();
    result_.test_rows = first.test.size();
    result_.bootstrapped = once || repeats == 1;
    result_.options.progress = {};
    for (const ModelSpec& spec : models_) result_.models.push_back({.spec = spec});
    outcomes_.assign(repeats, std::vector<Outcome>(models_.size()));
    commonest_.resize(repeats);
    times_right_.resize(models_.size());

    if (plan_.showcase)
      keep_first(study::run_trial(*plan_.showcase, models_, result_.options, true));
    parallel_for(repeats, [&](int64_t repeat) {
      run_repeat(repeat == 0 ? std::move(first) : plan_.draw(repeat), repeat);
    });
    summarize();
    if (options_.replay) result_.replay = study::record_replay(result_);
    return std::move(result_);
  }

 private:
  void keep_first(const study::Trial& trial) {
    result_.first = trial.split;
    for (size_t m = 0; m < models_.size(); ++m) result_.models[m].first = trial.results[m];
  }

  void run_repeat(TrainAndTest rows, int64_t repeat) {
    TrainOptions options = result_.repeats == 1 ? options_.train : result_.options;
    options.seed += repeat;
    const bool is_first = repeat == 0 && !plan_.showcase;
    const study::Trial trial = study::run_trial(std::move(rows), models_, options, is_first);

    const std::scoped_lock lock(mutex_);
    if (is_first) keep_first(trial);
    commonest_[repeat] = trial.commonest_accuracy;
    if (trial.split.best.separable == Separable::kYes) ++result_.separable_repeats;
    for (size_t m = 0; m < models_.size(); ++m) {
      const std::optional<ModelResult>& result = trial.results[m];
      if (!result) continue;
      outcomes_[repeat][m] = {result->test_accuracy, result->margin_share};
      if (models_[m].has_curves) outcomes_[repeat][m].curves = result->history.curves;
      if (result->history.collapsed) ++result_.models[m].collapsed_repeats;
      if (!result_.bootstrapped) continue;
      at::Tensor& times = times_right_[m];
      times = times.defined() ? times + trial.right[m] : trial.right[m].to(at::kDouble);
    }
    if (options_.train.progress && result_.repeats > 1)
      options_.train.progress(++done_, result_.repeats);
  }

  /// Model m's accuracy minus the reference's: for each test row, or for each repeat.
  std::vector<double> differences(size_t m) const {
    std::vector<double> values;
    const size_t reference = result_.reference;
    if (result_.bootstrapped) {
      const at::Tensor by_row = (times_right_[m] - times_right_[reference]) / result_.repeats;
      return {by_row.const_data_ptr<double>(), by_row.const_data_ptr<double>() + by_row.numel()};
    }
    for (const std::vector<Outcome>& repeat : outcomes_) {
      const std::optional<double> own = repeat[m].accuracy;
      const std::optional<double> theirs = repeat[reference].accuracy;
      if (own && theirs) values.push_back(*own - *theirs);
    }
    return values;
  }

  void summarize() {
    const double overlap =
        plan_.design != Design::kSplits
            ? 0
            : static_cast<double>(result_.test_rows) / static_cast<double>(result_.train_rows);
    result_.commonest_accuracy = Estimate::student(commonest_).mean();
    for (size_t m = 0; m < models_.size(); ++m) {
      ModelStudy& model = result_.models[m];
      std::vector<double> fractions;
      std::map<std::string, std::vector<std::vector<double>>> runs;
      for (const std::vector<Outcome>& repeat : outcomes_) {
        const auto& [accuracy, fraction, curves] = repeat[m];
        for (const auto& [name, curve] : curves) {
          if (!curve.empty()) runs[name].push_back(curve);
        }
        if (accuracy) model.test_accuracies.push_back(*accuracy);
        if (fraction && *fraction > 0) fractions.push_back(*fraction);
      }
      if (!model.test_accuracies.empty())
        model.test_accuracy = Estimate::student(model.test_accuracies, overlap);
      for (const auto& [name, curves] : runs) model.curves[name] = band_of(curves);
      model.separating_repeats = std::ssize(fractions);
      if (!fractions.empty()) model.margin_share = Estimate::student(fractions).mean();
    }

    // The maximum margin may not exist, so any other model is a better reference.
    const auto rank = [](const ModelSpec& spec) {
      return spec.name == "perceptron" ? 0 : spec.is_max_margin ? 2 : 1;
    };
    result_.reference = std::ranges::min_element(models_, {}, rank) - models_.begin();
    const int64_t distinct_rows = plan_.design == Design::kSplits
                                      ? result_.train_rows + result_.test_rows
                                      : result_.test_rows * result_.repeats;
    std::vector<Estimate> estimates;
    std::vector<Difference*> compared;
    for (size_t m = 0; m < models_.size(); ++m) {
      if (m == result_.reference || result_.models[m].test_accuracies.empty()) continue;
      const std::vector<double> values = differences(m);
      estimates.push_back(result_.bootstrapped ? Estimate::bootstrap(values, options_.train.seed)
                                               : Estimate::paired(values, overlap, distinct_rows));
      compared.push_back(&result_.models[m].difference.emplace(
          Difference{.mean = estimates.back().mean(),
                     .interval = estimates.back().interval(),
                     .wins = std::ranges::count_if(values, [](double d) { return d > 0; }),
                     .ties = std::ranges::count(values, 0.0),
                     .losses = std::ranges::count_if(values, [](double d) { return d < 0; })}));
    }
    const std::vector<HolmResult> tests = holm(estimates);
    for (size_t i = 0; i < tests.size(); ++i) compared[i]->holm = tests[i];

    if (options_.models.empty()) {  // A default model that never existed is not worth a row.
      std::erase_if(result_.models,
                    [](const ModelStudy& m) { return !m.first && m.test_accuracies.empty(); });
    }
  }

  Plan plan_;
  const CompareOptions& options_;
  Models models_;
  Comparison result_;
  std::mutex mutex_;
  std::vector<std::vector<Outcome>> outcomes_;  // [repeat][model]
  std::vector<double> commonest_;
  std::vector<at::Tensor> times_right_;  // [model][test row]; whole numbers, so the order is moot
  int64_t done_ = 0;
};

TrainAndTest split_rows(const Dataset& data, uint64_t seed, int64_t repeat) {
  const Split split = stratified_split(data.y, kTestFraction, seed, repeat);
  return {data.select(split.train), data.select(split.test)};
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

/// For a study whose first split is a part of `data`.
Comparison about_all_of(const Dataset& data, Comparison comparison) {
  comparison.rows = data.size();
  comparison.separable = comparison.first.best.separable;
  if (comparison.separable != Separable::kYes) return comparison;
  const at::Tensor x = Encoder::fit(data, comparison.options.scaling).transform(data);
  comparison.separable = separability(x, data.y, study::bounded_effort(x)).answer;
  return comparison;
}

Comparison about_training_rows(Comparison comparison) {
  comparison.rows = comparison.train_rows;
  comparison.separable = comparison.first.best.separable;
  return comparison;
}

}  // namespace

Comparison compare(const Dataset& data, const CompareOptions& options) {
  const auto draw = [&](int64_t repeat) { return split_rows(data, options.train.seed, repeat); };
  return about_all_of(data, Study({.design = Design::kSplits, .draw = draw}, options).run());
}

Comparison compare(const Dataset& train, const Dataset& test, const CompareOptions& options) {
  TORCH_CHECK_VALUE(train.schema.classes == test.schema.classes,
                    "compare: the two datasets have other classes. Read the test file with the "
                    "training file's schema.");
  const auto draw = [&](int64_t /*repeat*/) { return TrainAndTest{train, test}; };
  return about_training_rows(Study({.design = Design::kTestSet, .draw = draw}, options).run());
}

Comparison compare(const FreshSamples& samples, const CompareOptions& options) {
  return about_training_rows(Study(fresh_plan(samples, options.train.seed), options).run());
}

Comparison compare_builtin(const CompareOptions& options) {
  const Dataset sample = builtin_sample();
  Plan plan = fresh_plan({.generator = make_blobs, .separable = true}, options.train.seed);
  plan.showcase = split_rows(sample, options.train.seed, 0);
  return about_all_of(sample, Study(std::move(plan), options).run());
}

}  // namespace perceptron
