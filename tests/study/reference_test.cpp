// Values from outside: the post's own output, the conic solver Clarabel, and scikit-learn.

#include <perceptron/perceptron.h>

#include "tensors.h"

namespace perceptron {
namespace {

class Post : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_PUBLIC_DATA();
    data = read_dataset(public_file("blog/perceptron_toydata.txt"));
    order = numpy_permutation(100, 123);
    const Dataset train = data.select(order.slice(0, 0, 70));
    encoder = Encoder::fit(train);
    x = encoder.transform(train);
    y = train.y;
  }

  Dataset data;
  Encoder encoder;
  at::Tensor order, x, y;
};

TEST_F(Post, HasThePrintedOrderMeanDeviationAndAccuracy) {
  EXPECT_THAT(values(order.slice(0, 0, 10)), are({8, 70, 82, 28, 63, 0, 5, 50, 81, 4}));
  EXPECT_THAT(values(encoder.mean), are({0.07, 0.20385714}, 5e-9));
  EXPECT_THAT(values(encoder.scale), are({2.24407919, 2.27913724}, 5e-9));
  Perceptron printed = in_double(Perceptron(2));
  printed->weight.copy_(torch::tensor({0.15917334, 0.8430907}));
  printed->bias.fill_(-0.34693667);
  const Dataset test = data.select(order.slice(0, 70));
  EXPECT_DOUBLE_EQ(accuracy(printed->predict(x), y), 67.0 / 70);
  EXPECT_DOUBLE_EQ(accuracy(printed->predict(encoder.transform(test)), test.y), 28.0 / 30);
}

TEST_F(Post, ItsRecipeSeparatesFromAboutOneStartInAHundred) {
  int separated = 0;
  for (int seed = 0; seed < 4000; ++seed) {
    auto model = in_double(
        Perceptron(PerceptronOptions(2).lr(0.001).init(Init::kTruncatedNormal).init_seed(seed)));
    model->fit(x, y, FitOptions().max_epochs(5).shuffle(false));
    if (model->margin(x, y) > 0) ++separated;
  }
  EXPECT_NEAR(separated / 4000.0, 0.008, 0.0075);  // The reference is itself 8 of 1,000.
}

TEST_F(Post, HasClarabelsOptima) {
  const auto line = [](const Solution& solution) {
    return values(at::cat({solution.weight[0], solution.bias}));
  };
  const auto tight = SolverOptions().tolerance(1e-11);
  const MaxMargin best = max_margin(x, y, tight);
  EXPECT_THAT(line(best.solution), are({8.50103, 3.33580, -3.26642}, 1e-4));
  EXPECT_NEAR(best.margin, 0.1095039, 1e-7);
  EXPECT_THAT(values(best.support_rows), are({15, 25, 45}));
  // A short range of biases is optimal for the SVM here, so its objective is what must agree.
  LinearSVM clarabel = in_double(LinearSVM(2));
  clarabel->weight.copy_(torch::tensor({2.009733, 1.355777}));
  clarabel->bias.fill_(-0.6692);
  const Solution svm = solve_svm(x, y, 1, tight);
  EXPECT_THAT(line(svm), are({2.009733, 1.355777, -0.6692}, 1e-3));
  EXPECT_NEAR(svm.objective, clarabel->objective(x, y), 1e-5);
  EXPECT_THAT(line(solve_logistic(x, y, 1, tight)), are({2.073798, 1.980420, -0.551437}, 1e-4));
}

TEST_F(Post, AHundredRowsCannotTellTheModelsApart) {
  const Comparison comparison =
      compare(data, {.models = {"perceptron", "max-margin", "svm", "logistic"}, .repeats = 1000});
  const std::vector errors{0.014, 0.009, 0.029, 0.028};
  for (size_t m = 0; m < errors.size(); ++m) {
    EXPECT_NEAR(1 - comparison.models[m].test_accuracy.mean(), errors[m], 0.004) << m;
  }
  const Interval interval = comparison.models[1].difference.value_or(Difference()).interval;
  EXPECT_NEAR((interval.high - interval.low) / 2, 0.025, 0.005);
  EXPECT_THAT(verdict(comparison),
              testing::HasSubstr("with 100 rows it is not significantly different"));
}

struct Optimum {
  const char* file;
  double margin;  // 0 where the rows are not separable
  double svm;
  double logistic;
};

TEST(Optima, AreClarabelsOnSixFiles) {
  NEEDS_PUBLIC_DATA();
  for (const auto& [file, margin, svm, logistic] :
       {Optimum{"tables/sonar.csv", 0.01962189, 44.70541, 54.26116},
        Optimum{"tables/banknote_authentication.csv", 0, 57.45114, 97.91130},
        Optimum{"tables/spambase.data", 0, 881.4911, 970.1553},
        Optimum{"libsvm/heart_scale", 0, 92.47337, 94.65522},
        Optimum{"libsvm/a1a", 0, 540.5751, 515.5302},
        Optimum{"libsvm/agaricus.txt.train", 0.2749597, 6.613508, 98.47967}}) {
    SCOPED_TRACE(file);
    const Dataset data = read_dataset(public_file(file));
    const bool table = data.schema.format == Format::kTable;
    const TrainOptions options{.scaling = table ? Scaling::kStandard : Scaling::kNone};
    const auto objective = [&](const char* model) {
      return train(data, model, options).result.objective.value_or(0);
    };
    EXPECT_NEAR(objective("svm") / svm, 1, 1e-4);
    EXPECT_NEAR(objective("logistic") / logistic, 1, 1e-4);
    EXPECT_NEAR(objective("logistic-sgd") / logistic, 1, 0.01);
    if (table) {
      EXPECT_NEAR(objective("svm-sgd") / svm, 1, 0.02);
    }
    const MaxMargin best = max_margin(Encoder::fit(data, options.scaling).transform(data), data.y);
    EXPECT_EQ(best.separable, margin > 0 ? Separable::kYes : Separable::kNo);
    EXPECT_NEAR(best.margin, margin, 1e-4 * margin);
  }
}

TEST(Sonar, ConvergesWithMoreEpochsAndSaysSoWithTooFew) {
  NEEDS_PUBLIC_DATA();
  const Dataset data = read_dataset(public_file("tables/sonar.csv"));
  for (const char* model : {"perceptron", "averaged"}) {
    EXPECT_THAT(verdict(compare(data, data, {.models = {"svm", model}})),
                testing::HasSubstr("with more epochs it will converge"));
  }
  EXPECT_TRUE(train(data, "perceptron", {.epochs = 100'000}).result.history.converged());
}

TEST(Svm, IsWithinAPointOfScikitLearnsPipeline) {
  NEEDS_PUBLIC_DATA();
  const CompareOptions options{.models = {"svm"}, .repeats = 30};
  const auto on_splits = [&](const char* file, const char* label) {
    return compare(read_dataset(public_file(file), {.label = label}), options)
        .models[0]
        .test_accuracy.mean();
  };
  EXPECT_GE(on_splits("tables/penguins.csv", "species"), 0.976);
  EXPECT_GE(on_splits("tables/breast-cancer-wisconsin.csv", ""), 0.959);
  EXPECT_GE(on_splits("tables/bank.csv", ""), 0.882);
  EXPECT_GE(on_splits("text/yelp_labelled.txt", ""), 0.802);
  EXPECT_GE(on_splits("arff/diabetes.arff", ""), 0.766);
  EXPECT_GE(on_splits("arff/vote.arff", ""), 0.948);
}

TEST(OwnTestFiles, AreClassifiedAsWellAsByScikitLearn) {
  NEEDS_PUBLIC_DATA();
  const auto score = [](const char* model, const char* train_file, const char* test_file) {
    const Pipeline pipeline = train(read_dataset(public_file(train_file)), model).pipeline;
    const Dataset test = pipeline.read(public_file(test_file), Labelled::kYes);
    return accuracy(pipeline.predict(test), test.y);
  };
  EXPECT_GE(score("svm", "libsvm/a1a", "libsvm/a1a.t"), 0.828);
  EXPECT_GE(score("svm", "tables/optdigits.tra", "tables/optdigits.tes"), 0.932);
  EXPECT_GE(score("kernel", "tables/optdigits.tra", "tables/optdigits.tes"), 0.965);
  EXPECT_GE(score("multilayer", "tables/optdigits.tra", "tables/optdigits.tes"), 0.965);
}

}  // namespace
}  // namespace perceptron
