#include "study/training.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "core/checks.h"
#include "core/matrix.h"
#include "nn/state.h"
#include "perceptron/error.h"
#include "perceptron/metrics.h"
#include "perceptron/split.h"
#include "support/parallel.h"

namespace perceptron::study {
namespace {

Settings typed_settings(const TrainOptions& options) {
  Settings settings;
  const auto put = [&](const char* name, const auto& value) {
    if (value) settings[name] = fmt::to_string(*value);
  };
  put("epochs", options.epochs);
  put("lr", options.lr);
  put("C", options.C);
  put("tolerance", options.tolerance);
  put("gamma", options.gamma);
  put("degree", options.degree);
  if (!options.shuffle) settings["shuffle"] = "false";
  if (options.tune) settings["tune"] = "true";
  if (options.balanced) settings["balanced"] = "true";
  if (options.kernel) settings["kernel"] = name_of(*options.kernel);
  if (!options.hidden.empty()) settings["hidden"] = fmt::to_string(fmt::join(options.hidden, "+"));
  if (!options.rule.empty()) settings["rule"] = options.rule;
  return settings;
}

ModelSpec with_C(ModelSpec spec, double C) {
  spec.chosen["C"] = fmt::to_string(C);
  spec.chosen["tune"] = "false";
  return spec;
}

/// The C with the most right answers in 5-fold cross-validation; of equals, the nearest to 1.
double tune_C(const ModelSpec& spec, const Examples& train, uint64_t seed) {
  constexpr std::array kCandidates{1.0, 0.1, 10.0, 0.01, 100.0, 0.001, 1000.0};
  const std::vector<Split> folds =
      stratified_folds(train.y, std::min<int64_t>(5, train.y.numel()), seed);
  at::Tensor worth = fit_options(spec, train.y, seed).row_weights();
  if (!worth.defined()) worth = at::ones(train.y.sizes(), at::kDouble);
  std::array<double, kCandidates.size()> right{};
  for (const Split& fold : folds) {
    const Examples inner{detail::select_rows(train.x, fold.train),
                         train.y.index_select(0, fold.train), train.outputs};
    const at::Tensor held_out = detail::select_rows(train.x, fold.test);
    parallel_for(std::ssize(kCandidates), [&](int64_t c) {
      const at::Tensor predicted =
          fit_model(with_C(spec, kCandidates[c]), inner, seed).model->predict(held_out);
      right[c] +=
          (predicted.eq(train.y.index_select(0, fold.test)) * worth.index_select(0, fold.test))
              .sum()
              .item<double>();
    });
  }
  return kCandidates[std::ranges::max_element(right) - right.begin()];
}

}  // namespace

std::vector<ModelSpec> configured(std::vector<ModelSpec> specs, const TrainOptions& options,
                                  const Schema& schema) {
  for (const auto& setting : options.settings) {
    const auto takes = [&](const ModelSpec& spec) { return spec.takes(setting.first); };
    if (std::ranges::none_of(specs, takes) && std::ranges::none_of(catalogue(), takes))
      throw Error(fmt::format("no model has an option '{}'.", setting.first));
  }
  Settings typed = typed_settings(options);
  if (!schema.image.empty()) typed["image"] = fmt::to_string(fmt::join(schema.image, "x"));
  for (ModelSpec& spec : specs) {
    if (spec.chosen.contains("C")) spec.chosen.try_emplace("tune", "false");
    for (const Option& option : spec.table()) {
      const std::string& name = option.name;
      if (spec.chosen.contains(name)) continue;
      if (options.settings.contains(name)) {
        try {
          spec.chosen[name] = option.type.checked(options.settings.at(name));
        } catch (const Error& error) {
          throw Error(fmt::format("for {}, `{}` {}", spec.name, name, error.what()));
        }
      } else if (typed.contains(name)) {
        spec.chosen[name] = typed.at(name);  // The module itself checks its range.
      }
    }
  }
  return specs;
}

// Other scalings leave a column's offset, which in float could swallow its differences.
at::ScalarType input_dtype(const ModelSpec& spec, const Encoder& encoder) {
  return spec.trains_in_float && encoder.scaling == Scaling::kStandard ? at::kFloat : encoder.dtype;
}

std::shared_ptr<Classifier> make_model(const ModelSpec& spec, int64_t features, int64_t outputs,
                                       at::ScalarType dtype, uint64_t seed) {
  detail::check_weight_count(features, outputs);
  TORCH_CHECK_VALUE(spec.make, "The spec of '", spec.name, "' has no `make`.");
  std::shared_ptr<Classifier> model = spec.make({features, outputs, seed, spec.settings()});
  TORCH_CHECK_VALUE(model != nullptr, "The `make` of '", spec.name, "' gave no model.");
  detail::convert(detail::module_of(*model), {}, dtype);
  return model;
}

FitOptions fit_options(const ModelSpec& spec, const at::Tensor& y, uint64_t seed) {
  const Settings& chosen = spec.chosen;
  return FitOptions()
      .max_epochs(chosen.get_if_set<int64_t>("epochs"))
      .seed(seed)
      .shuffle(chosen.get_if_set<bool>("shuffle").value_or(true))
      .row_weights(chosen.get_if_set<bool>("balanced").value_or(false) ? balanced_weights(y)
                                                                       : at::Tensor());
}

bool is_tuned(const ModelSpec& spec) {
  return spec.chosen.get_if_set<bool>("tune").value_or(false);
}

ModelResult fit_model(const ModelSpec& spec, const Examples& train, uint64_t seed,
                      const Progress& progress, const std::vector<Callback>& callbacks) {
  const Stopwatch watch;
  ModelResult result{.spec = is_tuned(spec) ? with_C(spec, tune_C(spec, train, seed)) : spec};
  result.model =
      make_model(result.spec, train.x.size(1), train.outputs, train.x.scalar_type(), seed);
  result.history = result.model->fit(
      train.x, train.y, fit_options(spec, train.y, seed).progress(progress).callbacks(callbacks));
  result.fit_seconds = watch.seconds();
  result.C = result.spec.settings().get_if_set<double>("C");
  return result;
}

void measure_on_training_rows(ModelResult& result, const Examples& train) {
  const LinearClassifier* const linear = result.linear();
  if (linear == nullptr) {
    result.train_accuracy = accuracy(result.model->predict(train.x), train.y);
    return;
  }
  const Assessment measured =
      linear->assess(train.x, train.y, fit_options(result.spec, train.y, 0).row_weights());
  result.train_accuracy = accuracy(classes_from_scores(measured.scores), train.y);
  result.margin = measured.margin;
  result.objective = measured.objective;
}

}  // namespace perceptron::study
