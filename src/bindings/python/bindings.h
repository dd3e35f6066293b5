// The extension mmalab._core. It deals in codes; python/mmalab gives it types and keywords.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "matrix/emulation/emulated_product.h"

namespace mmalab {

namespace nb = nanobind;

using TextPairs = std::vector<std::pair<std::string, std::string>>;

// A unit with the design that it came from, which knows its custom formats.
struct DesignUnit {
  std::shared_ptr<const Design> design;
  NamedUnit named;
};

struct BoundMethod {
  EmulationMethod method;
};

// Sets the array's items, shape and strides to those of a NumPy array, whose memory it shares.
void point_at_buffer(Array& array, nb::handle buffer);

// For use while the GIL is released: raises KeyboardInterrupt after Ctrl-C.
void check_signals();
// Checks for signals, and calls `progress` unless it is None. The caller keeps that alive.
GemmOptions interruptible(int threads, nb::handle progress);

void bind_units(nb::module_& module);
void bind_catalogs(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_products(nb::module_& module);
void bind_checks(nb::module_& module);
void bind_bounds(nb::module_& module);
void bind_emulation(nb::module_& module);

}  // namespace mmalab
