#include <chrono>

#include "bindings/python/bindings.h"
#include "support/progress_line.h"

namespace mmalab {

void check_signals() {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

GemmOptions interruptible(int threads, nb::handle progress) {
  if (threads < 0 || threads > 1024) throw Error("threads must be from 1 to 1024, or 0 for all");
  // Taking the GIL for each of many small products would make them wait on other threads.
  auto next = std::make_shared<std::chrono::steady_clock::time_point>();
  return {threads, [progress, next](double done) {
            const auto now = std::chrono::steady_clock::now();
            if (now < *next) return;
            *next = now + std::chrono::milliseconds(50);
            const nb::gil_scoped_acquire gil;
            check_signals();
            if (!progress.is_none()) progress(done);
          }};
}

}  // namespace mmalab

NB_MODULE(_core, module) {  // NOLINT: the macro's names are Python's
  // Units that a program holds at exit are no leak.
  nanobind::set_leak_warnings(false);
  const nanobind::exception<mmalab::Error> error(module, "Error", PyExc_ValueError);
  module.attr("version") = MMALAB_VERSION;
  nanobind::class_<mmalab::ProgressLine>(module, "ProgressLine")
      .def(nanobind::init<int>())
      .def("update", [](mmalab::ProgressLine& line, const std::string& text) { line.update(text); })
      .def("clear", &mmalab::ProgressLine::clear);
  mmalab::bind_units(module);
  mmalab::bind_catalogs(module);
  mmalab::bind_arrays(module);
  mmalab::bind_products(module);
  mmalab::bind_checks(module);
  mmalab::bind_bounds(module);
  mmalab::bind_emulation(module);
}
