// For each target of 0.1.0, code that needs its library. What is slow to run is only linked.
#include "blocks/value.h"
#include "compare/changes.h"
#include "cosim/cosim.h"
#include "cost/cost.h"
#include "designs/catalog.h"
#include "designs/set_unit.h"
#include "emulation/words.h"
#include "engine/ref.h"
#include "explain/read_value.h"
#include "fast/fast.h"
#include "fast/matrix.h"
#include "gemm/gemm.h"
#include "gemm/workers.h"
#include "matrix/matrix_file.h"
#include "probe/space.h"
#include "prove/claims.h"
#include "replay/replay.h"
#include "rtl/top_module.h"
#include "sc/engine.h"
#include "stimulus/stimulus.h"
#include "support/text.h"
#include "vectors/set_header.h"
#include "verify/verify.h"

using namespace mmalab;

// A reference that the compiler cannot drop. The linker drops it with the function that holds it.
#define LINK(expression) \
  if (volatile bool never = false; never) static_cast<void>(expression)

namespace {

Unit unit() {
  return default_unit(Wiring::kFused);
}

bool doubles_one(Engine& engine) {
  return engine.evaluate_one({.a = {0x3c00}, .b = {0x4000}}) == 0x40000000;
}

}  // namespace

bool use_support() {
  return to_hex(255, 8) == "ff";
}
bool use_formats() {
  return format_named("fp16").bits() == 16;
}
bool use_blocks() {
  return to_double(format_named("fp16"), 0x4000) == 2;
}
bool use_netlist() {
  struct EveryBlock {
    bool operator()(const Decoder&) const { return true; }
    bool operator()(const Multiplier&) const { return false; }
    bool operator()(const Aligner&) const { return false; }
    bool operator()(const Adder&) const { return false; }
    bool operator()(const Rounder&) const { return false; }
  };
  return std::visit(EveryBlock{}, expand(unit()).nodes.front().block);
}
bool use_engine() {
  return doubles_one(*make_ref_engine(unit()));
}
bool use_sc() {
  return doubles_one(*make_sc_engine(unit()));
}
bool use_fast() {
  return doubles_one(*make_fast_engine(unit())) && Matrix(2, 3, unit().a).transposed().rows() == 3;
}
bool use_vectors() {
  return parse_header("arch=h100 a=fp16 b=fp16 acc=fp32", {}).arch == "h100";
}
bool use_designs() {
  const Design design = load_design("h100");
  return header_for(select_unit(design, {}), design).arch == "h100";
}
bool use_stimulus() {
  return make_stimulus(unit(), 1, 3).size() == 3;
}
bool use_explain() {
  return read_value("2", unit().a).code == 0x4000;
}
bool use_replay() {
  LINK(replay({}));
  return use_designs();
}
bool use_gemm() {
  const Matrix a(2, 2, unit().a);
  return gemm({.unit = unit(), .a = a, .b = a}).rows() == 2 &&
         thread_count(GemmOptions{.threads = 3}) == 3;
}
bool use_matrix() {
  LINK(read_matrix_file("a.safetensors"));
  return use_gemm() && use_designs();
}
bool use_emulation() {
  return bits_per_word(unit().a) > 0 && use_matrix();
}
bool use_verify() {
  return sample_of(10, 3, 1).size() == 3 && use_matrix() && use_explain();
}
bool use_compare() {
  return !one_knob_changes(unit()).empty() && use_fast() && use_stimulus();
}
bool use_probe() {
  return !axes_of(unit()).empty() && use_gemm() && use_designs();
}
bool use_rtl() {
  return !rtl::datapath_text(expand(unit())).empty() && use_stimulus();
}
bool use_prove() {
  return !rtl::claims_of(expand(unit())).empty();
}
bool use_cost() {
  LINK(rtl::estimate_cost(expand(unit())));
  return use_rtl();
}
bool use_cosim() {
  LINK(rtl::make_cosim_engine(unit(), rtl::builtin_implementation()));
  return use_sc();
}
