#include "binding.h"
#include "perceptron/version.h"

namespace {

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const perceptron::Error& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const c10::ValueError& error) {
    PyErr_SetString(PyExc_ValueError, error.what_without_backtrace());
  } catch (const c10::TypeError& error) {
    PyErr_SetString(PyExc_TypeError, error.what_without_backtrace());
  } catch (const c10::OutOfMemoryError& error) {
    PyErr_SetString(pybind11::module_::import("torch").attr("OutOfMemoryError").ptr(),
                    error.what_without_backtrace());
  } catch (const c10::Error& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what_without_backtrace());
  }
}

}  // namespace

PYBIND11_MODULE(_native, m) {
  namespace binding = perceptron::binding;
  pybind11::register_local_exception_translator(translate);
  m.def("version", &perceptron::version);
  binding::bind_specs(m);
  binding::bind_modules(m);
  binding::bind_data(m);
  binding::bind_study(m);
}
