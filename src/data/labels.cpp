#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/matching.h"
#include "data/readers.h"
#include "formats/cells.h"
#include "support/list_some.h"
#include "support/lowercase.h"

namespace perceptron::data {
namespace {

constexpr size_t kMaxClasses = 1000;

struct Class {
  std::string name;  // the first spelling
  std::string key;   // one for all its spellings
  std::optional<double> number;
  int64_t rows = 0;
};

/// As for a category. But a lone letter keeps its case, since a and A are classes in handwriting.
std::string class_key(const std::string& label, Matching matching) {
  const std::string key = category_key(label, matching);
  const auto characters = std::ranges::count_if(label, [](char c) { return (c & 0xC0) != 0x80; });
  return characters == 1 && !formats::to_number(key) ? label : key;
}

/// Where labels are taken as written, NA can be a class.
bool is_no_label(const std::string& label, Matching matching) {
  return matching == Matching::kExact ? label.empty() || label == "?" : formats::is_missing(label);
}

/// Sorted, as numbers where all of them are.
std::vector<Class> find_classes(const std::vector<formats::Word>& words, Matching matching) {
  std::map<std::string, Class> by_key;
  for (const formats::Word& word : words) {
    if (is_no_label(word.text, matching)) continue;
    const std::string key = class_key(word.text, matching);
    by_key.try_emplace(key, word.text, key, formats::to_number(number_key(key)))
        .first->second.rows += word.count;
  }
  std::vector<Class> classes;
  classes.reserve(by_key.size());
  for (auto& [key, found] : by_key) classes.push_back(std::move(found));
  if (std::ranges::all_of(classes, [](const Class& c) { return c.number.has_value(); })) {
    std::ranges::stable_sort(classes, {}, &Class::number);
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
bool looks_measured(const std::vector<Class>& classes, int64_t rows, bool table) {
  const auto fractional = [](const Class& c) {
    return c.number && *c.number != std::floor(*c.number);
  };
  const auto once = std::ranges::count(classes, 1, &Class::rows);
  const int64_t count = std::ssize(classes);
  if (std::ranges::any_of(classes, fractional))
    return count > 10 || (count > 2 && 2 * count > rows);
  return count > 20 ? once > (classes[0].number && table ? 0 : count / 2)
                    : count >= 6 && once == count;
}

void check_classes(const std::vector<Class>& classes, const Unlabelled& rows,
                   const formats::File& file) {
  const Schema& schema = rows.data.schema;
  const bool table = schema.format == Format::kTable;
  const std::string source =
      table ? fmt::format("the label column ({})", schema.label.title()) : "the label";
  const std::string_view advice = table ? " Choose the column of classes with `label`." : "";
  if (classes.empty())
    file.fail(table ? fmt::format("{} is empty.{}", source, advice) : "no row has a label.");
  if (classes.size() == 1) {
    file.fail(fmt::format("{} has only one class, {}, and training needs two.{}", source,
                          formats::quoted(classes[0].name), advice));
  }
  if (schema.label.matching != Matching::kExact &&
      looks_measured(classes, rows.data.size(), table)) {
    const bool may_be_classes = table && 2 * std::ssize(classes) <= rows.data.size();
    file.fail(fmt::format(
        "{} looks like {}, not a class: it has {} different values in {}.{}{}", source,
        classes[0].number ? "a measurement" : "a name or free text", classes.size(),
        counted(rows.data.size(), "row"), advice,
        may_be_classes ? " If these are the classes, name the column in `categorical`." : ""));
  }
  if (classes.size() > kMaxClasses) {
    file.fail(fmt::format("{} has {} classes, over the limit of 1,000.{}", source, classes.size(),
                          advice));
  }
}

void check_for_summary(const formats::Labels& labels, const formats::File& file) {
  const formats::Word& last = labels.words.back();
  const std::string name = lowercase(last.text);
  if (last.count == 1 && last.first != nullptr &&
      (name.contains("total") || name == "sum" || name == "mean" || name == "average")) {
    formats::Text(file).fail_at(
        last.first,
        fmt::format("the one row labelled {} looks like a summary. Leave it out with `skip_lines`. "
                    "If it is a class of its own, name the label column in `categorical`.",
                    formats::quoted(last.text)));
  }
}

void define_classes(Unlabelled& rows, const formats::File& file, const ReadOptions& options) {
  Schema& schema = rows.data.schema;
  const Matching matching = schema.label.matching;
  std::vector<Class> classes = find_classes(rows.labels.words, matching);
  check_classes(classes, rows, file);
  if (schema.format == Format::kTable && matching != Matching::kExact)
    check_for_summary(rows.labels, file);
  if (options.positive) {
    const auto found = std::ranges::find(
        classes,
        class_key(std::string(formats::without_single_quotes(*options.positive)), matching),
        &Class::key);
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

/// The class of each of the labels' words, or −1 for no label. A word that is no class as written
/// may be another spelling of one.
std::vector<int64_t> match_classes(const std::vector<formats::Word>& words, Dataset& data,
                                   const formats::File& file) {
  const Schema& schema = data.schema;
  const Matching matching = schema.label.matching;
  std::map<std::string, int64_t> written;
  std::map<std::string, int64_t> keyed;
  for (int64_t k = 0; k < std::ssize(schema.classes); ++k) {
    const std::string name(formats::without_single_quotes(schema.classes[k]));
    written[name] = k;
    keyed[class_key(name, matching)] = k;
  }
  const auto find = [&](const std::string& label) -> std::optional<int64_t> {
    if (written.contains(label)) return written[label];
    const auto found = keyed.find(class_key(label, matching));
    return found == keyed.end() ? std::nullopt : std::optional(found->second);
  };
  std::vector<int64_t> classes;
  std::vector<std::string> taken;
  for (const formats::Word& word : words) {
    std::optional<int64_t> k = find(word.text);
    if (!k && word.text.ends_with('.'))
      k = find(word.text.substr(0, word.text.size() - 1));  // as in UCI's test files
    if (k && lowercase(number_key(word.text)) != lowercase(number_key(schema.classes[*k])) &&
        !written.contains(word.text)) {
      taken.push_back(fmt::format("{} for {}", formats::quoted(word.text),
                                  formats::quoted(schema.classes[*k])));
    }
    if (!k && is_no_label(word.text, matching)) k = -1;
    classes.push_back(k.value_or(0));
    if (k || schema.against_rest) continue;
    const std::string message = fmt::format(
        "the label {} is not one of the classes in training, such as {} and {}. Fix or delete "
        "its rows.",
        formats::quoted(word.text), formats::quoted(schema.classes[0]),
        formats::quoted(schema.classes.back()));
    if (word.first == nullptr) file.fail(message);
    formats::Text(file).fail_at(word.first, message);
  }
  if (!taken.empty()) data.notes.push_back(fmt::format("Took the label {}.", list_some(taken)));
  return classes;
}

}  // namespace

Dataset attach_labels(Unlabelled rows, const formats::File& file, const Request& request) {
  Dataset& data = rows.data;
  if (!request.labelled) return data;
  if (request.schema == nullptr) define_classes(rows, file, request.options);

  const std::vector<int64_t> classes = match_classes(rows.labels.words, data, file);
  data.y = at::empty({data.size()}, at::kLong);
  std::ranges::transform(rows.labels.codes, data.y.data_ptr<int64_t>(), [&](int32_t code) {
    return code == formats::kNoLabel ? -1 : classes[code];
  });
  const int64_t unlabelled = std::count(data.y.const_data_ptr<int64_t>(),
                                        data.y.const_data_ptr<int64_t>() + data.size(), -1);
  if (unlabelled == 0) return data;
  if (unlabelled == data.size() && request.layout == nullptr) file.fail("no row has a label.");
  std::string note = fmt::format("Left out {} with no label.", counted(unlabelled, "row"));
  for (size_t code = 0; code < classes.size() && request.schema == nullptr; ++code) {
    const std::string& word = rows.labels.words[code].text;
    if (classes[code] < 0 && !is_no_label(word, Matching::kExact)) {
      note += fmt::format(" If {} is a class, name the label column in `categorical`.",
                          formats::quoted(word));
    }
  }
  data.notes.push_back(note);
  return data.select(data.y.ge(0).nonzero().flatten());
}

}  // namespace perceptron::data
