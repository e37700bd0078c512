// Model specs, and the ways for Python's own code to enter one: a rule, or a whole model.

#include <c10/util/ScopeExit.h>

#include "shell.h"
#include "support/split.h"

namespace perceptron::binding {
namespace {

at::Tensor tensor_from(const py::object& result, std::string_view who) {
  TORCH_CHECK_TYPE(THPVariable_Check(result.ptr()), who, " must return a tensor, but returned ",
                   Py_TYPE(result.ptr())->tp_name, ".");
  return result.cast<at::Tensor>();
}

HiddenRule to_rule(const py::object& function) {
  if (function.is_none()) return {};
  return [function = held(function)](const Feedback& feedback) {
    const py::gil_scoped_acquire gil;
    const py::object own = py::cast(feedback, py::return_value_policy::copy);
    // These point into the step, which a Feedback that the rule has kept would outlive.
    const auto expire = c10::make_scope_exit([&kept = own.cast<Feedback&>()] {
      kept.next_input_error = {};
      kept.add_to_step = kept.error_for = [](const at::Tensor&) -> at::Tensor {
        throw Error("this Feedback's step is over.");
      };
    });
    const py::object error = (*function)(own);
    return error.is_none() ? at::Tensor() : tensor_from(error, "A rule");
  };
}

OutputError to_output_error(const py::object& function) {
  if (function.is_none()) return {};
  return [function = held(function)](const at::Tensor& scores, const at::Tensor& targets) {
    const py::gil_scoped_acquire gil;
    return tensor_from((*function)(scores, targets), "An output error");
  };
}

/// A model of Python's as a Classifier. Its tensors are mirrored here, for the model file.
class PythonModel : public torch::nn::Module, public Classifier {
 public:
  explicit PythonModel(py::object adapter) : adapter_(held(std::move(adapter))) {
    for (const auto& [name, tensor] : adapter_->attr("state")().cast<detail::State>()) {
      std::vector<std::string> path = split(name, ".");
      Module* owner = this;
      for (const std::string& child : std::span(path).first(path.size() - 1)) {
        if (!owner->named_children().contains(child))
          owner->register_module(child, std::make_shared<Module>("Part"));
        owner = owner->named_children()[child].get();
      }
      owner->register_buffer(path.back(), tensor.clone());
    }
  }

  at::Tensor decision_function(const at::Tensor& x) const override {
    const py::gil_scoped_acquire gil;
    return current().attr("scores")(x).cast<at::Tensor>();
  }

  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& options) override {
    if (options.interrupt()) options.interrupt()();
    const py::gil_scoped_acquire gil;
    const auto [stop, mistakes] =
        current()
            .attr("fit")(x, y, "max_epochs"_a = options.max_epochs(), "seed"_a = options.seed(),
                         "shuffle"_a = options.shuffle(), "row_weights"_a = options.row_weights())
            .cast<std::pair<std::string, std::vector<int64_t>>>();
    const auto trained = adapter_->attr("state")().cast<detail::State>();
    for (const auto& [name, tensor] : detail::state_of(*this))
      detail::assign(tensor, trained.at(name));
    return {.stop = named<Stop>(stop, "stop"), .mistakes = mistakes};
  }

  /// The adapter. Before its first use, it gets any tensors that a file has put in the mirror.
  py::object& current() const {
    if (!std::exchange(used_, true)) adapter_->attr("load")(detail::state_of(*this));
    return *adapter_;
  }

 private:
  std::shared_ptr<py::object> adapter_;
  mutable bool used_ = false;
};

void bind_feedback(py::module_& m) {
  py::class_<Feedback>(m, "Feedback",
                       "All that a hidden layer may be told about a batch. See docs/multilayer.md.")
      .def_readonly("layer", &Feedback::layer)
      .def_readonly("step", &Feedback::step)
      .def_readonly("seed", &Feedback::seed)
      .def_readonly("input", &Feedback::input)
      .def_readonly("weight", &Feedback::weight)
      .def_readonly("scores", &Feedback::scores)
      .def_readonly("next_error", &Feedback::next_error)
      .def_readonly("next_weight", &Feedback::next_weight)
      .def_readonly("targets", &Feedback::targets)
      .def_readonly("output_error", &Feedback::output_error)
      .def_readonly("random_matrix", &Feedback::random_matrix)
      .def_property(
          "state", [](const Feedback& own) { return own.state; },
          [](const Feedback& own, const at::Tensor& values) { detail::assign(own.state, values); })
      .def_property_readonly("activation",
                             [](const Feedback& own) { return name_of(own.activation); })
      .def("outputs", &Feedback::outputs)
      .def(
          "add_to_step", [](const Feedback& own, const at::Tensor& term) { own.add_to_step(term); },
          "term"_a)
      .def("send_back", &Feedback::send_back, "weights"_a, ReleaseGil())
      .def("near_threshold", &Feedback::near_threshold, "error"_a, ReleaseGil())
      .def(
          "randn",
          [](const Feedback& own, const std::vector<int64_t>& shape) { return own.randn(shape); },
          "shape"_a)
      .def(
          "error_for",
          [](const Feedback& own, const at::Tensor& scores) { return own.error_for(scores); },
          "scores"_a);
}

}  // namespace

py::object python_adapter(const Classifier& model) {
  const auto* const own = dynamic_cast<const PythonModel*>(&model);
  return own != nullptr ? own->current() : py::none();
}

void bind_specs(py::module_& m) {
  bind_feedback(m);
  py::class_<Option>(m, "Option")
      .def_readonly("name", &Option::name)
      .def_readonly("default", &Option::default_value)
      .def_readonly("help", &Option::help)
      .def_readonly("fixed", &Option::fixed);
  py::class_<ModelSpec>(m, "ModelSpec", py::dynamic_attr(),
                        "A model as `train`, `compare` and `load` take it.")
      .def_readonly("name", &ModelSpec::name)
      .def_readonly("summary", &ModelSpec::summary)
      .def_property_readonly("options", &ModelSpec::table)
      .def_property_readonly("own_options", [](const ModelSpec& spec) { return spec.options; })
      .def_property_readonly("family", &ModelSpec::family)
      .def_property_readonly("settings",
                             [](const ModelSpec& spec) { return Settings::map(spec.settings()); })
      .def("renamed",
           [](ModelSpec spec, const std::string& name) {
             spec.name = name;
             return spec;
           })
      .def("tuning",
           [](const ModelSpec& spec, const std::string& option, const std::vector<double>& values) {
             ModelSpec changed = spec;
             changed.tuning = {option, values};
             return changed;
           })
      .def("with_value", [](const ModelSpec& spec, const std::string& option,
                            const std::string& text) { return spec.with(option + "=" + text); })
      .def("__repr__", [](const ModelSpec& spec) { return "ModelSpec('" + spec.name + "')"; });
  m.def("catalogue", [] { return std::vector(catalogue().begin(), catalogue().end()); });
  m.def("find_model", [](const std::string& name) { return find_model(name); });
  m.def("network_spec",
        [](const std::string& name, const py::object& rule, const py::object& output_error,
           const std::vector<const Shell*>& shells) {
          SignLayers layers;
          for (const Shell* shell : shells)
            layers.emplace_back(shell->module, &shell->as<SignLayer>());
          return network_spec(name, to_rule(rule), to_output_error(output_error), layers);
        });
  m.def("python_spec",
        [](const std::string& name, const std::string& summary, const py::object& make_adapter) {
          constexpr double kEffort = 100;  // unknown, so it is taken to be slow
          const auto make = [make = held(make_adapter)](const Blueprint& plan) {
            const py::gil_scoped_acquire gil;
            return std::make_shared<PythonModel>((*make)(plan.features, plan.outputs, plan.seed));
          };
          return ModelSpec{.name = name, .summary = summary, .make = make, .effort = kEffort};
        });
}

}  // namespace perceptron::binding
