#include "perceptron/plots.h"
#include "perceptron/report.h"
#include "perceptron/write_file.h"
#include "shell.h"

namespace perceptron::binding {
namespace {

using Texts = std::map<std::string, std::string>;

/// `scale`, `seed`, `metric` and `device`, and the models' own options by their names.
TrainOptions train_options(const Texts& given, Watch& watch) {
  TrainOptions options{.progress = watch.progress(), .interrupt = watch.interrupt()};
  for (const auto& [name, text] : given) {
    if (name == "scale") {
      options.scaling = named<Scaling>(text, name);
    } else if (name == "metric") {
      options.metric = named<Metric>(text, name);
    } else if (name == "device") {
      options.device = at::Device(text);
    } else if (name == "seed") {
      if (!parse<uint64_t>(text))
        throw Error("`seed` needs a whole number from 0, but got '" + text + "'.");
      options.seed = *parse<uint64_t>(text);
    } else {
      options.settings[name] = text;
    }
  }
  return options;
}

// Each of these takes the rows out of the Dataset that it is given, which saves a copy of them.

Trained train_on(Dataset& data, const std::optional<ModelSpec>& model, const Pipeline* start,
                 const Texts& given, py::object show) {
  Watch watch(std::move(show));
  const TrainOptions options = train_options(given, watch);
  return released([&] {
    if (start != nullptr) return train_further(*start, std::move(data), options);
    return model ? train(std::move(data), *model, options) : train(std::move(data), options);
  });
}

Generator to_generator(const py::object& given) {
  if (py::isinstance<py::str>(given))
    return generator_of(named<Generated>(given.cast<std::string>(), "generate"));
  return [function = held(given)](int64_t rows, uint64_t seed) {
    const py::gil_scoped_acquire gil;
    return (*function)(rows, seed).cast<Dataset>();
  };
}

Comparison compare_on(const Dataset* data, const Dataset* test, const py::object& generate,
                      std::optional<int64_t> rows, const std::vector<ModelSpec>& models,
                      std::optional<int64_t> repeats, const std::vector<int64_t>& sizes,
                      const std::pair<std::string, std::vector<std::string>>& sweep,
                      const Texts& given, py::object show) {
  Watch watch(std::move(show));
  const CompareOptions options{.models = models,
                               .repeats = repeats,
                               .train = train_options(given, watch),
                               .sizes = sizes,
                               .sweep = {sweep.first, sweep.second}};
  FreshSamples samples{.generator = generate.is_none() ? Generator() : to_generator(generate)};
  samples.train_rows = rows.value_or(samples.train_rows);
  return released([&] {
    if (data == nullptr)
      return samples.generator ? compare(samples, options) : compare_builtin(options);
    return test != nullptr ? compare(*data, *test, options) : compare(*data, options);
  });
}

/// The text and the JSON of a result.
template <class Result>
py::class_<Result> bind_result(py::module_& m, const char* name) {
  return py::class_<Result>(m, name)
      .def("text", [](const Result& result) { return to_text(result); })
      .def("json", [](const Result& result) { return to_json(result); });
}

void bind_pipeline(py::module_& m) {
  py::class_<Pipeline>(m, "Pipeline")
      .def_readonly("spec", &Pipeline::spec)
      .def_readonly("seed", &Pipeline::seed)
      .def_property_readonly("schema", [](const Pipeline& own) { return own.encoder.schema; })
      .def_property_readonly("threshold",
                             [](const Pipeline& own) { return own.decision.threshold; })
      .def_property_readonly("features",
                             [](const Pipeline& own) {
                               std::vector<std::string> names(own.encoder.features());
                               for (int64_t j = 0; j < std::ssize(names); ++j)
                                 names[j] = own.encoder.feature_name(j);
                               return names;
                             })
      .def("shell", [](const Pipeline& own) { return Shell(own.module()); })
      .def("adapter", [](const Pipeline& own) { return python_adapter(*own.model); })
      .def(
          "transform",
          [](const Pipeline& own, Dataset& data) { return own.encoder.transform(std::move(data)); },
          ReleaseGil())
      .def(
          "scores", [](const Pipeline& own, Dataset& data) { return own.scores(std::move(data)); },
          ReleaseGil())
      .def("classes", [](const Pipeline& own,
                         const at::Tensor& scores) { return own.decision.classes(scores); })
      .def("probabilities",
           [](const Pipeline& own, const at::Tensor& scores) {
             if (own.spec.gives_probabilities) return own.decision.probabilities(scores);
             throw Error(
                 own.spec.name +
                 " gives no probabilities. Use decision_function, or train a logistic model.");
           })
      .def(
          "evaluate",
          [](const Pipeline& own, const at::Tensor& scores, const at::Tensor& y) {
            return evaluate(own.decision, scores, y, own.classes());
          },
          ReleaseGil())
      .def(
          "figure",
          [](const Pipeline& own, const at::Tensor& scores, const at::Tensor& y) {
            return ranking_figure(own.decision.answers(scores), y, own);
          },
          ReleaseGil())
      .def("save", &save_pipeline, ReleaseGil());
  m.def("load", &load_pipeline, ReleaseGil());
}

void bind_figures(py::module_& m) {
  py::class_<Figure>(m, "Figure")
      .def("save", &save_figure, ReleaseGil())
      .def("png", [](const Figure& own) { return py::bytes(render(own, ImageFormat::kPng)); });
  m.def(
      "plane_figure",
      [](const at::Tensor& x, const at::Tensor& y, const std::string& title,
         const std::vector<std::pair<std::string, const Shell*>>& models) {
        Panel panel = plane(x, title);
        std::vector<std::string> classes{"−1", "+1"};
        const auto last = y.max().item<int64_t>();
        if (last > 1) classes.clear();
        for (int64_t k = 0; last > 1 && k <= last; ++k) classes.push_back(std::to_string(k));
        add_points(panel, x, y, classes);
        for (size_t i = 0; i < models.size(); ++i) {
          const Classifier& model = models[i].second->as<Classifier>();
          if (models.size() == 1) add_regions(panel, model);
          add_boundary(panel, model, model_style(catalogue()[i % catalogue().size()].name),
                       models[i].first);
        }
        return Figure{.panels = {panel}};
      },
      ReleaseGil());
}

}  // namespace

void bind_study(py::module_& m) {
  bind_figures(m);
  bind_pipeline(m);
  bind_result<Evaluation>(m, "Evaluation");
  bind_result<Trained>(m, "Trained")
      .def_readonly("pipeline", &Trained::pipeline)
      .def("advice", &advice);
  bind_result<Comparison>(m, "Comparison")
      .def("fragment", &to_html_fragment, ReleaseGil())
      .def(
          "save_report",
          [](const Comparison& own, const std::filesystem::path& path, const std::string& title) {
            write_file(path, to_html(own, title));
          },
          ReleaseGil())
      .def(
          "figure",
          [](const Comparison& own, const std::vector<std::string>& names, const std::string& panel,
             std::optional<std::pair<double, double>> inches) {
            std::vector<FigureName> figures(names.size());
            std::ranges::transform(names, figures.begin(), [](const std::string& name) {
              return named<FigureName>(name, "figure");
            });
            Figure figure = comparison_figure(own, figures);
            if (!panel.empty()) figure = with_one_panel(figure, panel);
            if (inches) figure.inches = {inches->first, inches->second};
            return figure;
          },
          ReleaseGil());
  m.def("train", &train_on);
  m.def("compare", &compare_on);
}

}  // namespace perceptron::binding
