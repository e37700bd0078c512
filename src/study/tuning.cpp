#include "study/tuning.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <array>

#include "core/matrix.h"
#include "perceptron/split.h"
#include "study/decision.h"
#include "support/parallel.h"

namespace perceptron::study {
namespace {

constexpr int64_t kFolds = 5;
constexpr std::array kCandidates{1.0, 0.1, 10.0, 0.01, 100.0, 0.001, 1000.0};

/// A perceptron's scores grow with its rows, so those of different fits are compared in this unit.
at::Tensor unit_of(const at::Tensor& scores) {
  return scores.square().mean().sqrt().clamp_min(1e-30);
}

/// For each spec, what it says of every row when trained on the other folds.
std::vector<Answers> held_out_answers(const std::vector<ModelSpec>& specs, const Examples& train,
                                      const Job& job) {
  const int64_t units =
      train.groups.defined() ? std::get<0>(at::_unique(train.groups)).numel() : train.y.numel();
  if (units < 2) throw Error("cross-validation needs two different rows or groups.");
  std::vector<std::array<std::vector<at::Tensor>, 3>> parts(specs.size());
  std::vector<at::Tensor> order;
  for (const Split& fold :
       stratified_folds(train.y, std::min(kFolds, units), job.seed, train.groups)) {
    const Examples inner{detail::select_rows(train.x, fold.train),
                         train.y.index_select(0, fold.train), train.outputs};
    const at::Tensor held_out = detail::select_rows(train.x, fold.test);
    order.push_back(fold.test);
    parallel_for(std::ssize(specs), [&](int64_t s) {
      const ModelResult fitted = fit_as_given(
          specs[s], inner,
          {.seed = job.seed, .interrupt = job.interrupt, .device = job.device, .start = job.start});
      const Answers answers = fitted.decision.answers(fitted.model->checked_scores(held_out));
      auto& [predicted, scores, probabilities] = parts[s];
      predicted.push_back(answers.predicted);
      scores.push_back(answers.scores / unit_of(fitted.model->checked_scores(inner.x)));
      if (answers.probabilities.defined()) probabilities.push_back(answers.probabilities);
    });
  }
  const at::Tensor back = at::cat(order).argsort();
  const auto joined = [&](const std::vector<at::Tensor>& folds) {
    return folds.empty() ? at::Tensor() : at::cat(folds).index_select(0, back);
  };
  std::vector<Answers> all(specs.size());
  std::ranges::transform(parts, all.begin(), [&](const auto& part) {
    return Answers{joined(part[0]), joined(part[1]), joined(part[2])};
  });
  return all;
}

}  // namespace

bool tunes_C(const ModelSpec& spec) {
  return spec.chosen.get_if_set<bool>("tune").value_or(false);
}

bool tunes_threshold(const ModelSpec& spec) {
  return spec.chosen.get_if_set<std::string>("threshold") == "auto";
}

double fits_of(const ModelSpec& spec) {
  return 1 + (kFolds - 1.0) *
                 ((tunes_C(spec) ? kCandidates.size() : 0.0) + (tunes_threshold(spec) ? 1 : 0));
}

ModelSpec with_tuned_C(const ModelSpec& spec, const Examples& train, const Job& job) {
  std::vector<ModelSpec> candidates;
  for (const double C : kCandidates) {
    Settings& chosen = candidates.emplace_back(spec).chosen;
    chosen["C"] = fmt::to_string(C);
    chosen["tune"] = "false";
  }
  std::vector<double> worth;
  for (Answers& answers : held_out_answers(candidates, train, job)) {
    if (tunes_threshold(spec)) {
      answers.predicted =
          Decision{.threshold = best_threshold(answers.scores, train.y, job.metric)}.classes(
              answers.scores);
    }
    const double value = measure(job.metric, answers, train.y).value;
    worth.push_back(job.metric == Metric::kLogLoss ? -value : value);
  }
  return candidates[std::ranges::max_element(worth) - worth.begin()];
}

double tuned_threshold(const ModelResult& fitted, const Examples& train, const Job& job) {
  return best_threshold(held_out_answers({fitted.spec}, train, job)[0].scores, train.y,
                        job.metric) *
         unit_of(fitted.model->checked_scores(train.x)).item<double>();
}

}  // namespace perceptron::study
