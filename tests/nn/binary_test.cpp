#include <hwy/targets.h>
#include <perceptron/nn.h>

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
  if (convolves && seed % 4 == 1) shape.pools({1, 2});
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

TEST(BinaryNetwork, FitsSparseRowsWithSeveralBitsAndEmptyBatches) {
  torch::manual_seed(0);
  const at::Tensor y = torch::arange(40) % 2;
  at::Tensor x = (torch::rand({40, 300}) < 0.01) * torch::rand({40, 300});
  x.select(1, 7).copy_(y);
  x[0].zero_();
  BinaryNetwork network(
      BinaryNetworkOptions(MultilayerPerceptronOptions(300).hidden({32}).batch_size(1).init_seed(0))
          .input_bits(3));
  network->fit(x.to_sparse_csr(), y, FitOptions().max_epochs(30));
  EXPECT_GT(network->predict(x).eq(y).mean(at::kDouble).item<double>(), 0.9);
}

TEST(BinaryNetwork, LearnsByManySingleStepsAndFromSparseRows) {
  torch::manual_seed(0);
  const at::Tensor y = torch::arange(300) % 2;
  at::Tensor x = (torch::rand({300, 400}) < 0.01) * torch::rand({300, 400});
  x.scatter_(1, (torch::randint(5, {300}) + 5 * y).unsqueeze(1),
             1);  // Ten features tell the class.
  for (const at::Tensor& rows : {x, x.to_sparse_csr()}) {
    BinaryNetwork network(MultilayerPerceptronOptions(400).hidden({64}).init_seed(0));
    for (int t = 0; t < 100; ++t) network->step(rows, y, 1 - t / 100.0);
    EXPECT_GT(network->predict(rows).eq(y).mean(at::kDouble).item<double>(), 0.95);
  }
}

}  // namespace
}  // namespace perceptron
