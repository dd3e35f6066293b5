#include "mmalab.h"

#include "model/designs/catalog.h"
#include "model/designs/select.h"
#include "model/engine/ref.h"

struct mmalab_unit {
  mmalab::Unit unit;
  std::unique_ptr<mmalab::Engine> engine;
};

namespace mmalab {
namespace {

thread_local std::string last_error;

// No exception may cross into C.
template <typename Result, typename Action>
Result guarded(Result on_failure, const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    last_error = error.what();
    return on_failure;
  }
}

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

std::vector<Code> checked_codes(const char* name, const Code* codes, int count,
                                const Format& format) {
  if (codes == nullptr) throw Error(name, " is missing");
  for (int i = 0; i < count; ++i) {
    if (low_bits(codes[i], format.bits()) == codes[i]) continue;
    throw Error(name, "[", i, "] is wider than the ", format.bits(), " bits of ", format.name);
  }
  return {codes, codes + count};
}

}  // namespace
}  // namespace mmalab

mmalab_unit* mmalab_open(const char* arch, const char* instr, const char* inputs, const char* acc,
                         const char* settings) {
  using namespace mmalab;
  return guarded<mmalab_unit*>(nullptr, [&] {
    UnitQuery query{.instr = text_or_empty(instr), .acc = text_or_empty(acc)};
    query.set_inputs(text_or_empty(inputs));
    std::string_view rest = settings != nullptr ? settings : "";
    for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
      query.settings.push_back(parse_setting(word));
    }
    const Unit unit = select_unit(load_design(text_or_empty(arch)), query).unit;
    return new mmalab_unit{unit, make_ref_engine(unit)};
  });
}

void mmalab_close(mmalab_unit* unit) {
  delete unit;
}

int mmalab_dot(mmalab_unit* unit, int k, const uint64_t* a, const uint64_t* b, uint64_t c,
               uint64_t* d) {
  return mmalab_dot_scaled(unit, k, a, b, c, nullptr, nullptr, 0, d);
}

int mmalab_dot_scaled(mmalab_unit* unit, int k, const uint64_t* a, const uint64_t* b, uint64_t c,
                      const uint64_t* scale_a, const uint64_t* scale_b, uint64_t position,
                      uint64_t* d) {
  using namespace mmalab;
  return guarded(-1, [&] {
    if (unit == nullptr || d == nullptr) throw Error("the unit or d is missing");
    if (k < 1) throw Error("k must be at least 1");
    const Unit& knobs = unit->unit;
    Dot dot{checked_codes("a", a, k, knobs.a), checked_codes("b", b, k, knobs.b),
            checked_codes("c", &c, 1, knobs.c_format()).front()};
    dot.position = position;
    if (knobs.scale) {
      const int scales = (k - 1) / knobs.scale->lanes + 1;
      if (knobs.scale->scales_a())
        dot.scale_a = checked_codes("scale_a", scale_a, scales, knobs.scale->format);
      if (knobs.scale->scales_b())
        dot.scale_b = checked_codes("scale_b", scale_b, scales, knobs.scale->format);
    }
    *d = unit->engine->evaluate_one(dot);
    return 0;
  });
}

const char* mmalab_error() {
  return mmalab::last_error.c_str();
}
