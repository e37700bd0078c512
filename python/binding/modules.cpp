#include "core/products.h"
#include "nn/layers/images.h"
#include "perceptron/nn.h"
#include "shell.h"

namespace perceptron::binding {
namespace {

using Curves = decltype(History::curves);

py::tuple history_fields(const History& history) {
  return py::make_tuple(name_of(history.stop), history.mistakes, history.curves, history.collapsed);
}

struct BuiltInCallback {
  Callback call;
};

/// A function of Python's takes the History's fields, the epoch's number and the limit. It returns
/// whether to stop, and the curves.
Callback to_callback(const py::handle& given) {
  if (py::isinstance<BuiltInCallback>(given)) return given.cast<BuiltInCallback>().call;
  return [function = held(py::reinterpret_borrow<py::object>(given))](Epoch& epoch) {
    const py::gil_scoped_acquire gil;
    auto [stop, curves] = (*function)(history_fields(epoch.history), epoch.number, epoch.limit)
                              .cast<std::pair<bool, Curves>>();
    epoch.stop = epoch.stop || stop;
    epoch.history.curves = std::move(curves);
  };
}

py::tuple fit(const Shell& shell, const at::Tensor& x, const at::Tensor& y,
              std::optional<int64_t> max_epochs, int64_t initial_epoch, uint64_t seed, bool shuffle,
              const MaybeTensor& row_weights, const py::list& callbacks, py::object show) {
  Watch watch(std::move(show));
  FitOptions options = FitOptions()
                           .max_epochs(max_epochs)
                           .initial_epoch(initial_epoch)
                           .seed(seed)
                           .shuffle(shuffle)
                           .row_weights(row_weights.value_or(at::Tensor()))
                           .progress(watch.progress())
                           .interrupt(watch.interrupt());
  for (const py::handle& callback : callbacks) options.callbacks().push_back(to_callback(callback));
  return history_fields(released([&] { return shell.as<Classifier>().fit(x, y, options); }));
}

/// For each layer of a network, the arguments of a Python Perceptron or ConvPerceptron like it.
std::vector<py::dict> layers_of(const Shell& shell) {
  std::vector<py::dict> layers;
  for (const auto& child : shell.module->children()) {
    if (const auto* const conv = child->as<ConvPerceptronImpl>()) {
      const ConvPerceptronOptions& own = conv->options;
      layers.push_back(py::dict(
          "in_channels"_a = own.in_channels(), "out_channels"_a = own.out_channels(),
          "kernel_size"_a = own.kernel_size(), "pool"_a = own.pool(), "image"_a = *own.image()));
    } else {
      const at::Tensor weight = child->named_parameters()["weight"];
      layers.push_back(
          py::dict("in_features"_a = weight.size(1), "out_features"_a = weight.size(0)));
    }
  }
  return layers;
}

/// A network's activation, and the channels, height and width of its images, if it has any.
py::tuple network_input(const Shell& shell) {
  const auto* const binary = shell.module->as<BinaryNetworkImpl>();
  const auto& options = binary != nullptr ? binary->options.network() : shell.as<Network>().options;
  const std::vector<int64_t> image = detail::image_shape(options);
  return py::make_tuple(
      name_of(options.activation()),
      image.empty() ? py::tuple() : py::tuple(py::make_tuple(image[2], image[0], image[1])));
}

int64_t step(const Shell& shell, const at::Tensor& x, const at::Tensor& y, double schedule) {
  auto* const binary = shell.module->as<BinaryNetworkImpl>();
  return binary != nullptr ? binary->step(x, y, schedule)
                           : shell.as<Network>().step(x, y, schedule);
}

/// The mistakes, and the gradients by their parameters' names. Python keeps `.grad` itself.
std::pair<int64_t, detail::State> backward(const Shell& shell, const at::Tensor& x,
                                           const at::Tensor& y) {
  const int64_t mistakes = shell.as<Network>().backward(x, y);
  detail::State gradients;
  for (const auto& item : shell.module->named_parameters()) {
    if (item->grad().defined()) gradients[item.key()] = std::move(item->mutable_grad());
  }
  return {mistakes, gradients};
}

/// A method of one part of the shell's module.
template <class Part, class Result, class... Arguments>
auto method(Result (Part::*own)(Arguments...)) {
  return [own](const Shell& shell, Arguments... arguments) {
    return (shell.as<Part>().*own)(arguments...);
  };
}

template <class Part, class Result, class... Arguments>
auto method(Result (Part::*own)(Arguments...) const) {
  return [own](const Shell& shell, Arguments... arguments) {
    return (shell.as<Part>().*own)(arguments...);
  };
}

/// An exact solver's spec has no `lr`, but its `update` uses one.
int64_t descend(const Shell& shell, const at::Tensor& x, const at::Tensor& y,
                std::optional<int64_t> total_rows, std::optional<double> lr) {
  auto& baseline = shell.as<Baseline>();
  baseline.options.lr(lr);
  return baseline.update(x, y, total_rows);
}

template <class... Impls>
void reset_parameters(const Shell& shell) {
  const auto reset = [](auto* module) {
    if (module != nullptr) module->reset_parameters();
    return module != nullptr;
  };
  TORCH_CHECK_TYPE((reset(dynamic_cast<Impls*>(shell.module.get())) || ...), shell.module->name(),
                   " has no reset_parameters.");
}

void bind_solvers(py::module_& m) {
  m.def("max_margin", [](const at::Tensor& x, const at::Tensor& y, double tolerance) {
    Watch watch{py::none()};
    const MaxMargin best = released([&] {
      return max_margin(x, y, SolverOptions().tolerance(tolerance).interrupt(watch.interrupt()));
    });
    const std::optional<bool> separable = best.separable == Separable::kUndecided
                                              ? std::nullopt
                                              : std::optional(best.separable == Separable::kYes);
    return py::make_tuple(separable, best.margin, best.solution.weight, best.solution.bias,
                          best.support_rows, best.solution.converged);
  });
  m.def("novikoff_bound", &novikoff_bound, ReleaseGil());
  m.def("linear_scores", &detail::linear_scores, ReleaseGil());
  m.def("sign", [](const at::Tensor& x) { return perceptron::sign(x); });
  m.def("classes_from_scores", &classes_from_scores);
  m.def("probabilities_from_scores", &probabilities_from_scores);
}

}  // namespace

void bind_modules(py::module_& m) {
  py::class_<Shell>(m, "Shell")
      .def_static("of_spec",
                  [](const ModelSpec& spec, int64_t features, int64_t outputs, uint64_t seed) {
                    const detail::DefaultModes modes;
                    return Shell(std::dynamic_pointer_cast<torch::nn::Module>(
                        spec.make({features, outputs, seed, spec.settings()})));
                  })
      .def_static("of_convolution",
                  [](int64_t in, int64_t out, int64_t kernel_size, int64_t pool, double lr,
                     std::array<int64_t, 2> image) {
                    const detail::DefaultModes modes;
                    return Shell(ConvPerceptron(ConvPerceptronOptions(in, out)
                                                    .kernel_size(kernel_size)
                                                    .pool(pool)
                                                    .lr(lr)
                                                    .image({image[0], image[1]}))
                                     .ptr());
                  })
      .def_static("of_scaler",
                  [](int64_t features, const std::string& scaling) {
                    const detail::DefaultModes modes;
                    return Shell(Standardize(StandardizeOptions(features).scaling(
                                                 named<Scaling>(scaling, "scaling")))
                                     .ptr());
                  })
      .def_readonly("names", &Shell::names)
      .def("state",
           [](const Shell& shell) {
             std::vector<std::tuple<std::string, at::Tensor, bool>>
                 all;  // name, tensor, is a parameter
             all.reserve(shell.names.size());
             const size_t parameters = shell.module->parameters().size();
             for (size_t i = 0; i < shell.names.size(); ++i)
               all.emplace_back(shell.names[i], Shell::alias_of(shell.tensors[i]), i < parameters);
             return all;
           })
      .def("lend", &Shell::lend)
      .def("take_back", &Shell::take_back)
      .def("layers", &layers_of)
      .def("reset_parameters",
           &reset_parameters<PerceptronImpl, Baseline, KernelPerceptronImpl, Network,
                             BinaryNetworkImpl, ConvPerceptronImpl, StandardizeImpl>)
      .def("fit", &fit)
      .def("decision_function", method(&Classifier::decision_function), ReleaseGil())
      .def("checked_scores", method(&Classifier::checked_scores), ReleaseGil())
      .def("predict", method(&Classifier::predict), ReleaseGil())
      .def("margin", method(&LinearClassifier::margin), ReleaseGil())
      .def("objective", method(&LinearClassifier::objective), ReleaseGil())
      .def("update", method(&PerceptronImpl::update), ReleaseGil())
      .def("apply_error", method(&PerceptronImpl::apply_error), ReleaseGil())
      .def("descend", &descend, ReleaseGil())
      .def("unpacked_scores", method(&BinaryNetworkImpl::unpacked_scores), ReleaseGil())
      .def("support", method(&KernelPerceptronImpl::support))
      .def("step", &step, ReleaseGil())
      .def("backward", &backward, ReleaseGil())
      .def("network_input", &network_input)
      .def("apply_image_error", method(&ConvPerceptronImpl::apply_error), ReleaseGil())
      .def("measure", method(&StandardizeImpl::fit), ReleaseGil())
      .def("scale", method(&StandardizeImpl::forward), ReleaseGil());

  m.def("may_grow", &detail::may_grow);
  m.def("migrated", [](detail::State saved, const detail::State& own) {
    detail::migrate(saved, own);
    return saved;
  });

  const py::class_<BuiltInCallback> callback(m, "Callback");
  m.def("record_error", [](const at::Tensor& x, const at::Tensor& y, const std::string& name) {
    return BuiltInCallback{record_error(x, y, name)};
  });
  m.def("stop_early", [](int64_t patience, const std::string& name) {
    return BuiltInCallback{stop_early(patience, name)};
  });
  bind_solvers(m);
}

}  // namespace perceptron::binding
