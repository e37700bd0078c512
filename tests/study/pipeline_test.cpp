#include <perceptron/perceptron.h>

#include "tensors.h"

namespace perceptron {
namespace {

const std::filesystem::path& fixtures() {
  static const std::filesystem::path kFolder = PERCEPTRON_ROOT "/tests/fixtures";
  return kFolder;
}

TEST(ModelFile, BringsBackEveryModelsScoresExactly) {
  const Dataset data = read_dataset(fixtures() / "fruit.csv");
  for (const ModelSpec& spec : catalogue()) {
    const Pipeline pipeline =
        train(data, spec, {.kernel = Kernel::kPolynomial, .degree = 2, .hidden = {8, 4}}).pipeline;
    const ScratchFile file;
    save_pipeline(pipeline, file.path());
    EXPECT_TRUE(load_pipeline(file.path()).scores(data).equal(pipeline.scores(data))) << spec.name;
  }
}

// These files were saved in format version 1, and must open for good. Never make them again.
TEST(ModelFile, OfVersionOneStillOpens) {
  for (const char* name : {"svm", "averaged", "kernel", "multilayer"}) {
    const Pipeline pipeline =
        load_pipeline(fixtures() / "v1" / (std::string(name) + ".safetensors"));
    const Dataset data = pipeline.read(fixtures() / "fruit.csv", Labelled::kYes);
    EXPECT_EQ(pipeline.classes(), (std::vector<std::string>{"apple", "lemon", "melon"}));
    EXPECT_EQ(accuracy(pipeline.predict(data), data.y), 1) << name;
  }
  const Pipeline sparse = load_pipeline(fixtures() / "v1/libsvm.safetensors");  // AND, from index 0
  EXPECT_THAT(values(sparse.scores(sparse.read(ScratchFile("0 0:1\n0 1:1\n").path()))),
              are({-1, -2}));
}

// The same goes for these. The kernel model erred on e₁ (+) and then on e₁₀₀ (−), so its mean
// weights are 1 and −½, and at γ = ½ the kernel between the two is 1 / e.
TEST(ModelFile, OfVersionTwoStillOpens) {
  const Pipeline kernel = load_pipeline(fixtures() / "v2/sparse-kernel.safetensors");
  EXPECT_THAT(values(kernel.scores(kernel.read(ScratchFile("1 1:1\n0 100:1\n").path()))),
              are({1 - std::exp(-1) / 2, std::exp(-1) - 0.5}, 1e-12));
  EXPECT_EQ(
      load_pipeline(fixtures() / "v2/svm.safetensors").spec.settings().get<double>("tolerance"),
      0.001);
}

// The program that saved each file wrote the scores beside it, by `predict --scores`, for the rows
// beside it or else for fruit.csv.
TEST(ModelFile, OfEachVersionGivesTheScoresThatItsOwnProgramGave) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(fixtures())) {
    std::filesystem::path path = entry.path();
    if (path.extension() != ".scores") continue;
    const at::Tensor expected = read_dataset(path, {.label = "1", .header = false}).x;
    const Pipeline pipeline = load_pipeline(path.replace_extension(".safetensors"));
    if (path.filename().string().starts_with("bars-")) path.replace_filename("bars");
    if (!std::filesystem::exists(path.replace_extension(".csv"))) path = fixtures() / "fruit.csv";
    EXPECT_THAT(values(pipeline.scores(pipeline.read(path))), are(values(expected), 1e-5)) << path;
    ++files;
    if (!pipeline.spec.takes("hidden")) continue;

    // A network trains further from where it was, so a tiny step keeps its answers.
    const Dataset rows = pipeline.read(path, Labelled::kYes);
    const Pipeline further = train_further(pipeline, rows, {.lr = 1e-7}).pipeline;
    EXPECT_THAT(values(further.scores(rows)), are(values(expected), 1e-3)) << path;
    EXPECT_GT(train_further(pipeline, rows, {.epochs = 300}).result.train_accuracy, 0.8) << path;
  }
  EXPECT_GE(files, 12);
}

TEST(ModelFile, LeavesOutWhatOnlyACheckpointNeeds) {
  const Dataset data = read_dataset(fixtures() / "fruit.csv");
  for (const char* name : {"multilayer", "multilayer:binary=true"}) {
    const Pipeline pipeline = train(data, name, {.epochs = 3}).pipeline;
    const ScratchFile model;
    const ScratchFile checkpoint;
    save_pipeline(pipeline, model.path());
    save_weights(*pipeline.module(), checkpoint.path());
    EXPECT_LT(std::filesystem::file_size(model.path()),
              std::filesystem::file_size(checkpoint.path()) * 2 / 3);
    EXPECT_TRUE(train_further(load_pipeline(model.path()), data)
                    .pipeline.scores(data)
                    .equal(train_further(pipeline, data).pipeline.scores(data)));
  }
}

TEST(Pipeline, AShortRunFlipsSomeBitsOfASavedBinaryNetwork) {
  const Dataset data = make_moons(500, 0);
  const Pipeline pipeline = train(data, "multilayer:binary=true", {.epochs = 1}).pipeline;
  const auto bits = [](const Pipeline& of) { return of.module()->named_buffers()["bits0"]; };
  EXPECT_FALSE(bits(train_further(pipeline, data, {.epochs = 2}).pipeline).equal(bits(pipeline)));
}

TEST(Pipeline, TakesImagesAndRemembersTheirShape) {
  torch::manual_seed(0);
  const at::Tensor y = torch::arange(200) % 2;
  const at::Tensor x = torch::rand({200, 3, 4, 6}) + y.view({-1, 1, 1, 1}) * torch::eye(4, 6);
  const ScratchFile file;
  save_pipeline(train(Dataset::from_tensors(x, y), "multilayer:hidden=conv8x2+16:shift=1").pipeline,
                file.path());
  const Pipeline pipeline = load_pipeline(file.path());
  const Schema& schema = pipeline.encoder.schema;
  EXPECT_GT(accuracy(pipeline.predict(Dataset::from_tensors(x, {}, schema)), y), 0.95);
  EXPECT_ERROR(Dataset::from_tensors(x.permute({0, 2, 3, 1}), {}, schema), "images of 4x6x3");
}

TEST(ModelFile, WithAnyByteChangedOrCutIsRefused) {
  std::ifstream stream(fixtures() / "v1/svm.safetensors", std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(stream), {});
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1;
    ASSERT_THROW(load_pipeline(ScratchFile(changed).path()), Error) << i;
    ASSERT_THROW(load_pipeline(ScratchFile(bytes.substr(0, i)).path()), Error) << i;
  }
}

TEST(ModelFile, IsNotWrittenWithAHeaderThatNothingCouldOpen) {
  Pipeline pipeline = train(builtin_sample(), "svm").pipeline;
  pipeline.encoder.schema.classes[0].assign(15'000'000,
                                            '\x01');  // Escaped twice, each takes 7 bytes.
  const ScratchFile file("old");
  EXPECT_ERROR(save_pipeline(pipeline, file.path()), "a model file holds 100 MB");
  EXPECT_EQ(std::filesystem::file_size(file.path()), 3);
}

TEST(Weights, OfAKernelModelInsideAParentComeBack) {
  torch::nn::Module saved;
  torch::nn::Module loaded;
  const auto trained = saved.register_module("head", KernelPerceptron(2));
  const auto fresh = loaded.register_module("head", KernelPerceptron(2));
  trained->fit(gate_inputs(), torch::tensor({0, 1, 1, 0}));
  const ScratchFile file;
  save_weights(saved, file.path());
  load_weights(loaded, file.path());
  EXPECT_THAT(values(fresh->predict(gate_inputs())), are({0, 1, 1, 0}));
}

TEST(Pipeline, MatchesColumnsByNameOrElseByPlace) {
  const Pipeline pipeline = train(read_dataset(fixtures() / "fruit.csv"), "svm").pipeline;
  const auto scores = [&](const char* text) {
    return values(pipeline.scores(pipeline.read(ScratchFile(text).path())));
  };
  const std::vector<double> expected = scores("grams,color,sugar,fruit\n150,red,10.5,apple\n");
  EXPECT_EQ(scores("sugar;note;color;grams\n10,5;ripe;red;150\n"), expected);
  EXPECT_EQ(scores("150,red,10.5\n"), expected);
  EXPECT_EQ(scores("150,red,10.5,anything\n"), expected);
  EXPECT_EQ(scores("grams,color,sugar,fruit\n150,red,10.5,\n"), expected);
  EXPECT_EQ(scores("150,purple,10.5\n"), scores("150,blue,10.5\n"));
  EXPECT_ERROR(scores("grams,color\n150,red\n"), "column 'sugar' is missing");
  EXPECT_ERROR(scores("150,red\n"), "has 2 columns");
  EXPECT_ERROR(pipeline.read(ScratchFile("150,red,10.5,pear\n").path(), Labelled::kYes),
               "line 1: the label 'pear'");
}

TEST(Predictions, AsCsvKeepNamesFromBecomingFormulas) {
  const std::vector<std::string> classes{"=1+1", "a,\"b\"", "-1"};
  EXPECT_EQ(prediction_lines(torch::arange(3), classes, {}, false), "=1+1\na,\"b\"\n-1\n");
  EXPECT_EQ(prediction_lines(torch::arange(3), classes, torch::full({3, 1}, 0.1), true),
            "'=1+1,0.1\n\"a,\"\"b\"\"\",0.1\n-1,0.1\n");
}

}  // namespace
}  // namespace perceptron
