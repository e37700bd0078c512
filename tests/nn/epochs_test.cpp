// The one epoch loop, as each model that trains by epochs shows it.

#include <torch/serialize.h>

#include "every_model.h"

namespace perceptron {
namespace {

class EveryEpochModel : public EveryModel {
 protected:
  void SetUp() override {
    EveryModel::SetUp();
    y = torch::rand({60}) < 0.5;  // so that no model converges
    x = at::cat({x.slice(0, 0, 59), x.slice(0, 0, 1)});
    y[59] = ~y[0];
  }

  const FitOptions whole = FitOptions().max_epochs(7).seed(3);
};

TEST_P(EveryEpochModel, ACallbackSeesTheCurrentWeightsAndCanKeepThem) {
  std::vector<at::Tensor> seen;
  const Model watched = make();
  watched->fit(x, y, FitOptions(whole).progress([&](int64_t, int64_t) {
    seen.push_back(watched->decision_function(x));
  }));
  ASSERT_EQ(seen.size(), 7);
  EXPECT_FALSE(seen[0].equal(seen[3]));

  const Model unwatched = make();
  unwatched->fit(x, y, whole);
  EXPECT_EQ(watched.state(), unwatched.state());

  const Model stopped = make();
  const History history = stopped->fit(
      x, y, FitOptions(whole).callbacks({[](Epoch& epoch) { epoch.stop = epoch.number == 4; }}));
  EXPECT_EQ(history.stop, Stop::kCallback);
  EXPECT_EQ(history.epochs(), 4);
  EXPECT_TRUE(stopped->decision_function(x).equal(seen[3]));
}

TEST_P(EveryEpochModel, ResumesFromACheckpointToTheSameWeightsEvenInASecondFit) {
  for (const Model& unbroken : {make(), model}) {
    std::stringstream checkpoint;
    const Callback save = [&](const Epoch& epoch) {
      if (epoch.number == 3) torch::save(unbroken.module, checkpoint);
    };
    const History history = unbroken->fit(x, y, FitOptions(whole).callbacks({save}));
    Model resumed = make();
    torch::load(resumed.module, checkpoint);
    EXPECT_EQ(resumed->fit(x, y, FitOptions(whole).initial_epoch(3)).mistakes,
              std::vector(history.mistakes.begin() + 3, history.mistakes.end()));
    // The kernel perceptron's mean is taken apart and put together again, which rounds.
    EXPECT_THAT(resumed.state(), are(unbroken.state(), GetParam() == "kernel" ? 1e-5 : 0));
  }
  EXPECT_ERROR(make()->fit(x, y, FitOptions(whole).initial_epoch(3)), "Load the checkpoint first");
}

TEST_P(EveryEpochModel, ACallbackThatThrowsLeavesTheOldWeights) {
  const std::vector<double> before = model.state();
  const Callback fail = [](const Epoch& epoch) { TORCH_CHECK(epoch.number < 3, "cancelled"); };
  EXPECT_ERROR(model->fit(x, y, FitOptions(whole).callbacks({fail})), "cancelled");
  EXPECT_EQ(model.state(), before);
}

TEST_P(EveryEpochModel, RecordsAValidationCurve) {
  const History history = model->fit(x, y, FitOptions(whole).callbacks({record_error(-x, y)}));
  const std::vector<double>& curve = history.curves.at("validation_error");
  ASSERT_EQ(curve.size(), 7);
  EXPECT_DOUBLE_EQ(curve.back(), model->predict(-x).ne(y).sum().item<double>() / 60);
}

INSTANTIATE_TEST_SUITE_P(Modules, EveryEpochModel,
                         testing::Values("plain", "averaged", "pocket", "logistic_sgd", "svm_sgd",
                                         "kernel", "multilayer", "aligned", "convolution",
                                         "backprop", "binary"),
                         [](const auto& test) { return test.param; });

TEST(StopEarly, WaitsItsPatienceAfterTheLastNewMinimum) {
  const Callback curve = [](Epoch& epoch) {
    epoch.history.curves["validation_error"].push_back(epoch.number < 3 ? 0.5 : 0.25);
  };
  const auto options = FitOptions().callbacks({curve, stop_early(2)});
  EXPECT_EQ(Perceptron(2)->fit(gate_inputs(), torch::tensor({0, 1, 1, 0}), options).epochs(), 5);
}

}  // namespace
}  // namespace perceptron
