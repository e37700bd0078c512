#include "reading.h"

namespace perceptron {
namespace {

TEST(Table, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "a,b,c\n1.5,-2,no\n3,4.25,yes\n",
           "1.5,-2,no\n3,4.25,yes",
           "\uFEFFa,b,c\r\n1.5,-2,no\r\n\r\n3,4.25,yes\r\n,,\r\n",
           "a,b,c\r1.5,-2,no\r3,4.25,yes\r",
           "a;b;c\n1,5;-2;no\n3;4,25;yes\n",
           "sep=;\na;b;c\n1,5;-2;no\n3;4,25;yes\n",
           "a\tb\tc\n1,5\t-2\tno\n3\t4,25\tyes\n",
           "a,b,c\n\"1,5\",-2,no\n3,\"4,25\",yes\n",
           "  a    b  c \n1.5   -2  no\n  3 4.25\tyes \n",
           "\"a\",\"b, \"\"or\"\"\nso\",\"c\"\n\"1.5\", \"-2\" ,\"no\"\n +3 , 425e-2 , yes \n",
           "My birds\n\na,b,c,\n1.5,-2,no,\n3,4.25,yes,\n",
           "Birds,,\nSeen in May,2026,\na,b,c\n1.5,-2,no\n3,4.25,yes\n",
           "# saved, 2026, v1\na,b,c\n1.5,-2,no\n3,4.25,yes\n",
           "Size,,Outcome\na,b,c\n1.5,-2,no\n3,4.25,yes\n",
           "0,1,2\n1.5,-2,no\n3,4.25,yes\n",
           ",0,1,2\n0,1.5,-2,no\n1,3,4.25,yes\n",
           "# a b c\n1.5 -2 no\n3 4.25 yes\n",
           "\"a\" \"b\" \"c\"\n\"1\" 1.5 -2 \"no\"\n\"2\" 3 4.25 \"yes\"\n",
           "\"\",\"a\",\"b\",\"c\"\n\"1\",1.5,-2,\"no\"\n\"2\",3,4.25,\"yes\"\n",
           "a,b,c\n1.5,-2,no\n7,7,\n3,4.25,yes\n8,8,NA\n",
           "a,b,c\n1.5,-2,no\na,b,c\n3,4.25,yes\n",
           "'a','b','c'\n'1.5','-2','no'\n'3','4.25','yes'\n",
           "a,\"b, in mm;\",c\n1.5,-2,no\n3,4.25,yes\n",
           "a,a,c\n1.5,-2,no\n3,4.25,yes\n",
           "a,b,c\n$1.50,(2),no\n$3,4.25,yes\n",
           "a;b;c\n1,5 kg;\u22122 %;no\n3 kg;4,25 %;yes\n",
           ("% birds\n@RELATION r\n@attribute 'a b' real\n@attribute b NUMERIC\n@attribute c {no, "
            "yes}\n@data\n1.5,-2,no\n% c\n3,4.25,'yes'\n"),
       }) {
    SCOPED_TRACE(text);
    Dataset data;
    ASSERT_EQ(error_of([&] { data = read_text(text); }), "no error");
    EXPECT_THAT(values(data.x), are({1.5, -2, 3, 4.25}));
    EXPECT_THAT(values(data.y), are({0, 1}));
    EXPECT_EQ(data.schema.classes, (Names{"no", "yes"}));
  }
}

TEST(Table, KeepsAFirstRowWhoseOnlyNumberIsMissing) {
  for (const char* text :
       {"a,b,c\nx,NA,no\nx,1,yes\ny,2,no\n", "a b c\nx NA no\nx 1 yes\ny 2 no\n"}) {
    EXPECT_EQ(read_text(text).size(), 3) << text;
  }
}

TEST(Table, ShortLaterFilesAreReadLikeTheTrainingFile) {
  const auto later = [](const char* first, const char* text) {
    const Dataset train = read_text(first);
    return values(
        Encoder::fit(train, Scaling::kNone)
            .transform(read_dataset(ScratchFile(text).path(), train.schema, Labelled::kNo)));
  };
  EXPECT_THAT(later("a,y\n1,n\n3,p\n", "a\n1\n\"\"\n8\n"), are({1, 2, 8}));
  EXPECT_THAT(later("a,y\n1,n\n3,p\n", "a\n1\n\n8\n\n"), are({1, 2, 8}));
  EXPECT_THAT(later("a;y\n1;n\n3;p\n", "a\n5,357\n985,5\n"), are({5.357, 985.5}));
  EXPECT_THAT(later("a,b,y\n1,5,n\n3,7,p\n", "8,\n"), are({8, 6}));
  EXPECT_THAT(later("a,b,y\n1,5,n\n3,7,p\n", "\"a\",\"b\"\n\"5\",8,1\n"), are({8, 1}));
  EXPECT_THAT(later("a,b,y\n1,TRUE,n\n3,FALSE,p\n", "a,b\n2,True\n"), are({2, 0, 1}));
  EXPECT_THAT(later("0,1,2\n1.5,5,0\n3,7,1\n", "0,7\n"), are({0, 7}));
  EXPECT_EQ(error_of([&] { later("a,b,y\n1,x,n\n3,z,p\n", "B,A\nx,2\n"); }), "no error");
  EXPECT_ERROR(later("a,b,y\n1,x,n\n3,z,p\n", "c,b\n2,x\n"), "column 'a' is missing");
}

TEST(Table, SortsNumericClassesAsNumbersAndJoinsTheirSpellings) {
  const Dataset data = read_text("0.5,10\n0.1,+1\n0.7,1.0\n0.2,2\n0.3,1\n");
  EXPECT_EQ(data.schema.classes, (Names{"+1", "2", "10"}));
  EXPECT_THAT(values(data.y), are({2, 0, 0, 1, 0}));
  const Dataset one = read_text("0.5,10\n0.1,+1\n0.7,1.0\n0.2,2\n", {.positive = "1"});
  EXPECT_EQ(one.schema.classes, (Names{"not +1", "+1"}));
  EXPECT_THAT(values(one.y), are({0, 1, 1, 0}));
}

TEST(Table, LeavesOutColumnsThatOnlyNameOrNumberTheRows) {
  const std::string text =
      rows_of("n,name,PassengerId,time,size,class", "{0},bird {0},{0}07,17000000{0:02},0.{0},{1}");
  EXPECT_EQ(titles(read_text(text)), (Names{"time", "size"}));
  EXPECT_EQ(titles(read_text(text, {.ignore = {"4"}, .keep = {"n"}})), (Names{"n", "size"}));
  EXPECT_EQ(titles(read_text(rows_of("n,class", "{0},{1}"))), Names{"n"});  // It is all there is.
}

TEST(Table, SaysWhatIsWrongAndWhere) {
  const std::string good = rows_of("a,b,c", "0.{0},1.5,{1}", 2000);
  EXPECT_ERROR(read_text(good + "1,oops,0\n"),
               "line 2002: column 'b' holds numbers, but 'oops' is not one");
  EXPECT_ERROR(read_text("a,b\n1,0\nn.a.,1\n3,1\n"), "line 3: column 'a' holds numbers");
  EXPECT_ERROR(read_text("a,b\n€1200,0\n$3.50,1\n"),
               "line 3: column 'a' holds numbers, but '$3.50' is not in '€'");
  EXPECT_ERROR(read_text("a,b\n<5,0\n<5,0\n<5,0\n6.5,1\n7.5,1\n"),
               "line 2: column 'a' holds numbers, but '<5'");
  EXPECT_ERROR(read_text(good + "-99999,1.5,0\n"),
               "line 2002: '-99999' in column 'a' lies over a thousand");
  EXPECT_EQ(read_text(good + "-99999,1.5,0\n", {.keep = {"a"}}).size(), 2001);
  EXPECT_ERROR(read_text("1e300,0\n-1e300,1\n"), "in column 1 is too large");
  EXPECT_ERROR(read_text("a,b,c\ncm,kg,\n1,2,x\n3,4,y\n"),
               "line 2: this row and line 1 both read as headers");
  EXPECT_ERROR(read_text("a,b,c\ncm,kg,\n1,2,x\n3,?!,y\n4,5,y\n", {.skip_lines = {2}}),
               "line 4: column 'b'");
  EXPECT_ERROR(read_text("0,1,2\n.5,.5,0\n.7,.5,2\n.2,.1,2\n"), "`header=true`");
  EXPECT_ERROR(read_text("PAR1\x15\x04PAR1"), "Parquet");
  EXPECT_ERROR(read_text("1 |f a:1 b:2\n-1 |f a:3\n"), "Vowpal Wabbit");
  EXPECT_ERROR(read_text("__label__a one two\n__label__b three\n"), "fastText");
  EXPECT_ERROR(read_text("1 1:1\n0 2:1\n", {.header = true}), "`header` does not apply");
  EXPECT_ERROR(read_text(good, {.ignore = {"a"}, .text = {"a"}}), "both name 'a'");
  EXPECT_ERROR(read_text(good + "1,1e999,0\n"),
               "line 2002: column 'b' holds numbers, but '1e999' is infinite");
  EXPECT_ERROR(read_text("1,2,0\n-inf,3,1\n4,5,1\n"),
               "line 2: column 1 holds numbers, but '-inf' is infinite");
  EXPECT_ERROR(read_text(good + "1,2\n"), "line 2002: this row has 2 cells");
  EXPECT_ERROR(read_text(good + "1,2,0,4\n"), "line 2002: this row has 4 cells");
  EXPECT_ERROR(read_text(good + "1,2,\"0\n"), "line 2002: a quote opens");
  EXPECT_ERROR(read_text("1,x,2,0\n3,4,5,1\n5,6,7,0\n"),
               "line 1: this line reads partly as column names");
  EXPECT_ERROR(read_text("a,b\n1,caf\xE9\n"), "line 2: the text is not UTF-8");
  EXPECT_ERROR(read_text("a,b,y\n1,200,5,n\n2,300,7,n\n8,100,1,p\n"),
               "line 1: the header has 3 names");
  EXPECT_ERROR(read_text("a;y\n985;n\n5.357;p\n"),
               "line 3: '5.357' in column 'a' could be 5.357 or 5357");
  EXPECT_ERROR(read_text("a;b;y\n985;0.5;n\n1.500;2.5;p\n"), "could be 1.5 or 1500");
  EXPECT_THAT(values(read_text("a;y\n985;n\n5.357;p\n", {.decimal = ','}).x), are({985, 5357}));
  EXPECT_ERROR(read_text("a,y\n1,no\n2,yes\n3,Total\n"), "line 4: the one row labelled 'Total'");
  EXPECT_ERROR(read_text("oops,0\n1.5,1\n2.5,0\n"), "line 1: this line reads partly");
  EXPECT_ERROR(read_text("PK\3\4..."), "workbook");
  EXPECT_ERROR(read_text(" \n"), "empty");
  EXPECT_ERROR(read_text("a,b\n1,x\n2,x\n"), "only one class");
  EXPECT_ERROR(read_text(rows_of("class,price", "{1},{0}.5")), "`label`");
  EXPECT_ERROR(read_text(good, {.label = "d"}), "The columns are 'a', 'b', 'c'");
}

TEST(Encoder, LearnsFillsScalesAndCategoriesFromTheTrainingRowsOnly) {
  const Dataset data =
      read_text("size,color,class\n1,red,0\n3,blue,1\n?,red,0\n100,green,1\nNA,,1\n");
  const Encoder encoder = Encoder::fit(data.select(torch::arange(3)));
  EXPECT_EQ(encoder.features(), 4);
  EXPECT_EQ(encoder.feature_name(1), "size is missing");
  EXPECT_EQ(encoder.feature_name(3), "color=red");
  const double unit = std::sqrt(1.5);  // 1, 3 and their mean 2 have the deviation √(2/3).
  EXPECT_THAT(
      values(encoder.transform(data)),
      are({-unit, 0, 0, 1, unit, 0, 1, 0, 0, 1, 0, 1, 98 * unit, 0, 0, 0, 0, 1, 0, 0}, 1e-12));
  EXPECT_EQ(data.x[3][0].item<double>(), 100);  // The dataset was not moved in, so it is intact.
}

TEST(Encoder, AConstantColumnKeepsTheScaleOneDespiteRounding) {
  for (const std::string constant : {"0.3", "1.1", "2.7"}) {
    const std::string table =
        rows_of("a,k,y", "0.{0}," + constant + ",{1}", 57) + "0.5,NA,1\n0.6,NA,0\n";
    const std::string libsvm = rows_of("", "{1} 1:0.{0} 2:" + constant, 60);
    for (const std::string& text : {table, libsvm}) {
      EXPECT_EQ(Encoder::fit(read_text(text), Scaling::kStandard).scale[1].item<double>(), 1)
          << text;
    }
  }
}

TEST(Encoder, KeepsManyCategoriesSparse) {
  std::string text = "town,class\n";
  for (int i = 0; i < 1500; ++i) text += fmt::format("t{},{}\n", i % 500, i % 2);
  const Dataset data = read_text(text);
  const at::Tensor x = Encoder::fit(data).transform(data);
  EXPECT_EQ(x.layout(), at::kSparseCsr);
  EXPECT_TRUE(x.to_dense().sum(0).eq(3).all().item<bool>());
}

TEST(Libsvm, ReadsEachFormOfRow) {
  const Dataset data = read_text("# note\n+1 qid:3 3:2 1:-1.5 # why\n\n-1\r\n1.0\t2:+4 \n");
  EXPECT_EQ(data.x.layout(), at::kSparseCsr);
  EXPECT_THAT(values(data.x), are({-1.5, 0, 2, 0, 0, 0, 0, 4, 0}));
  EXPECT_THAT(values(data.y), are({1, 0, 1}));
  EXPECT_ERROR(read_text("1 1:1\n0 2:1 2:3\n"), "line 2: feature index 2 is repeated");
  EXPECT_ERROR(read_text("1 1:1\n0 4000000000:1\n"),
               "line 2: '4000000000:1' has a feature index over the limit");
  EXPECT_ERROR(read_text("1 1:1\n0 2:inf\n"), "infinite");
  EXPECT_ERROR(read_text("1,0 1:1\n0 2:1\n"), "Multilabel");
}

TEST(Libsvm, ALaterFileKeepsTheTrainingFilesIndicesAndWidth) {
  const Dataset zero_based = read_text("1 0:1 2:5\n0 1:1\n");
  const auto later = [](const Dataset& first, const char* text) {
    return read_dataset(ScratchFile(text).path(), first.schema, Labelled::kNo).x;
  };
  EXPECT_THAT(values(later(zero_based, "1 1:7 9:1\n2:3\n")), are({0, 7, 0, 0, 0, 3}));
  EXPECT_THAT(values(later(read_text("1 1:1\n0 2:1\n"), "row-7 0:5 2:3\n")), are({0, 3}));
}

TEST(Libsvm, CostsFollowTheFeaturesInUse) {
  const Pipeline trained = train(read_text("1 7:1 40000000:2\n0 900000:1\n"), "perceptron",
                                 {.scaling = Scaling::kNone, .shuffle = false})
                               .pipeline;
  const ScratchFile file;
  save_pipeline(trained, file.path());
  EXPECT_LT(std::filesystem::file_size(file.path()), 2000);
  const Pipeline loaded = load_pipeline(file.path());
  EXPECT_EQ(loaded.encoder.feature_name(2), "feature 40000000");
  EXPECT_THAT(
      values(loaded.scores(loaded.read(ScratchFile("1 8:9 40000000:1\n1 900000:1\n").path()))),
      are({2, -1}));
}

TEST(Libsvm, TakesManyClassesWithOneSeenOnce) {
  const std::string once = rows_of("", "{0} 1:{0}");
  EXPECT_EQ(read_text(once + once + "99 1:1\n").schema.classes.size(), 31);
}

TEST(Libsvm, GivesTheSameModelAsTheSameRowsInATable) {
  torch::manual_seed(0);
  const at::Tensor x = (torch::randint(-9, 10, {80, 6}) * (torch::rand({80, 6}) < 0.6)) / 4.0;
  std::string table;
  std::string libsvm;
  for (int i = 0; i < 80; ++i) {
    libsvm += std::to_string(i % 3);
    for (int j = 0; j < 6; ++j) {
      const auto value = x[i][j].item<double>();
      table += fmt::format("{},", value);
      if (value != 0) libsvm += fmt::format(" {}:{}", j + 1, value);
    }
    table += fmt::format("{}\n", i % 3);
    libsvm += '\n';
  }
  for (const char* model :
       {"perceptron", "averaged", "pocket", "logistic-sgd", "svm-sgd", "logistic", "svm"}) {
    const auto weights = [&](const std::string& text) {
      return values(
          train(read_text(text), model, {.scaling = Scaling::kNone}).result.linear()->weight);
    };
    EXPECT_THAT(weights(libsvm), are(weights(table), 1e-6)) << model;
  }
}

TEST(Idx, ReadsImagesAndChecksTheirSizes) {
  using namespace std::string_literals;
  const std::string images = "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2\1\2\3\xFF"s;
  const ScratchFile labels("\0\0\x08\1\0\0\0\2\7\3"s);
  const Dataset data = read_text(images, {.labels_file = labels.path()});
  EXPECT_THAT(values(data.x), are({1, 2, 3, 255}));
  EXPECT_THAT(values(data.y), are({1, 0}));
  EXPECT_ERROR(read_text(images), "`labels_file`");
  EXPECT_ERROR(read_text(images.substr(0, 19)), "promises 4 values, but 3 follow");
}

}  // namespace
}  // namespace perceptron
