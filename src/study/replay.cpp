#include "study/replay.h"

#include <ATen/ATen.h>

#include "perceptron/metrics.h"
#include "study/training.h"
#include "support/parallel.h"

namespace perceptron::study {

Replay record_training(const Comparison& comparison, int64_t most_steps) {
  const TrainOptions& options = comparison.options;
  const at::Tensor x = comparison.first.train_x.to_dense();
  const at::Tensor& y = comparison.first.train_y;
  const at::Tensor weights =
      options.balanced ? balanced_weights(y) : at::ones(y.sizes(), at::kDouble);
  Replay replay{
      .history =
          make_model(plain_perceptron(), 2, 1, x.scalar_type(), options)
              ->fit(x, y, options.fit_options().row_weights(weights).record_updates(most_steps))};
  replay.rows = at::tensor(replay.history.update_rows);
  // Each update adds y·(x, 1), times a rate that does not change where the line lies.
  const at::Tensor steps =
      at::constant_pad_nd(x.to(at::kDouble), {0, 1}, 1) * ((2 * y - 1) * weights).unsqueeze(1);
  replay.lines = steps.index_select(0, replay.rows).cumsum(0);
  return replay;
}

at::Tensor final_lines(const Comparison& comparison) {
  const Examples train{comparison.first.train_x, comparison.first.train_y};
  const int64_t steps =
      train.y.numel() * comparison.options.fit_options().epoch_limit(train.y.numel());
  const at::Tensor lines =
      at::empty({std::clamp<int64_t>(100'000'000 / steps, 3, 40), 3}, at::kDouble);
  parallel_for(lines.size(0), [&](int64_t i) {
    TrainOptions options = comparison.options;
    options.seed += i;
    options.shuffle = true;
    const ModelResult result = fit_model(plain_perceptron(), train, options);
    lines[i] = at::cat({result.linear()->weight[0], result.linear()->bias});
  });
  return lines;
}

}  // namespace perceptron::study
