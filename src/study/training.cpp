#include "study/training.h"

#include "study/decision.h"
#include "study/tuning.h"

namespace perceptron::study {

ModelResult fit_model(const ModelSpec& spec, const Examples& train, const Job& job) {
  const Stopwatch watch;
  std::optional<double> tuned;
  if (tunes_option(spec)) tuned = tuned_value(spec, train, job);

  ModelResult result = fit_once(tuned ? with_tuned(spec, *tuned) : spec, train, job);
  result.tuned = tuned;

  Decision& decision = result.decision;
  if (tunes_threshold(spec)) {
    decision.threshold = tuned_threshold(result, train, job);
  } else if (const std::optional<double> given = spec.chosen.get_if_set<double>("threshold")) {
    decision.threshold = spec.gives_probabilities ? score_for(*given, decision) : *given;
  }
  result.fit_seconds = watch.seconds();
  return result;
}

at::Tensor measure_on_training_rows(ModelResult& result, const Examples& train) {
  at::Tensor scores;
  if (const LinearClassifier* const linear = result.linear()) {
    const Assessment measured =
        linear->assess(train.x, train.y, fit_options(result.spec, train.y, 0).row_weights());
    scores = measured.scores;
    result.margin = measured.margin;
    result.objective = measured.objective;
  } else {
    scores = result.model->checked_scores(train.x);
  }
  result.train_accuracy = accuracy(result.decision.classes(scores), train.y);
  return scores;
}

}  // namespace perceptron::study
