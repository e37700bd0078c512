#include <hwy/targets.h>
#include <perceptron/nn.h>
#include <torch/library.h>

#include <span>

#include "nn/network/step.h"
#include "tensors.h"

namespace perceptron {
namespace {

RC_GTEST_PROP(BinaryNetwork, PackedEqualsUnpackedOnEveryInstructionSet,
              (uint8_t seed, bool convolves, bool doubles)) {
  torch::manual_seed(seed);
  const auto size = [](int64_t most) {
    return *rc::gen::resize(100, rc::gen::inRange<int64_t>(1, most + 1));
  };
  const std::vector<int64_t> image{3 + size(4), 3 + size(4), size(seed % 8 == 0 ? 25 : 3)};
  const int64_t features = image[0] * image[1] * image[2];
  MultilayerPerceptronOptions shape(features, size(seed % 8 == 1 ? 40 : 3));
  shape.hidden(seed % 3 == 0 ? std::vector<int64_t>() : std::vector{size(70), size(70)});
  if (convolves)
    shape.image(image).convolutions(seed % 2 == 0 ? std::vector{size(40)}
                                                  : std::vector{size(40), size(40)});
  BinaryNetwork network(BinaryNetworkOptions(shape).input_bits(size(3)));
  const at::Tensor x = torch::randn({4 + size(12), features}, doubles ? at::kDouble : at::kFloat);
  network->to(x.scalar_type());
  network->fit(x, torch::randn({x.size(0), shape.out_features()}) > 0, FitOptions().max_epochs(2));

  x[1][size(features) - 1] = seed % 2 == 0 ? NAN : INFINITY;
  const at::Tensor expected = network->unpacked_scores(x).nan_to_num(1e9);
  RC_ASSERT(expected[1].eq(1e9).all().item<bool>());
  for (int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::GetChosenTarget().Update(targets);
    RC_ASSERT(network->decision_function(x).nan_to_num(1e9).equal(expected));
  }
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

// Input bits + − + against weights + + − differ twice, which is half a step from a threshold of 2
// and 1.5 from one of 0. A step is 2 · 0.25.
TEST(BinaryNetwork, CountsDifferencesAsItsFormatSays) {
  BinaryNetwork network(MultilayerPerceptronOptions(3, 2).hidden({}));
  network->input_thresholds.set_data(torch::zeros({1, 3}));
  network->bits[0].set_data(torch::full({1, 32}, 0b011, torch::kInt));
  network->thresholds[0][0] = 2;
  const at::Tensor x = torch::tensor({{1.0, -1.0, 1.0}});
  EXPECT_THAT(values(network->decision_function(x)), are({0.25, -0.75}));
  EXPECT_THAT(values(network->decision_function(x.to_sparse_csr())), are({0.25, -0.75}));
  network->bits[0].set_data(torch::zeros({2, 32}, torch::kInt));
  EXPECT_ERROR(network->predict(x), "do not fit its shape");
}

TEST(BinaryNetwork, LearnsXorAndACallbackSeesItsBitsOrUndoesThem) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({1000, 2});
  const at::Tensor y = x.prod(1) > 0;
  BinaryNetwork network(MultilayerPerceptronOptions(2).init_seed(0));
  EXPECT_ERROR(network->fit(x, y, FitOptions().callbacks({[](Epoch&) { throw Error("no"); }})),
               "no");
  EXPECT_EQ(network->bits[0].numel(), 0);
  const History history = network->fit(x, y, FitOptions().callbacks({record_error(x, y)}));
  const auto error = network->predict(x).ne(y).mean(at::kDouble).item<double>();
  EXPECT_LT(error, 0.03);
  EXPECT_EQ(history.curves.at("validation_error").back(), error);
  EXPECT_ERROR(network->predict(x / 0), "must be finite");
}

/// Gives an operator's shapes on the meta device, by running it on ones.
void shapes_by_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const auto convert = [&](size_t count, at::Device device) {
    for (c10::IValue& value : std::span(*stack).last(count)) {
      if (value.isTensor() && value.toTensor().defined())
        value = at::ones(value.toTensor().sizes(), value.toTensor().options().device(device));
    }
  };
  convert(op.schema().arguments().size(), at::kCPU);
  op.callBoxed(stack);
  convert(op.schema().returns().size(), at::kMeta);
}

// PyTorch has these for the meta device only in Python. None of them reads a value on the host.
TORCH_LIBRARY_IMPL(aten, Meta, m) {
  for (const char* name : {"native_batch_norm", "native_batch_norm_backward", "where.self", "dot",
                           "abs", "hardtanh_backward"})
    m.impl(name, torch::CppFunction::makeFromBoxedFunction<&shapes_by_cpu>());
}

// A meta tensor has no values, so reading one would throw.
TEST(Network, AStepReadsNoValue) {
  for (const auto rule : {rules::backward, rules::direct, rules::local, rules::sign_symmetry}) {
    MultilayerPerceptron network(MultilayerPerceptronOptions(6, 3).hidden({40, 8}).rule(rule));
    network->to(torch::kMeta);
    for (const double schedule : {1.0, 0.1}) {
      const detail::Minibatch batch{.rows = torch::empty({10, 6}, torch::kMeta),
                                    .targets = torch::empty({10, 3}, torch::kMeta),
                                    .schedule = schedule,
                                    .first = schedule == 1};
      const detail::Step step(*network, batch, 0);
      step.move_layers();
      EXPECT_TRUE(step.output().error.is_meta());
    }
  }
}

}  // namespace
}  // namespace perceptron
