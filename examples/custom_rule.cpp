// A new way to give hidden layers their error, from the idea to an interval, a report and a file.

#include <fmt/format.h>
#include <perceptron/perceptron.h>

namespace {

/// Ternary errors: of the error that comes back, each unit learns only whether to go up, down or
/// nowhere.
torch::Tensor ternary(const perceptron::Feedback& feedback) {
  const auto error = feedback.send_back(feedback.next_weight);  // [N, width]
  const auto large = error.abs() > error.abs().mean();
  return feedback.near_threshold(error.sign() * large);
}

}  // namespace

int main() {
  const perceptron::ModelSpec mine = perceptron::network_spec("my-rule", ternary);
  const perceptron::TrainOptions settings{.epochs = 100, .hidden = {64, 32}};

  // Each repeat trains both networks on the same fresh rows. The first model is the reference.
  const perceptron::FreshSamples moons{
      .generator = [](int64_t rows, uint64_t seed) { return perceptron::make_moons(rows, seed); },
      .train_rows = 400};
  const perceptron::Comparison comparison = perceptron::compare(
      moons, {.models = {"multilayer", mine}, .repeats = 20, .train = settings});
  const perceptron::Difference& gain = *comparison.models[1].difference;
  fmt::print(
      "{}\n{} against the built-in rule: {:+.2f} points, with a 95% interval of {:+.2f} to "
      "{:+.2f}.\n",
      perceptron::to_text(comparison), mine.name, 100 * gain.mean, 100 * gain.interval.low,
      100 * gain.interval.high);
  perceptron::write_file("custom_rule.html", perceptron::to_html(comparison, "My rule"));
  fmt::print("Report: custom_rule.html\n");

  // A file holds no code, so loading it takes the spec again.
  const perceptron::Trained trained =
      perceptron::train(perceptron::make_moons(400, 0), mine, settings);
  perceptron::save_pipeline(trained.pipeline, "custom_rule.safetensors");
  const perceptron::Pipeline loaded = perceptron::load_pipeline("custom_rule.safetensors", {mine});
  const perceptron::Dataset test = perceptron::make_moons(4000, 1);
  fmt::print("Saved and loaded again, it gets {:.1f}% of new rows right.\n",
             100 * perceptron::accuracy(loaded.predict(test), test.y));
}
