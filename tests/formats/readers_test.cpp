// Built with the address and undefined-behaviour sanitizers.

#include <fmt/format.h>

#include <zlib.h>

#include <cmath>

#include "formats/amount.h"
#include "formats/idx.h"
#include "formats/libsvm.h"
#include "formats/plain_number.h"
#include "formats/safetensors.h"
#include "formats/table.h"
#include "formats/unicode.h"
#include "perceptron/error.h"
#include "perceptron/write_file.h"
#include "testing.h"

namespace perceptron::formats {
namespace {

using rc::gen::element;
using rc::gen::inRange;

int pick(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, inRange(low, high));
}

double any_number() {
  return pick(-99'999, 99'999) / std::pow(10.0, pick(-3, 9));
}

size_t any_chunk_size() {
  return *element<size_t>(1, 17, 100, kChunkBytes);
}

struct SavedTable {
  std::string text;
  std::vector<double> numbers;
  std::vector<std::string> labels;
};

SavedTable any_table() {
  const char separator = *element(',', ';', '\t', ' ');
  const std::string newline = *element<std::string>("\n", "\r\n");
  const int width = pick(1, 6);
  SavedTable table;
  for (int j = 0; j < width; ++j) table.text += fmt::format("x{}{}", j, separator);
  table.text += "label";
  for (int rows = pick(2, 30); rows > 0; --rows) {
    table.text += pick(0, 8) == 0 ? newline + newline : newline;
    for (int j = 0; j < width; ++j) {
      std::string cell = fmt::to_string(table.numbers.emplace_back(any_number()));
      if (separator == ';') std::ranges::replace(cell, '.', ',');
      table.text += (pick(0, 8) == 0 ? " \"" + cell + "\"" : cell) + separator;
    }
    const auto [label, spelled] = *element<std::pair<std::string, std::string>>(
        std::pair{"cat", "cat"}, std::pair{"é", "é"}, std::pair{"a \"b\"", R"("a ""b""")"},
        std::pair{"one\ntwo", "\"one\ntwo\""}, std::pair{"x,y;z", "\"x,y;z\""});
    table.labels.push_back(label);
    table.text += spelled;
  }
  if (pick(0, 2) == 0) table.text += newline;
  return table;
}

Table read_any_table(const File& file, Role role, bool every_row = false) {
  const Text text(file);
  const TableLayout layout = inspect_table(text);
  std::vector<ColumnPlan> plan(layout.width);
  for (int64_t j = 0; j < layout.width; ++j)
    plan[j] = {j + 1 < layout.width ? role : Role::kLabel, j,
               layout.dialect.separator == ';' ? ',' : '.'};
  return read_table(text, layout, {plan, every_row, any_chunk_size()});
}

struct SavedSparse {
  std::string text;
  std::vector<std::map<int, double>> rows;
};

SavedSparse any_sparse() {
  SavedSparse saved;
  for (int rows = pick(1, 30); rows > 0; --rows) {
    saved.text += pick(0, 6) == 0 ? "# a:b\n\n1 qid:7" : "-1";
    auto& row = saved.rows.emplace_back();
    for (int entries = pick(0, 8); entries > 0; --entries) {
      const auto [entry, added] = row.emplace(pick(1, 40), any_number());
      if (added) saved.text += fmt::format(" {}:{}", entry->first, entry->second);
    }
    saved.text += *element<std::string>("\n", " \r\n", " # 1:2\n");
  }
  return saved;
}

std::string idx_bytes(int rows, int width, const std::string& pixels) {
  return std::string{
             0, 0, 8, 2, 0, 0, 0, static_cast<char>(rows), 0, 0, 0, static_cast<char>(width)} +
         pixels;
}

std::string mutated(std::string bytes) {
  const std::string alphabet("\"\n\r,; \t:#.-+e9\0\xFF[]{}", 20);
  for (int edits = pick(1, 6); edits > 0 && !bytes.empty(); --edits) {
    const int at = pick(0, static_cast<int>(bytes.size()));
    bytes.replace(at, *element(0, 1, 1, 9, 9999), *element(0, 1, 1, 12), alphabet[pick(0, 20)]);
  }
  return bytes;
}

/// Runs `read` on mutations of `bytes`. It may succeed or throw Error, and nothing else.
template <class Read>
void expect_no_crash(const std::string& bytes, const Read& read) {
  for (int i = 0; i < 20; ++i) {
    try {
      read(File("mutant", mutated(bytes)));
    } catch (const Error& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("mutant"));
    }
  }
}

RC_GTEST_PROP(Table, RoundTripsInChunksOfAnySize, ()) {
  const SavedTable saved = any_table();
  RC_LOG() << saved.text;
  const Table table = read_any_table(File("table", saved.text), Role::kNumber);
  RC_ASSERT(std::vector(table.values.get(), table.values.get() + table.rows * table.slots) ==
            saved.numbers);
  for (int64_t i = 0; i < table.rows; ++i)
    RC_ASSERT(table.labels.words[table.labels.codes[i]].text == saved.labels[i]);
}

TEST(PlainNumber, TakesOneMinusSignAndOnlyFiniteValues) {
  const auto read = [](std::string_view text) -> std::optional<double> {
    double value = 0;
    const char* const end = text.data() + text.size();
    if (read_plain_number(text.data(), end, '.', value) != end) return {};
    return value;
  };
  EXPECT_EQ(read("-.5"), -0.5);
  EXPECT_EQ(read("-2e-3"), -0.002);
  for (const char* text : {"", "-", "--5", "-+5", "- 5", "-inf", "nan", "-1e999"}) {
    EXPECT_EQ(read(text), std::nullopt) << text;
  }
}

RC_GTEST_PROP(Table, SurvivesMutation, ()) {
  expect_no_crash(any_table().text, [](const File& file) {
    const Table table =
        read_any_table(file, *element(Role::kNumber, Role::kWords), *element(false, true));
    RC_ASSERT(std::ssize(table.labels.codes) == table.rows);
  });
}

RC_GTEST_PROP(Arff, SurvivesMutation, ()) {
  const std::string arff =
      "% c\n@relation r\n@attribute 'a b' real\n@attribute c {'x,y',z}\n@data\n1,'x,y'\n% "
      "c\n?,'it\\'s'\n";
  const Table table = read_any_table(File("arff", arff), Role::kNumber);
  RC_ASSERT(table.rows == 2 && table.labels.words[0].text == "x,y");
  expect_no_crash(arff, [](const File& file) { read_any_table(file, Role::kWords); });
}

TEST(Amount, TakesOnlyTrueGroupsAndOneUnit) {
  const auto value = [](std::string_view cell, char mark) {
    return read_amount(cell, mark).value_or(Amount{-7}).value;
  };
  EXPECT_EQ(value("-$1,234,567.5", '.'), -1234567.5);
  EXPECT_EQ(value("(1.234,5 €)", ','), -1234.5);
  EXPECT_EQ(value("12,34,567", '.'), 1234567);
  EXPECT_EQ(value("2.5e3 m/s", '.'), 2500);
  for (const char* cell :
       {"1,23", "0,123", "1234,567", "1.2.3", "3+", "$5 kg", "5-6", "A4", "$", "10:30"})
    EXPECT_EQ(value(cell, '.'), -7) << cell;
}

RC_GTEST_PROP(Text, ItsCellsEncodingsAndSkippedLinesSurviveMutation, ()) {
  WordBreaker breaker;
  expect_no_crash("(-$1,234.5e3 km/h)\n我喜欢 Straße\nthird", [&](const File& file) {
    const std::string_view cell = file.bytes().substr(0, pick(0, 20));
    proven_mark(cell);
    RC_ASSERT(fold_case(fold_case(file.bytes())) == fold_case(file.bytes()));
    breaker.words(file.bytes());
    const File changed =
        edited(file, *element<std::string>("", "latin1", "utf-16", "gbk"), {pick(0, 4)});
    const Text text(changed);
  });
}

RC_GTEST_PROP(Gzip, GivesEveryMemberOrAnError, ()) {
  const ScratchFile packed;
  for (const char* member : {"one\n", "two\n"}) {
    gzFile stream = gzopen(packed.path().c_str(), "ab");
    gzputs(stream, member);
    gzclose(stream);
  }
  RC_ASSERT(std::string(File(packed.path()).bytes()) == "one\ntwo\n");
  std::ifstream stream(packed.path(), std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(stream), {});
  RC_ASSERT(error_of([&] {
              File(ScratchFile(bytes + "three\n").path());
            }).contains("bytes that are not gzip"));
  const std::string mutant = mutated(bytes);
  try {
    const File file(ScratchFile(mutant).path());
    RC_ASSERT(file.bytes() == mutant || std::string_view("one\ntwo\n").starts_with(file.bytes()));
  } catch (const Error& error) {
    RC_ASSERT(std::string_view(error.what()).contains("gzip"));
  }
}

RC_GTEST_PROP(Libsvm, RoundTripsInChunksOfAnySize, ()) {
  const SavedSparse saved = any_sparse();
  const File file("sparse", saved.text);
  const SparseTable table = read_libsvm(Text(file), {}, true, any_chunk_size());
  RC_ASSERT(table.rows == std::ssize(saved.rows));
  for (int64_t i = 0; i < table.rows; ++i) {
    int32_t e = table.offsets[i];
    for (const auto& [index, value] : saved.rows[i]) {
      RC_ASSERT(table.columns[e] == index - 1 && table.values[e] == value);
      ++e;
    }
    RC_ASSERT(e == table.offsets[i + 1]);
  }
}

RC_GTEST_PROP(Libsvm, SurvivesMutation, ()) {
  expect_no_crash(any_sparse().text, [](const File& file) {
    const Text text(file);
    is_libsvm(text);
    const SparseTable table = read_libsvm(text, {}, true, any_chunk_size());
    for (int32_t e = 0; e < table.offsets[table.rows]; ++e) {
      RC_ASSERT(table.columns[e] >= 0 && table.columns[e] < table.space.features);
    }
  });
}

RC_GTEST_PROP(Idx, RoundTripsAndSurvivesMutation, ()) {
  const int rows = pick(1, 9);
  const int width = pick(1, 9);
  const auto pixels = *rc::gen::container<std::string>(static_cast<size_t>(rows) * width,
                                                       rc::gen::arbitrary<char>());
  const File file("images", idx_bytes(rows, width, pixels));
  const Idx idx = read_idx(file);
  RC_ASSERT(idx.rows == rows && idx.features == width && std::string(idx.values) == pixels);
  expect_no_crash(idx_bytes(rows, width, pixels), [](const File& mutant) {
    const Idx read = read_idx(mutant);
    RC_ASSERT(read.rows * read.features == std::ssize(read.values));
  });
}

RC_GTEST_PROP(Safetensors, RoundTripAndSurviveMutation, ()) {
  const int64_t count = pick(0, 6);
  const auto data = *rc::gen::container<std::string>(count * 8, rc::gen::arbitrary<char>());
  const std::string bytes = encode_safetensors(
      {{{"a", {"F32", {count, 2}, data}}, {"b", {"I64", {count}, data}}}, {{"key", "é\""}}});
  const File file("model", bytes);
  const Safetensors read = decode_safetensors(file);
  RC_ASSERT(std::string(read.tensors.at("a").bytes) == data &&
            read.tensors.at("b").shape == std::vector{count});
  RC_ASSERT(read.metadata.at("key") == "é\"");
  expect_no_crash(bytes, decode_safetensors);
}

TEST(WriteFile, ReplacesThroughALinkAndNamesAFullDisk) {
  const ScratchFile target("old");
  const ScratchFile link;
  std::filesystem::remove(link.path());
  std::filesystem::create_symlink(target.path(), link.path());
  write_file(link.path(), "new");
  EXPECT_EQ(File(target.path()).bytes(), "new");
  EXPECT_ERROR(write_file("/dev/full", "new"), "No space left");
}

}  // namespace
}  // namespace perceptron::formats
