#include "study/repeats.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <mutex>

#include "data/documents.h"
#include "study/scoreboard.h"
#include "study/tuning.h"
#include "support/parallel.h"

namespace perceptron::study {
namespace {

using Models = std::vector<ModelSpec>;

constexpr int64_t kMaxRepeats = 100'000;
/// By default. With fewer, too little is known of what the seed does.
constexpr int64_t kFewestRepeats = 5;
/// On one test set, more seeds than this add little.
constexpr int64_t kMostSeeds = 20;
/// A model that exists on less than this fraction of the repeats cannot be the best.
constexpr double kNearlyAll = 0.9;

/// What is kept of one model on one repeat.
struct Outcome {
  Run run;
  std::optional<double> margin_share;
  std::map<std::string, std::vector<double>> curves;
};

/// Whether it is the same for every seed.
bool is_steady(const ModelSpec& spec) {
  return spec.training == Training::kExact && fits_of(spec) == 1;
}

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
  if (models.empty()) models = default_models(options.train.metric);
  const auto is_swept = [&name = options.sweep.option](const ModelSpec& spec) {
    return spec.takes(name) && !spec.chosen.contains(name) &&
           !(tunes_option(spec) && spec.tunable().option == name);
  };
  if (!options.sweep.option.empty() && std::ranges::none_of(models, is_swept)) {
    throw Error("`sweep` would change nothing: each model lacks the option '" +
                options.sweep.option + "', or chooses a value of its own for it.");
  }
  return configured(std::move(models), options.train, schema);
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
  // With a linear model, a repeat also looks for the maximum margin.
  double passes = std::ranges::all_of(models, &ModelSpec::is_nonlinear) ? 0 : 2 * solving;
  for (const ModelSpec& spec : models) {
    const auto epochs =
        static_cast<double>(fit_options(spec, train.y, 0).epoch_limit(train.size()));
    passes += (spec.training == Training::kExact ? solving : epochs) * spec.effort * fits_of(spec);
  }
  const double work =
      passes * rows * (row_length + 40) * static_cast<double>(train.schema.outputs());
  for (const int64_t repeats : {200, 100, 50, 30, 20, 10}) {
    if (work * static_cast<double>(repeats) <= 5e10) return repeats;
  }
  return kFewestRepeats;
}

class Repeats {
 public:
  Repeats(const Plan& plan, const CompareOptions& options) : plan_(plan), options_(options) {}

  Comparison run() {
    TrainAndTest first = plan_.draw(0);
    prepare(first);
    Scoreboard board(result_, plan_.y.defined() ? plan_.y : first.test.y, plan_.groups);
    if (plan_.showcase) {
      const EncodedSplit shown = encoded(*plan_.showcase);
      keep_first(shown, run_trial(shown, result_, job(0), /*detailed=*/true));
    }
    std::optional<EncodedSplit>& fixed = *plan_.encoded;
    if (plan_.fixed_rows && !fixed) fixed = encoded(std::exchange(first, {}));
    parallel_for(result_.repeats, [&](int64_t repeat) {
      if (plan_.fixed_rows) return run_repeat(*fixed, repeat, board);
      run_repeat(encoded(repeat == 0 ? std::move(first) : plan_.draw(repeat)), repeat, board);
    });
    result_.commonest_accuracy = Estimate::student(commonest_).mean();
    if (plan_.design != Design::kWhole) {
      for (size_t m = 0; m < result_.models.size(); ++m) summarize(result_.models[m], m);
      summarize(result_.baseline, result_.models.size());
      rank(board);
    }
    if (options_.models.empty()) {  // A default model that never existed is not worth a row.
      std::erase_if(result_.models,
                    [](const ModelStudy& m) { return !m.first && m.test_accuracies.empty(); });
    }
    if (options_.replay && result_.has_linear_model()) result_.replay = record_replay(result_);
    return std::move(result_);
  }

 private:
  void prepare(const TrainAndTest& first) {
    const Models models = compared_models(options_, first.train.schema);
    check_device(models, options_.train.device);
    const int64_t repeats = repeats_for(plan_, first.train, options_);
    const bool whole = plan_.design == Design::kWhole;
    result_.design = plan_.design;
    result_.options = options_.train;
    result_.metric = metric_for(models, options_.train, first.train);
    result_.repeats = whole ? 1 : repeats;
    result_.train_rows = first.train.size();
    result_.test_rows = whole ? 0 : first.test.size();
    result_.options.progress = {};
    result_.options.interrupt = {};
    result_.measures = {result_.metric};
    const bool dominated = is_dominated(first.train.y);
    for (const Metric metric : {Metric::kAccuracy, Metric::kBalancedAccuracy, Metric::kAuc}) {
      if (metric != result_.metric && (metric == Metric::kAccuracy || dominated))
        result_.measures.push_back(metric);
    }
    for (const ModelSpec& spec : models) result_.models.push_back({.spec = spec});
    // The maximum margin may not exist, so any other model is a better reference.
    const auto rank = [](const ModelSpec& spec) {
      return spec.is_reference ? 0 : spec.is_max_margin ? 2 : 1;
    };
    result_.reference = result_.best = std::ranges::min_element(models, {}, rank) - models.begin();
    outcomes_.assign(result_.repeats, std::vector<Outcome>(models.size() + 1));
    commonest_.resize(result_.repeats);
  }

  Job job(int64_t repeat) const {
    return {seed_of_run(options_.train.seed, repeat),
            result_.metric,
            result_.repeats == 1 ? options_.train.progress : Progress(),
            {},
            options_.train.interrupt,
            options_.train.device};
  }

  EncodedSplit encoded(TrainAndTest rows) const {
    return {std::move(rows), result_, options_.train.interrupt};
  }

  void keep_first(const EncodedSplit& rows, const Trial& trial) {
    result_.first = rows.split;
    for (size_t m = 0; m < trial.results.size(); ++m) result_.models[m].first = trial.results[m];
  }

  void run_repeat(const EncodedSplit& rows, int64_t repeat, Scoreboard& board) {
    const bool is_first = repeat == 0 && !plan_.showcase;
    const Trial trial = run_trial(rows, result_, job(repeat), is_first);

    const std::scoped_lock lock(mutex_);
    if (is_first) keep_first(rows, trial);
    board.add(repeat, rows.test_rows, trial.scored);
    commonest_[repeat] = trial.commonest_accuracy;
    if (rows.split.best.separable == Separable::kYes) ++result_.separable_repeats;
    outcomes_[repeat].back().run.values = trial.scored.back()->values;
    for (size_t m = 0; m < trial.results.size(); ++m) {
      const std::optional<ModelResult>& result = trial.results[m];
      if (!result) continue;
      outcomes_[repeat][m] = {
          {repeat, job(repeat).seed, trial.scored[m]->values, result->fit_seconds},
          result->margin_share};
      if (result->spec.has_curves) outcomes_[repeat][m].curves = result->history.curves;
      if (result->history.collapsed) ++result_.models[m].collapsed_repeats;
    }
    if (options_.train.progress && result_.repeats > 1)
      options_.train.progress(++done_, result_.repeats);
  }

  void summarize(ModelStudy& model, size_t m) const {
    std::vector<double> fractions;
    std::map<std::string, std::vector<std::vector<double>>> runs;
    for (const std::vector<Outcome>& repeat : outcomes_) {
      const auto& [run, fraction, curves] = repeat[m];
      if (!run.values.empty()) model.runs.push_back(run);
      for (const auto& [metric, value] : run.values) model.measured[metric].push_back(value);
      for (const auto& [name, curve] : curves) {
        if (!curve.empty()) runs[name].push_back(curve);
      }
      if (fraction && *fraction > 0) fractions.push_back(*fraction);
    }
    if (model.measured.empty()) return;
    const double overlap =
        plan_.design != Design::kSplits
            ? 0
            : static_cast<double>(result_.test_rows) / static_cast<double>(result_.train_rows);
    model.test_accuracies = model.measured[Metric::kAccuracy];
    model.test_accuracy = Estimate::student(model.test_accuracies, overlap);
    model.score = Estimate::student(model.measured[result_.metric], overlap);
    for (const auto& [name, curves] : runs) model.curves[name] = band_of(curves);
    model.separating_repeats = std::ssize(fractions);
    if (!fractions.empty()) model.margin_share = Estimate::student(fractions).mean();
  }

  /// Each model against the reference, and then the best against each and against guessing.
  void rank(const Scoreboard& board) {
    std::vector<ModelStudy>& models = result_.models;
    const auto tested = static_cast<double>(
        std::ranges::count_if(models, [](const ModelStudy& m) { return !m.measured.empty(); }));
    const auto gain = [&](size_t a, size_t b) -> std::optional<Difference> {
      if (a == b || models[a].measured.empty() || models[b].measured.empty()) return {};
      return board.difference(a, b, tested - 1,
                              is_steady(models[a].spec) && is_steady(models[b].spec));
    };
    double lead = 0;
    for (size_t m = 0; m < models.size(); ++m) {
      const std::optional<Difference>& own = models[m].difference = gain(m, result_.reference);
      const bool usual = static_cast<double>(models[m].test_accuracies.size()) >=
                         kNearlyAll * static_cast<double>(result_.repeats);
      if (own && usual && own->mean > lead) std::tie(result_.best, lead) = std::pair(m, own->mean);
    }
    for (size_t m = 0; m < models.size(); ++m) models[m].behind = gain(result_.best, m);
    if (tested == 0) return;
    // One run says nothing about other seeds, but its test rows do show whether it beats guessing.
    result_.baseline.behind =
        board.difference(result_.best, models.size(), tested,
                         result_.repeats == 1 || is_steady(models[result_.best].spec));
  }

  const Plan& plan_;
  const CompareOptions& options_;
  Comparison result_;
  std::mutex mutex_;
  std::vector<std::vector<Outcome>> outcomes_;  // [repeat][model, and then the baseline]
  std::vector<double> commonest_;
  int64_t done_ = 0;
};

}  // namespace

int64_t repeats_for(const Plan& plan, const Dataset& train, const CompareOptions& options) {
  const Models models = compared_models(options, train.schema);
  int64_t repeats = default_repeats(train, models);
  if (plan.fixed_rows)
    repeats = std::ranges::all_of(models, is_steady) ? 1 : std::min(repeats, kMostSeeds);
  repeats = options.repeats.value_or(repeats);
  if (repeats < 1 || repeats > kMaxRepeats) throw Error("repeats must be from 1 to 100,000.");
  return repeats;
}

Comparison run_repeats(const Plan& plan, const CompareOptions& options) {
  return Repeats(plan, options).run();
}

}  // namespace perceptron::study
