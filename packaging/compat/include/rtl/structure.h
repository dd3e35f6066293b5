// 0.1.0 had block_depth() here.
#pragma once

#include "model/engine/chain.h"
#include "rtl/cells.h"
#include "rtl/emit/structure.h"

namespace mmalab::rtl {

using mmalab::block_depth;

}  // namespace mmalab::rtl
