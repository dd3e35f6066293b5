// Compiled on the user's machine, in front of Verilator's run-time library and of each model.
#ifndef MMALAB_GLUE_PRELUDE_H
#define MMALAB_GLUE_PRELUDE_H

#include <cstdio>
#include <stdexcept>

// A model must neither end the program nor write among its results.
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_PRINTF(...) std::fprintf(stderr, __VA_ARGS__)
#define VL_VPRINTF(format, arguments) std::vfprintf(stderr, format, arguments)

#include "verilated.h"

// Half of a model's code runs once, at the start, and is not worth optimising.
#if defined(__GNUC__) && !defined(__clang__)
#undef VL_ATTR_COLD
#define VL_ATTR_COLD __attribute__((optimize("O0")))
#endif

#endif
