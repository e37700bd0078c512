// Models as values: settings by name, and a classifier that the library has never seen.

#include <perceptron/perceptron.h>

#include <set>

#include "tensors.h"

namespace perceptron {
namespace {

/// The class with the nearest mean.
struct NearestMean : torch::nn::Module, Classifier {
  NearestMean(const Blueprint& plan)
      : power(plan.settings.get<double>("power")),
        means(register_buffer("means",
                              at::zeros({std::max<int64_t>(2, plan.outputs), plan.features}))),
        rows(register_buffer("rows", at::zeros({1}, at::kInt))) {}

  at::Tensor decision_function(const at::Tensor& x) const override {
    const at::Tensor scores = -at::cdist(x, means, power);
    return means.size(0) > 2 ? scores : scores.diff();
  }

  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& /*options*/) override {
    for (int64_t k = 0; k < means.size(0); ++k) means[k] = x.index({y == k}).mean(0);
    rows.fill_(x.size(0));
    return {.stop = Stop::kConverged};
  }

  double power;
  at::Tensor means, rows;
};

ModelSpec nearest_mean() {
  return {.name = "nearest",
          .make = [](const Blueprint& plan) { return std::make_shared<NearestMean>(plan); },
          .options = {{"power", OptionType::positive_number(), "2", "Of the distance"}},
          .training = Training::kExact};
}

// Along the line between the blobs' centers, the midpoint is 1.8·√2 from each. The errors are then
// Φ(−2.546 / 1.4) = 3.45% and Φ(−2.546) = 0.55%.
TEST(OwnClassifier, IsComparedReportedAndDrawn) {
  const ModelSpec mine = nearest_mean();
  const Comparison comparison =
      compare(FreshSamples{.generator = make_blobs, .train_rows = 400},
              {.models = {"perceptron", mine, mine.with("power=1")}, .repeats = 20});
  EXPECT_NEAR(comparison.models[1].test_accuracy.mean(), 0.98, 0.003);
  EXPECT_NEAR(comparison.models[1].difference->mean,
              0.98 - comparison.models[0].test_accuracy.mean(), 0.003);
  for (const std::string& text :
       {to_text(comparison), to_json(comparison), to_html(comparison, "")}) {
    EXPECT_THAT(text, testing::HasSubstr("nearest:power=1"));
  }
  std::set<uint32_t> colors;
  const Figure figure = comparison_figure(comparison);
  for (const Panel& panel : figure.panels) {
    const Marks& marks = panel.marks.back();
    if (marks.label.starts_with("nearest") && !marks.points.empty())
      colors.insert(marks.style.color);
  }
  EXPECT_EQ(colors.size(), 2);
  EXPECT_ERROR(compare(builtin_sample(), {.models = {mine, mine}}), "two models are named");
}

TEST(OwnClassifier, IsSavedAndLoadedWithItsSettings) {
  const Dataset data = read_dataset(PERCEPTRON_ROOT "/tests/fixtures/fruit.csv");
  const Pipeline pipeline = train(data, nearest_mean().with("power=1")).pipeline;
  const ScratchFile file;
  save_pipeline(pipeline, file.path());
  const Pipeline loaded = load_pipeline(file.path(), {nearest_mean()});
  EXPECT_TRUE(loaded.scores(data).equal(pipeline.scores(data)));
  EXPECT_FALSE(loaded.scores(data).equal(train(data, nearest_mean()).pipeline.scores(data)));
  EXPECT_TRUE(loaded.module()->named_buffers()["rows"].equal(at::full({1}, 12, at::kInt)));
  EXPECT_ERROR(load_pipeline(file.path()), "'nearest' is not built in");
}

TEST(OwnClassifier, IsPlottedEvenIfItIsNoModule) {
  struct Diagonal : Classifier {
    at::Tensor decision_function(const at::Tensor& x) const override { return x.diff(); }
    History fit(const at::Tensor&, const at::Tensor&, const FitOptions&) override { return {}; }
  };
  Panel panel = plane(gate_inputs(), "");
  add_boundary(panel, Diagonal(), {}, "");
  ASSERT_FALSE(panel.marks[0].points.empty());
  for (const auto [x, y] : panel.marks[0].points) ASSERT_NEAR(x, y, 1e-5);
  const ModelSpec spec{.name = "diagonal",
                       .make = [](const Blueprint&) { return std::make_shared<Diagonal>(); }};
  EXPECT_ERROR(train(builtin_sample(), spec), "must derive from torch::nn::Module");
}

TEST(Spec, ItsOwnValuesComeBeforeTheStudysAndThoseBeforeItsDefaults) {
  const std::vector<std::string> names{"svm:C=0.1", "svm", "perceptron:epochs=1:bias-share=0.5"};
  const Comparison comparison =
      compare(make_xor(40, 0), {.models = names, .repeats = 1, .train = {.epochs = 3, .C = 10}});
  EXPECT_EQ(comparison.models[0].first->C, 0.1);
  EXPECT_EQ(comparison.models[1].first->C, 10);
  EXPECT_EQ(comparison.models[2].spec.name, names[2]);
  EXPECT_EQ(comparison.models[2].first->history.epochs(), 1);
  EXPECT_THAT(c10::str(dynamic_cast<torch::nn::Module&>(*comparison.models[2].first->model)),
              testing::HasSubstr("bias_share=0.5"));
  EXPECT_EQ(train(builtin_sample(), "svm:C=3", {.tune = true}).result.C, 3);
}

TEST(Spec, NamesWhatIsWrongWithASetting) {
  EXPECT_ERROR(find_model("svm:gamma=1"), "svm has no option 'gamma'. Its options are C, ");
  EXPECT_ERROR(find_model("svm:C=-1"), "C needs a positive number, but got '-1'");
  EXPECT_ERROR(find_model("svm:C"), "needs a value");
  EXPECT_ERROR(find_model("svm:C=1:tune=true"), "Leave one out");
  EXPECT_ERROR(find_model("kernel:kernel=cubic"), "one of rbf, polynomial, linear");
  EXPECT_ERROR(train(builtin_sample(), "svm", {.settings = {{"cost", "1"}}}),
               "no model has an option");
}

RC_GTEST_PROP(Spec, AnyTextIsAModelOrAnError, ()) {
  const auto pieces =
      rc::gen::element<std::string>(":", ":", "=", "=", "C", "hidden", "epochs", "+", ",", "-", "0",
                                    "7", "1e999", "nan", "true", "\xff");
  std::string name = *rc::gen::element<std::string>("svm", "multilayer");
  for (const std::string& piece :
       *rc::gen::resize(8, rc::gen::container<std::vector<std::string>>(pieces)))
    name += piece;
  try {
    RC_ASSERT(find_model(name).name == name);
  } catch (const Error& error) {
    RC_ASSERT(std::string_view(error.what()).ends_with('.'));
  }
}

TEST(Replay, EndsOnTheComparedPerceptronsWeightsWhateverItsSettings) {
  const Comparison comparison =
      compare(builtin_sample(),
              {.models = {"perceptron:bias_share=0.3:init=truncated-normal:lr=2"}, .repeats = 1});
  const LinearClassifier& model = *comparison.models[0].first->linear();
  EXPECT_THAT(values(comparison.replay->weights[-1]),
              are(values(at::cat({model.weight[0], model.bias})), 1e-5));  // It trains in float.
  EXPECT_THAT(verdict(comparison), testing::Not(testing::HasSubstr("Novikoff")));
}

}  // namespace
}  // namespace perceptron
