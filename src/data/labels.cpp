#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/readers.h"
#include "support/lowercase.h"

namespace perceptron::data {
namespace {

constexpr size_t kMaxClasses = 1000;

struct Class {
  std::string name;  // the first spelling
  std::string key;   // the canonical one
  std::optional<double> number;
  int64_t rows = 0;
};

/// Sorted, as numbers where all of them are.
std::vector<Class> find_classes(const std::vector<formats::Word>& words) {
  std::map<std::string, Class> by_key;
  for (const formats::Word& word : words) {
    const std::string key = canonical(word.text);
    by_key.try_emplace(key, word.text, key, formats::to_number(key)).first->second.rows +=
        word.count;
  }
  std::vector<Class> classes;
  classes.reserve(by_key.size());
  for (auto& [key, found] : by_key) classes.push_back(std::move(found));
  if (std::ranges::all_of(classes, [](const Class& c) { return c.number.has_value(); })) {
    std::ranges::sort(classes, {}, &Class::number);
  }
  return classes;
}

std::string list_classes(const std::vector<Class>& classes) {
  constexpr size_t kShown = 10;
  std::vector<std::string> parts;
  for (size_t k = 0; k < classes.size() && k < kShown; ++k) {
    parts.push_back(fmt::format("{} ({})", formats::quoted(classes[k].name), classes[k].rows));
  }
  if (classes.size() > kShown) parts.push_back(fmt::format("and {} more", classes.size() - kShown));
  return fmt::to_string(fmt::join(parts, ", "));
}

/// Many values of which some occur once, or a fair number of fractions.
bool looks_measured(const std::vector<Class>& classes, int64_t rows) {
  const auto fractional = [](const Class& c) {
    return c.number && *c.number != std::floor(*c.number);
  };
  const auto once = std::ranges::count(classes, 1, &Class::rows);
  const int64_t count = std::ssize(classes);
  if (std::ranges::any_of(classes, fractional))
    return count > 10 || (count > 2 && 2 * count > rows);
  return count > 20 ? once > (classes[0].number ? 0 : count / 2) : count >= 10 && once == count;
}

void check_classes(const std::vector<Class>& classes, const Unlabelled& rows,
                   const formats::File& file) {
  const Schema& schema = rows.data.schema;
  const bool table = schema.format == Format::kTable;
  const std::string source =
      table ? fmt::format("the label column ({})", schema.label.title()) : "the label";
  const std::string_view advice = table ? " Choose the column of classes with `label`." : "";
  if (classes.size() == 1) {
    file.fail(fmt::format("{} has only one class, {}, and training needs two.{}", source,
                          formats::quoted(classes[0].name), advice));
  }
  if (!rows.label_is_categorical && looks_measured(classes, rows.data.size())) {
    file.fail(
        fmt::format("{} looks like {}, not a class: it has {} different values in {}.{}{}", source,
                    classes[0].number ? "a measurement" : "a name or free text", classes.size(),
                    counted(rows.data.size(), "row"), advice,
                    table ? " If these are the classes, name the column in `categorical`." : ""));
  }
  if (classes.size() > kMaxClasses) {
    file.fail(fmt::format("{} has {} classes, over the limit of 1,000.{}", source, classes.size(),
                          advice));
  }
}

/// Fails on labels that are more likely slips than classes.
void check_spellings(const formats::Labels& labels, const formats::File& file) {
  constexpr std::string_view kOverrule =
      "If it is a class of its own, name the label column in `categorical`.";
  std::map<std::string, std::string> spellings;
  for (const formats::Word& word : labels.words) {
    const std::string key = canonical(word.text);
    const std::string& other = spellings.emplace(lowercase(key), key).first->second;
    if (other == key || key.size() == 1) continue;
    formats::Text(file).fail_at(
        word.first, fmt::format("the label {} differs from {} only in case. Spell them alike. {}",
                                formats::quoted(key), formats::quoted(other), kOverrule));
  }
  const formats::Word& last = labels.words.back();
  const std::string name = lowercase(last.text);
  if (last.count == 1 && (name.find("total") != std::string::npos || name == "sum" ||
                          name == "mean" || name == "average")) {
    formats::Text(file).fail_at(
        last.first, fmt::format("the one row labelled {} looks like a summary. Delete it. {}",
                                formats::quoted(last.text), kOverrule));
  }
}

void define_classes(Unlabelled& rows, const formats::File& file, const ReadOptions& options) {
  std::vector<Class> classes = find_classes(rows.labels.words);
  check_classes(classes, rows, file);
  Schema& schema = rows.data.schema;
  if (schema.format == Format::kTable && !rows.label_is_categorical)
    check_spellings(rows.labels, file);
  if (options.positive) {
    const auto found = std::ranges::find(classes, canonical(*options.positive), &Class::key);
    if (found == classes.end()) {
      file.fail(fmt::format("`positive` {} is not one of the classes: {}.",
                            formats::quoted(*options.positive), list_classes(classes)));
    }
    const Class positive = std::move(*found);
    classes.erase(found);
    schema.against_rest = classes.size() > 1;
    if (schema.against_rest) classes[0].name = "not " + positive.name;
    for (; classes.size() > 1; classes.pop_back()) classes[0].rows += classes.back().rows;
    classes.push_back(positive);
  }
  for (const Class& found : classes) schema.classes.push_back(found.name);
  rows.data.notes.insert(rows.data.notes.begin() + 1,
                         fmt::format("{}{} classes: {}{}.",
                                     schema.format == Format::kTable
                                         ? fmt::format("Label: {}, with ", schema.label.title())
                                         : "",
                                     classes.size(), list_classes(classes),
                                     classes.size() == 2 ? "; the last is positive" : ""));
}

/// The class of each of the labels' words.
std::vector<int64_t> match_classes(const std::vector<formats::Word>& words, const Schema& schema,
                                   const formats::File& file) {
  std::map<std::string, int64_t> index;
  for (int64_t k = 0; k < std::ssize(schema.classes); ++k) index[canonical(schema.classes[k])] = k;
  std::vector<int64_t> classes;
  for (const formats::Word& word : words) {
    const auto found = index.find(canonical(word.text));
    classes.push_back(found != index.end() ? found->second : 0);
    if (found != index.end() || schema.against_rest) continue;
    const std::string message = fmt::format(
        "the label {} is not one of the classes in training, such as {} and {}. Fix or delete "
        "its rows.",
        formats::quoted(word.text), formats::quoted(schema.classes[0]),
        formats::quoted(schema.classes.back()));
    if (word.first == nullptr) file.fail(message);
    formats::Text(file).fail_at(word.first, message);
  }
  return classes;
}

}  // namespace

std::string canonical(const std::string& word) {
  if (word.size() <= 5) {  // Spreadsheets and R write TRUE, and Python True.
    std::string lower = lowercase(word);
    if (lower == "true" || lower == "false") return lower;
  }
  std::optional<double> number = formats::to_number(word);
  if (!number) number = formats::to_number(word, ',');
  // Past 2⁵³, different whole numbers would become the same double.
  return number && std::abs(*number) < 0x1p53 ? fmt::to_string(*number + 0.0) : word;
}

Dataset attach_labels(Unlabelled rows, const formats::File& file, const Request& request) {
  Dataset& data = rows.data;
  if (!request.labelled) return data;
  if (rows.labels.words.empty()) {
    file.fail(data.schema.format == Format::kTable
                  ? fmt::format("the label column ({}) is empty. Choose another with `label`.",
                                data.schema.label.title())
                  : "no row has a label.");
  }
  if (request.schema == nullptr) define_classes(rows, file, request.options);

  const std::vector<int64_t> classes = match_classes(rows.labels.words, data.schema, file);
  data.y = at::empty({data.size()}, at::kLong);
  std::ranges::transform(rows.labels.codes, data.y.data_ptr<int64_t>(), [&](int32_t code) {
    return code == formats::kNoLabel ? -1 : classes[code];
  });
  const int64_t unlabelled = std::ranges::count(rows.labels.codes, formats::kNoLabel);
  if (unlabelled == 0) return data;
  data.notes.push_back(fmt::format("Left out {} with no label.", counted(unlabelled, "row")));
  return data.select(data.y.ge(0).nonzero().flatten());
}

}  // namespace perceptron::data
