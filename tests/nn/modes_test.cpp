// Each module under PyTorch's modes: autocast, inference, autograd, other dtypes and the meta
// device.

#include <ATen/autocast_mode.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/serialize.h>

#include "every_model.h"

namespace perceptron {
namespace {

struct Autocast {
  Autocast() { at::autocast::set_autocast_enabled(at::kCPU, true); }
  ~Autocast() { at::autocast::set_autocast_enabled(at::kCPU, false); }
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
};

TEST_P(EveryModel, LoadsAnArchiveOfAnotherPrecision) {
  const std::shared_ptr<torch::nn::Module> wide = model.module->clone();
  wide->to(torch::kDouble);
  std::stringstream stream;
  torch::save(wide, stream);
  Model loaded = make();
  torch::load(loaded.module, stream);
  EXPECT_EQ(loaded.state(), model.state());
  EXPECT_TRUE(loaded->decision_function(x).equal(model->decision_function(x)));
}

TEST_P(EveryModel, FitsAndPredictsTheSameUnderAutocast) {
  const at::Tensor scores = model->decision_function(x);
  const Autocast autocast;
  const Model other = make();
  other->fit(x, y, briefly);
  EXPECT_EQ(other.state(), model.state());
  EXPECT_TRUE(other->checked_scores(x).equal(scores));
}

TEST_P(EveryModel, FollowsALinearLayerUnderAutocastAndPassesItAGradient) {
  torch::nn::Linear body(4, 4);
  const Autocast autocast;
  const at::Tensor features = body(x);
  ASSERT_EQ(features.scalar_type(), at::kBFloat16);
  EXPECT_TRUE(model->forward(features).abs().eq(1).all().item<bool>());
  if (is_sign_network()) return;  // A sign has no gradient.
  model->decision_function(features).sum().backward();
  EXPECT_GT(body->weight.grad().abs().sum().item<double>(), 0);
}

TEST_P(EveryModel, FitsTheSameInInferenceModeWhereverItWasMade) {
  const at::Tensor sparse = x.to_sparse_csr();
  const Model outside = make();
  const Model from_sparse = make();
  const c10::InferenceMode inference;
  const Model inside = make();
  for (const Model& other : {outside, inside}) {
    other->fit(x.clone(), y, briefly);
    EXPECT_EQ(other.state(), model.state());
  }
  from_sparse->fit(sparse, y, briefly);
  EXPECT_THAT(values(from_sparse->decision_function(sparse)),
              are(values(model->decision_function(x)), 5e-3));
}

TEST_P(EveryModel, RunsForwardOnTheMetaDevice) {
  if (GetParam() == "convolution") return;  // LibTorch's conv2d has a meta kernel only in Python.
  for (const Model& one : {model, make()}) {
    one.module->to(at::kMeta);
    const at::Tensor signs = one->forward(at::empty({7, 300, 4}, at::kMeta));
    EXPECT_TRUE(signs.is_meta());
    EXPECT_EQ(signs.sizes(), at::IntArrayRef({7, 300, 1}));
  }
}

TEST_P(EveryModel, GivesNanForNanAndNeverASign) {
  const at::Tensor spoiled = x.clone().index_put_({57, 2}, NAN);
  for (const Model& one : {model, make()}) {
    EXPECT_THAT(values(one->forward(spoiled).isnan().flatten().nonzero()), are({57}));
  }
  EXPECT_ERROR(model->predict(x.clone().index_put_({3, 1}, INFINITY)), "feature 1 is infinite");
}

TEST_P(EveryModel, RefusesIntegersThatItsDtypeWouldRound) {
  const at::Tensor seconds = 1'700'000'001 + at::arange(240).view({60, 4});
  EXPECT_ERROR(model->fit(seconds, y), "would round");
  EXPECT_ERROR(model->forward(seconds), "would round");
  EXPECT_ERROR(model->predict(seconds.to_sparse_csr()), "would round");
  EXPECT_TRUE(model->predict(seconds % 100).equal(model->predict((seconds % 100).to(at::kFloat))));
}

TEST_P(EveryModel, TellsAutogradThatFitChangedItsWeights) {
  const at::Tensor weight =
      GetParam() == "kernel"   ? model.module->named_buffers()["support_weights"]
      : GetParam() == "binary" ? model.module->named_buffers()["training_layer0_weight"]
                               : model.module->parameters()[0];
  const at::Tensor pending = (at::ones_like(weight).requires_grad_() * weight).sum();
  model->fit(x, ~y, briefly);
  EXPECT_ERROR(pending.backward(), "modified by an inplace operation");
}

TEST(Modes, UpdateWorksInInferenceModeOnDenseAndSparseRows) {
  const at::Tensor row = at::zeros({1, 100}).index_put_({0, 7}, 3);
  const at::Tensor sparse = row.to_sparse_csr();
  Perceptron outside(PerceptronOptions(100).variant(Variant::kAveraged).required_margin(1000));
  const c10::InferenceMode inference;
  Perceptron inside(outside->options);
  for (Perceptron layer : {outside, inside}) {
    for (const at::Tensor& rows : {row, sparse, row.to_sparse_csr()})
      EXPECT_EQ(layer->update(rows, at::ones({1})), 1);
    EXPECT_EQ(layer->weight.sum().item<float>(), 6);  // the mean of 3, 6 and 9
  }
}

TEST(Modes, WeightsThatRequireAGradientGetOneAndStillTrain) {
  for (const at::Tensor& rows : {gate_inputs(), gate_inputs().to_sparse_csr()}) {
    Perceptron layer(PerceptronOptions(2).variant(Variant::kAveraged));
    layer->weight.requires_grad_();
    layer->decision_function(rows).sum().backward();
    EXPECT_THAT(values(layer->weight.grad()), are({2, 2}));
    EXPECT_TRUE(layer->fit(rows, torch::tensor({0, 0, 0, 1})).converged());
    layer->reset_parameters();
  }
}

TEST(Standardize, InPlaceTellsAutogradAndForwardReadsNoValue) {
  Standardize scaler(2);
  const at::Tensor x = gate_inputs();
  scaler->fit(x);
  const at::Tensor pending = (at::ones_like(x).requires_grad_() * x).sum();
  scaler->transform_(x);
  EXPECT_ERROR(pending.backward(), "modified by an inplace operation");
  EXPECT_ERROR(scaler->transform_(x.clone().requires_grad_()), "no gradient");
  scaler->to(at::kMeta);
  EXPECT_TRUE(Sign()(scaler(x.to(at::kMeta))).is_meta());
}

}  // namespace
}  // namespace perceptron
