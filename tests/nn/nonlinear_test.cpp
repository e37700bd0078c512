#include <perceptron/nn.h>
#include <torch/serialize.h>

#include "tensors.h"

namespace perceptron {
namespace {

TEST(KernelPerceptron, WithTheLinearKernelMakesThePerceptronsMistakesAtEveryBlockSize) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randint(-3, 4, {70, 5}).to(at::kFloat);
  const at::Tensor y = torch::randint(0, 3, {70});
  const auto options = FitOptions().max_epochs(4).seed(7);
  for (const bool averaged : {false, true}) {
    Perceptron layer(
        PerceptronOptions(5, 3).variant(averaged ? Variant::kAveraged : Variant::kPlain));
    const std::vector histories{layer->fit(x, y, options), layer->fit(x, y, options)};
    for (int64_t size = 1; size <= 71; size += averaged ? 35 : 1) {
      KernelPerceptron kernel(KernelPerceptronOptions(5, 3)
                                  .kernel(Kernel::kLinear)
                                  .averaged(averaged)
                                  .block_size(size));
      for (const History& history : histories)
        EXPECT_EQ(kernel->fit(x, y, options).mistakes, history.mistakes) << size;
      EXPECT_THAT(values(kernel->decision_function(x)),
                  are(values(layer->decision_function(x)), averaged ? 1e-3 : 0));
    }
  }
}

TEST(KernelPerceptron, AfterOneMistakeScoresByTheKernel) {
  const auto score = [](Kernel kernel, double offset) {
    auto model =
        in_double(KernelPerceptron(KernelPerceptronOptions(2).kernel(kernel).gamma(0.5).degree(2)));
    model->fit(torch::tensor({{1.0, 2.0}}, torch::kDouble) + offset, torch::tensor({1}));
    return model->decision_function(torch::tensor({3.0, 1.0}, torch::kDouble) + offset)
        .item<double>();
  };
  EXPECT_NEAR(score(Kernel::kRbf, 0), std::exp(-2.5), 1e-12);
  EXPECT_NEAR(score(Kernel::kRbf, 1.7e9), std::exp(-2.5), 1e-12);
  EXPECT_NEAR(score(Kernel::kPolynomial, 0), 3.5 * 3.5, 1e-12);
}

/// Rows with a few small integers in 3,000 columns, some of them shared, and one with none.
at::Tensor text_like_rows() {
  torch::manual_seed(0);
  const at::Tensor chances = 1 / torch::arange(1, 3001, torch::kDouble).flip(0);
  const at::Tensor x =
      torch::randint(1, 4, {600, 3000}, torch::kDouble) * (torch::rand({600, 3000}) < chances);
  x[5].zero_();
  return x;
}

TEST(KernelPerceptron, KeepsVerySparseRowsSparseAndLearnsTheSameFromThem) {
  const at::Tensor x = text_like_rows();
  const at::Tensor y = torch::randint(0, 3, {600});
  const auto epoch = FitOptions().max_epochs(1);
  for (const Kernel kind : {Kernel::kRbf, Kernel::kPolynomial, Kernel::kLinear}) {
    const auto options = KernelPerceptronOptions(3000, 3).kernel(kind).gamma(0.125);
    auto dense = in_double(KernelPerceptron(options));
    auto sparse = in_double(KernelPerceptron(options));
    const at::Tensor times =
        kind == Kernel::kRbf ? 1 + torch::rand({600}) : at::Tensor();  // no ties
    for (const at::Tensor& rows : {x.to_sparse_csr(), x}) {
      EXPECT_EQ(sparse->fit(rows, y, FitOptions(epoch).row_weights(times)).mistakes,
                dense->fit(x, y, FitOptions(epoch).row_weights(times)).mistakes);
    }
    EXPECT_EQ(sparse->support_rows.numel(), 0);
    EXPECT_TRUE(sparse->support().to_dense().equal(dense->support()));
    const auto copy = std::dynamic_pointer_cast<KernelPerceptronImpl>(sparse->clone());
    for (const at::Tensor& rows : {x.to_sparse_csr(), x}) {
      EXPECT_TRUE(copy->decision_function(rows).allclose(dense->decision_function(x)));
    }
  }
}

TEST(KernelPerceptron, TakesSparseRowsFarFromTheOriginAsDense) {
  const at::Tensor x = torch::zeros({2, 100}, torch::kDouble);
  x.select(1, 0).copy_(torch::tensor({1.7e9, 1.7e9 + 2}, torch::kDouble));
  auto model = in_double(KernelPerceptron(KernelPerceptronOptions(100).gamma(0.5)));
  model->fit(x.to_sparse_csr(), torch::tensor({1, 1}));
  EXPECT_NEAR(model->decision_function(x).prod().item<double>(), std::exp(-2), 1e-12);

  model->reset_parameters();
  model->fit((x / 1.7e9).to_sparse_csr(), torch::tensor({1, 1}));
  EXPECT_EQ(model->support().layout(), at::kSparseCsr);
  model->fit(x.to_sparse_csr(), torch::tensor({0, 0}), FitOptions().shuffle(false));
  EXPECT_EQ(model->support().layout(), at::kStrided);
  EXPECT_EQ(model->support().size(0), model->support_weights.size(0));
}

TEST(KernelPerceptron, LoadsAnArchiveWithOrWithoutSparseSupportRows) {
  const at::Tensor x = text_like_rows().to(at::kFloat);
  KernelPerceptron loaded(3000);
  for (const at::Tensor& rows : {x.to_sparse_csr(), x}) {
    KernelPerceptron saved(3000);
    saved->fit(rows, torch::arange(600) % 2, FitOptions().max_epochs(1));
    torch::serialize::OutputArchive archive;
    for (const auto& buffer : saved->named_buffers()) {
      if (buffer->numel() > 0 || buffer->dim() > 1) archive.write(buffer.key(), *buffer, true);
    }
    std::stringstream bytes;
    archive.save_to(bytes);
    torch::load(loaded, bytes);
    EXPECT_TRUE(loaded->decision_function(x).equal(saved->decision_function(x)));
  }
}

TEST(Perceptron, AStepOnVerySparseRowsEqualsOneOnDenseRows) {
  const at::Tensor x = text_like_rows().slice(0, 0, 512);
  const at::Tensor y = torch::randint(0, 3, {512});
  auto dense = in_double(Perceptron(3000, 3));
  auto sparse = in_double(Perceptron(3000, 3));
  for (int step = 0; step < 3; ++step)
    EXPECT_EQ(sparse->update(x.to_sparse_csr(), y), dense->update(x, y));
  EXPECT_TRUE(sparse->weight.equal(dense->weight));  // Every sum is exact.
}

TEST(KernelPerceptron, SolvesXorFromEverySeed) {
  const at::Tensor y = torch::tensor({0, 1, 1, 0});
  for (const at::Tensor& x : {gate_inputs(), 2 * gate_inputs() - 1}) {
    for (int seed = 0; seed < 100; ++seed) {
      KernelPerceptron kernel(2);
      kernel->fit(x, y, FitOptions().seed(seed));
      EXPECT_TRUE(kernel->predict(x).equal(y)) << seed;
    }
  }
}

}  // namespace
}  // namespace perceptron
