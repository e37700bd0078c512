// A table's plan: decided once in training, and followed in prediction.

#include <fmt/ranges.h>

#include "reading.h"

namespace perceptron {
namespace {

Names categories_of(const std::string& cells, const ReadOptions& options = {}) {
  std::string text = "c,y\n";
  for (int copy = 0; copy < 2; ++copy) {
    std::istringstream stream(cells);
    for (std::string cell; std::getline(stream, cell, '|');)
      text += fmt::format("{},{}\n", cell, copy);
  }
  return read_text(text, options).schema.columns[0].categories.value_or(Names{"not a category"});
}

std::string notes_on(const Pipeline& pipeline, const std::string& text) {
  return fmt::to_string(fmt::join(pipeline.read(ScratchFile(text).path()).notes, "\n"));
}

TEST(Plan, CategoriesLoseNothingAndMatchUnderCaseFolding) {
  EXPECT_EQ(categories_of("x||NA"), (Names{"", "na", "x"}));
  EXPECT_EQ(categories_of("Straße|STRASSE|ｏｓｌｏ|Oslo.|Cafe\u0301|café"),
            (Names{"café", "oslo", "strasse"}));
  EXPECT_EQ(categories_of("0|1|+1|1.0|True|3+"), (Names{"0", "1", "3+"}));
  EXPECT_EQ(categories_of("1.1|1.10|007|7|beta"), (Names{"007", "1.1", "1.10", "7", "beta"}));
  EXPECT_EQ(categories_of("a|A|1|1.0", {.categorical = {"c"}}), (Names{"1", "1.0", "A", "a"}));
}

TEST(Plan, LabelsFollowTheSameRules) {
  EXPECT_EQ(read_text("x,y\n1,Yes\n2,no\n8,yes\n").schema.classes, (Names{"no", "Yes"}));
  EXPECT_EQ(read_text("x,y\n1,NA\n2,EU\n8,\n", {.categorical = {"y"}}).schema.classes,
            (Names{"EU", "NA"}));
  const Dataset dotted = read_dataset(ScratchFile("x,y\n1,hi.\n2,lo.\n").path(),
                                      read_text("x,y\n1,lo\n2,hi\n").schema, Labelled::kYes);
  EXPECT_THAT(values(dotted.y), are({0, 1}));
  EXPECT_THAT(dotted.notes.back(), testing::HasSubstr("'hi.' for 'hi'"));
  const ScratchFile labels("kind\ncat\ndog\n");
  const Dataset apart = read_text("0.5,0\n0.7,1\n", {.labels_file = labels.path()});
  EXPECT_EQ(apart.schema.classes, (Names{"cat", "dog"}));
  EXPECT_THAT(values(apart.x), are({0.5, 0, 0.7, 1}));
}

TEST(Plan, CaseIsTreatedAlikeInEveryScript) {
  const Dataset data = read_text("Ära,b,y\n1.5,0,ж\n2,7,Ж\n");
  EXPECT_EQ(data.schema.classes, (Names{"Ж", "ж"}));
  const Dataset later =
      read_dataset(ScratchFile("B,ära\n3,4\n").path(), data.schema, Labelled::kNo);
  EXPECT_THAT(values(later.x), are({4, 3}));
}

TEST(Plan, LooksAtEveryCell) {
  const Dataset late = read_text(rows_of("a,y", "{0}1,{1}", 1500) + "\"16,001\",1\n");
  EXPECT_EQ(late.x[-1].item<double>(), 16'001);
  EXPECT_EQ(read_text(rows_of("a,y", "{1},{1}", 1500) + "2+,1\n2+,0\n").schema.columns[0].kind,
            Kind::kCategory);
  EXPECT_EQ(read_text("c,y\nred,a\nblue,b\nred,a\nc,y\nblue,b\n").size(), 4);
  EXPECT_EQ(read_text("400,450,kind\n0.1,0.2,a\n0.3,0.4,b\n", {.label = "kind"}).size(), 2);
}

TEST(Plan, LeavesOutDatesButKeepsARampThatHasAName) {
  const std::string text = rows_of("age,day,when,y", "{0},2024-03-0{1},{1} Jan 2020 10:30,{1}");
  EXPECT_EQ(titles(read_text(text)), Names{"age"});
  EXPECT_ERROR(read_tensors(ScratchFile(text).path()),
               "would be left out: day (date), when (date)");
  EXPECT_EQ(read_tensors(ScratchFile(text).path(), {.ignore = {"day", "when"}}).first.size(1), 1);
}

TEST(Plan, ReadsAnotherEncoding) {
  EXPECT_EQ(read_text("x,y\n1,K\xF6ln\n2,Bonn\n", {.encoding = "latin1"}).schema.classes,
            (Names{"Bonn", "Köln"}));
  EXPECT_ERROR(read_text("x,y\n1,a\n2,b\n", {.encoding = "klingon"}), "'klingon'");
}

TEST(Plan, PredictionKeepsTheDecimalMarkTheUnitAndEveryRow) {
  const Schema schema = read_text("a;b;y\n950,5;3 kg;n\n1300,25;4 kg;p\n").schema;
  const auto later = [&](const char* text) {
    return read_dataset(ScratchFile(text).path(), schema, Labelled::kNo).x.nan_to_num(-1);
  };
  EXPECT_THAT(values(later("a;b\n1.350;5\n;\n2.100;6 kg\n")), are({1350, 5, -1, -1, 2100, 6}));
  EXPECT_THAT(values(later("7;\n8;9\n")), are({7, -1, 8, 9}));
  EXPECT_THAT(values(later("a,b\n1.350,5\n2.5,6\n")), are({1.35, 5, 2.5, 6}));
  EXPECT_ERROR(later("a,b\n1.350,5\n"), "could be 1.35 or 1350");
  EXPECT_ERROR(later("a;b\n1;5 lb\n"), "'5 lb' is not in 'kg'");
}

TEST(Plan, PredictionNotesColumnsThatLookSwapped) {
  const Pipeline pipeline =
      train(read_text("g,cm,c,y\n100,1,red,a\n900,3,blue,b\n"), "svm").pipeline;
  EXPECT_THAT(
      notes_on(pipeline, "2,500,red\n"),
      testing::HasSubstr("Far outside the training range: cm (500 to 500, against 1 to 3)"));
  EXPECT_THAT(notes_on(pipeline, "500,2,rot\n"),
              testing::HasSubstr("Most cells were not seen in training: c ('rot')"));
  EXPECT_THAT(notes_on(pipeline, "950,4,red\n"), testing::Not(testing::HasSubstr("training")));
}

// Of 3 rows, "good" is in all, "very" and the pair in two, and "not" in one.
TEST(Text, IsTfIdfOfWordsAndRepeatedPairsFromTheTrainingRows) {
  const Dataset data = read_text(
      "t,y\n\"Very good, good!\",1\nvery GOOD,1\nnot good,0\nunseen not,0\n", {.text = {"t"}});
  const Encoder encoder = Encoder::fit(data.select(torch::arange(3)));
  ASSERT_EQ(encoder.features(), 4);
  EXPECT_EQ(encoder.feature_name(3), "t: very good");
  const at::Tensor x = encoder.transform(data);
  EXPECT_EQ(x.layout(), at::kSparseCsr);
  const double idf = 1 + std::log(4.0 / 3);
  const double length = std::sqrt(4 + 2 * idf * idf);
  EXPECT_THAT(values(x.to_dense()[0]), are({2 / length, 0, idf / length, idf / length}, 1e-12));
  EXPECT_THAT(values(x.to_dense()[3]), are({0, 1, 0, 0}));
}

TEST(Text, IsFoundByItselfInChineseTooAndSurvivesAFile) {
  const Dataset data = read_text(
      "n,t,y\n1,我很喜欢这部电影,好\n5,这部电影真的很无聊,差\n2,我们都喜欢这个故事,好\n,"
      "这个故事非常无聊,差\n");
  const Pipeline trained = train(data, "svm").pipeline;
  const ScratchFile file;
  save_pipeline(trained, file.path());
  const Pipeline loaded = load_pipeline(file.path());
  EXPECT_TRUE(loaded.scores(data).equal(trained.scores(data)));
  const at::Tensor scores = loaded.scores(loaded.read(ScratchFile("n,t\n3,无聊\n3,喜欢\n").path()));
  EXPECT_GT(scores[0].item<double>(),
            scores[1].item<double>());  // 差 sorts last, so it is positive.
}

TEST(TrainFurther, EqualsASecondFitAndKeepsThePlan) {
  const Dataset data = make_xor(60, 0);
  const Pipeline first = train(data, "averaged:epochs=3").pipeline;
  const at::Tensor before = first.scores(data);
  EXPECT_TRUE(train_further(first, data, {.epochs = 4})
                  .pipeline.scores(data)
                  .equal(train(data, "averaged:epochs=7").pipeline.scores(data)));
  EXPECT_TRUE(first.scores(data).equal(before));
  EXPECT_TRUE(
      train_further(first, make_moons(20, 0)).pipeline.encoder.mean.equal(first.encoder.mean));
  EXPECT_ERROR(train_further(train(data, "svm").pipeline, data), "solved exactly");
  EXPECT_ERROR(train_further(train(data, "kernel").pipeline, data, {.gamma = 2}),
               "keeps its `gamma`");
}

/// Rows of an amount in cents or none, a town, a sentence and a class, in any of the accepted
/// spellings.
struct Spelled {
  int pick(int count) const {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, count));
  }

  std::string line(const std::array<int, 4>& row, bool plain) const {
    std::string amount = row[0] < 0 ? Names{"", "NA", "?"}[plain ? 0 : pick(3)]
                                    : fmt::format("{}.{:02}", row[0] / 100, row[0] % 100);
    std::string town = Names{"oslo", "köln", ""}[row[1]];
    if (!plain && row[0] >= 0) {
      amount[amount.size() - 3] = decimal;
      if (amount.size() > 6)
        amount.insert(amount.size() - 6,
                      group.empty() ? std::string(1, decimal == '.' ? ',' : '.') : group);
      amount = fmt::format(fmt::runtime(pattern), amount);
      if (pick(2) == 0) town = Names{"OSLO", "Ko\u0308ln ", " "}[row[1]];
    }
    return fmt::format("\"{1}\"{0}{2}{0}the {3} word is {4} here{0}{5}{6}", plain ? ',' : separator,
                       amount, town, row[2], row[0], row[3], plain ? "\n" : newline);
  }

  std::string file(const std::vector<std::array<int, 4>>& rows, bool plain) const {
    std::string text = fmt::format("cost{0}town{0}note{0}y{1}", plain ? ',' : separator, newline);
    for (const auto& row : rows) text += line(row, plain);
    return text;
  }

  char separator = *rc::gen::element(',', ';', '\t', '|');
  char decimal = *rc::gen::element('.', ',');
  std::string group = *rc::gen::element<std::string>("", " ", "'", "\u202F");
  std::string pattern = *rc::gen::element<std::string>("{}", "${}", "{} €", "{}%", "+{}", "{} kg");
  std::string newline = *rc::gen::element<std::string>("\n", "\r\n");
};

RC_GTEST_PROP(Plan, AnySpellingGivesTheSameModelAndAnySubsetItsOwnPredictions, ()) {
  const Spelled spelled;
  std::vector<std::array<int, 4>> rows;
  for (int i = 0, count = 8 + spelled.pick(20); i < count; ++i) {
    rows.push_back({i > 2 && spelled.pick(6) == 0 ? -1 : spelled.pick(900'000),
                    i < 2 ? i : spelled.pick(3), i, i % 2});
  }
  const std::string text = spelled.file(rows, false);
  RC_LOG() << text;
  const Trained clean = train(read_text(spelled.file(rows, true)), "averaged:epochs=3");
  const Trained other = train(read_text(text), "averaged:epochs=3");
  RC_ASSERT(other.result.linear()->weight.equal(clean.result.linear()->weight));

  const at::Tensor all = other.pipeline.scores(other.pipeline.read(ScratchFile(text).path()));
  std::vector<int64_t> chosen(1 + spelled.pick(5));
  std::vector<std::array<int, 4>> some;
  some.reserve(some.size() + chosen.size());
  for (int64_t& i : chosen) some.push_back(rows[i = spelled.pick(static_cast<int>(rows.size()))]);
  const Dataset subset = other.pipeline.read(ScratchFile(spelled.file(some, false)).path());
  RC_ASSERT(other.pipeline.scores(subset).equal(all.index_select(0, at::tensor(chosen))));
}

}  // namespace
}  // namespace perceptron
