// mmalab's supported C++ interface. Link with mmalab::cpp. docs/installing.md lists the names to
// rely on; any other name that these headers declare may change.
#pragma once

// Errors
#include "support/error.h"

// Formats, and values as codes
#include "model/blocks/value.h"
#include "model/formats/format.h"
#include "vectors/values/read_value.h"

// Designs and units
#include "model/designs/catalog.h"
#include "model/designs/design_file.h"
#include "model/designs/select.h"

// Dot products and engines
#include "fast/fast.h"
#include "model/engine/engine.h"
#include "model/engine/ref.h"
#include "sc/engine.h"

// Vector files
#include "vectors/files/vec_file.h"
#include "vectors/files/vector_files.h"
#include "vectors/replay/set_unit.h"

// Matrix products
#include "matrix/gemm/gemm.h"

// The SystemC tops
#include "sc/tops/mma_target.h"
#include "sc/tops/mma_tile.h"
#include "sc/tops/mma_unit.h"
