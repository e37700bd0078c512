#pragma once

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/csrc/utils/pybind.h>

#include <atomic>
#include <chrono>

#include "perceptron/catalogue.h"

// What the parts of the binding share. Only python/torch_perceptron calls it, and no logic of the
// product lives here.
namespace perceptron::binding {

namespace py = pybind11;
using namespace py::literals;
using ReleaseGil = py::call_guard<py::gil_scoped_release>;
using MaybeTensor = std::optional<at::Tensor>;

void bind_modules(py::module_& m);
void bind_specs(py::module_& m);
void bind_data(py::module_& m);
void bind_study(py::module_& m);

/// The adapter of a model that is Python's own, or else None.
py::object python_adapter(const Classifier& model);

/// A Python object that C++ may copy and destroy on any thread, without the GIL.
inline std::shared_ptr<py::object> held(py::object object) {
  return {new py::object(std::move(object)), [](py::object* own) {
            const py::gil_scoped_acquire gil;
            delete own;
          }};
}

template <class Enum>
Enum named(const std::string& name, std::string_view option) {
  try {
    return *parse<Enum>(OptionType::one_of<Enum>().checked(name));
  } catch (const Error& error) {
    throw Error(c10::str("`", option, "` ", error.what()));
  }
}

/// Lets Python see a job that runs without the GIL: now and then it checks for Ctrl-C, and calls
/// `show(done, total)`. Once that has raised, it stops the job's other threads too.
class Watch {
 public:
  explicit Watch(py::object show) : show_(std::move(show)) {}

  Progress progress() {
    if (show_.is_none()) return {};  // A model that is watched writes its weights back every epoch.
    return [this](int64_t done, int64_t total) {
      done_ = done;
      total_ = total;
      look();
    };
  }
  Interrupt interrupt() {
    return [this] { look(); };
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPause{50};

  void look() {
    if (failed_) std::rethrow_exception(failure_);
    if (std::this_thread::get_id() != caller_ || Clock::now() < next_) return;
    const py::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!show_.is_none()) show_(done_.load(), total_.load());
    } catch (...) {
      failure_ = std::current_exception();
      failed_ = true;
      throw;
    }
    next_ = Clock::now() + kPause;
  }

  py::object show_;
  std::thread::id caller_ = std::this_thread::get_id();  // Only it is told of signals.
  Clock::time_point next_ = Clock::now() + kPause;
  std::atomic<int64_t> done_ = 0, total_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

/// Runs `job` without the GIL.
template <class Job>
auto released(const Job& job) {
  const py::gil_scoped_release others;
  return job();
}

}  // namespace perceptron::binding
