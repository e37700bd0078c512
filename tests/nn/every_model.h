#pragma once

#include <perceptron/nn.h>

#include "tensors.h"

namespace perceptron {

struct Model {
  std::shared_ptr<torch::nn::Module> module;

  Classifier* operator->() const { return dynamic_cast<Classifier*>(module.get()); }

  std::vector<double> state() const {
    std::vector<at::Tensor> all;
    for (const auto& list : {module->parameters(), module->buffers()}) {
      for (const at::Tensor& tensor : list) all.push_back(tensor.flatten().to(at::kDouble));
    }
    return values(at::cat(all));
  }
};

class EveryModel : public testing::TestWithParam<std::string> {
 protected:
  static Model make(int64_t features = 4) {
    const auto sgd = BaselineOptions(features).solver(Solver::kSGD);
    const std::map<std::string, std::shared_ptr<torch::nn::Module>> all{
        {"plain", Perceptron(features).ptr()},
        {"averaged", Perceptron(PerceptronOptions(features).variant(Variant::kAveraged)).ptr()},
        {"pocket", Perceptron(PerceptronOptions(features).variant(Variant::kPocket)).ptr()},
        {"logistic", LogisticRegression(features).ptr()},
        {"logistic_sgd", LogisticRegression(sgd).ptr()},
        {"svm", LinearSVM(features).ptr()},
        {"svm_sgd", LinearSVM(sgd).ptr()},
        {"kernel", KernelPerceptron(features).ptr()},
        {"backprop",
         BackpropNetwork(BackpropNetworkOptions(features).hidden({16, 8}).init_seed(0)).ptr()},
        {"aligned", MultilayerPerceptron(MultilayerPerceptronOptions(features)
                                             .hidden({16, 8})
                                             .rule(rules::feedback_alignment)
                                             .init_seed(0))
                        .ptr()},
        {"convolution", MultilayerPerceptron(MultilayerPerceptronOptions(features)
                                                 .convolutions({3})
                                                 .image({2, features / 2})
                                                 .hidden({8})
                                                 .init_seed(0))
                            .ptr()},
        {"binary", BinaryNetwork(MultilayerPerceptronOptions(features)
                                     .hidden({16, 8})
                                     .rule(rules::feedback_alignment)
                                     .init_seed(0))
                       .ptr()},
        {"multilayer",
         MultilayerPerceptron(MultilayerPerceptronOptions(features).hidden({16, 8}).init_seed(0))
             .ptr()}};
    return {all.at(GetParam())};
  }

  static bool is_sign_network() {
    return GetParam() == "binary" || make().module->as<MultilayerPerceptronImpl>() != nullptr;
  }

  void SetUp() override {
    torch::manual_seed(0);
    x = torch::randn({60, 4});
    y = x.select(1, 0) + torch::randn({60}) > 0;
    model = make();
    model->fit(x, y, briefly);
  }

  const FitOptions briefly = FitOptions().max_epochs(3);
  at::Tensor x, y;
  Model model;
};

}  // namespace perceptron
