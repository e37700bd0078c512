#include "reading.h"

namespace perceptron {
namespace {

TEST(Figure, ComesInThreeFormatsAndKeepsAClassNameAsText) {
  Dataset data = builtin_sample();
  data.schema.classes[0] = "<b>&\"";
  const Figure figure = comparison_figure(compare(data, {.repeats = 1}));
  EXPECT_THAT(render(figure, ImageFormat::kPng), testing::StartsWith("\x89PNG"));
  EXPECT_THAT(render(figure, ImageFormat::kPdf), testing::StartsWith("%PDF"));
  EXPECT_THAT(render(figure, ImageFormat::kSvg), testing::HasSubstr("class &#60;b&#62;&#38;&#34;"));
}

TEST(Figure, ANonlinearBoundaryLiesWhereTheScoreIsZero) {
  const Dataset data = make_circles(200, 0);
  const auto model = in_double(KernelPerceptron(2));
  model.ptr()->fit(data.x, data.y);
  Panel panel = plane(data.x, "");
  add_boundary(panel, *model, {}, "");
  ASSERT_GT(panel.marks[0].points.size(), 100);
  for (const auto [x, y] : panel.marks[0].points) {
    ASSERT_NEAR(model->decision_function(torch::tensor({x, y}, torch::kDouble)).item<double>(), 0,
                0.01);
  }
}

// A missing glyph is drawn as a box of its code's digits, which is no outline of a font's.
TEST(Figure, DrawsChineseNamesFromAFontThatHasThem) {
  const auto outlines = [](const std::string& title) {
    const std::string svg = render({.title = title, .panels = {Panel()}}, ImageFormat::kSvg);
    size_t count = 0;
    for (size_t at = 0; (at = svg.find("<use ", at + 1)) != std::string::npos;) ++count;
    return count;
  };
  EXPECT_EQ(outlines("山鸢尾"), outlines("abc"));
}

TEST(Figure, TellsLongNamesApart) {
  const auto image = [](const std::string& ending) {
    const std::string name =
        "multilayer:hidden=256+256+256:rule=feedback-alignment:lr=0.0" + ending;
    return render({.panels = {{.y = {.ticks = {{0.5, name}}}}}}, ImageFormat::kPng);
  };
  EXPECT_NE(image("1"), image("2"));
}

TEST(Figure, PutsNoRowOfAPerfectModelOnTheWrongSide) {
  // The middle class cannot be cut from the rest, but the highest score is always right.
  const at::Tensor y = torch::arange(90).remainder(3);
  torch::manual_seed(0);
  const Dataset data = Dataset::from_tensors(
      y.unsqueeze(1) * torch::ones({90, 3}) + 0.02 * torch::randn({90, 3}), y);
  const Comparison comparison = compare(data, {.models = {"logistic:C=100"}, .repeats = 1});
  ASSERT_EQ(comparison.models[0].first->train_accuracy, 1);
  const Figure figure = comparison_figure(comparison);
  for (const auto [x, height] : figure.panels[0].marks[0].points)
    EXPECT_TRUE(x > -1e-9 || height == 0);
}

TEST(Figure, EachOfTheReportsCanBeHadAloneOrSaysWhatItNeeds) {
  const Comparison comparison = compare(
      FreshSamples{generator_of(Generated::kMoons)},
      {.models = {"perceptron", "multilayer:hidden=8:epochs=3"}, .repeats = 3, .sizes = {40, 20}});
  EXPECT_EQ(comparison.by_size[0].train_rows, 20);
  for (size_t i = 0; i < names_of(FigureName()).size(); ++i) {
    const auto name = static_cast<FigureName>(i);
    if (name == FigureName::kSweep) continue;
    // Each panel draws something, and the legend names a model.
    const Figure figure = comparison_figure(comparison, {name});
    for (const Panel& panel : figure.panels) {
      EXPECT_GE(std::ranges::count_if(panel.marks,
                                      [](const Marks& marks) { return marks.points.size() > 1; }),
                1)
          << name_of(name);
    }
    if (name == FigureName::kRepeats) continue;
    EXPECT_THAT(render(figure, ImageFormat::kSvg),
                testing::ContainsRegex("<desc>.*(perceptron|multilayer)"))
        << name_of(name);
  }
  EXPECT_EQ(comparison_figure(comparison, {FigureName::kBoundaries}).panels[2].marks[0].shape,
            Shape::kBoxes);
  EXPECT_ERROR(comparison_figure(compare_builtin({.repeats = 1}), {FigureName::kSizes}),
               "needs `sizes`");
}

}  // namespace
}  // namespace perceptron
