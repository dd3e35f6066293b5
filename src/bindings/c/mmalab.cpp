#include "mmalab.h"

#include "matrix/gemm/product.h"
#include "model/designs/catalog.h"
#include "model/designs/select.h"
#include "model/engine/ref.h"
#include "support/counts.h"

struct mmalab_unit {
  mmalab::NamedUnit named;
  std::vector<mmalab::Format> own_formats;  // the design's, which a schedule may name
  std::unique_ptr<mmalab::Engine> engine;
  std::string conversions;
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

Array matrix_at(const char* name, const double* values, int rows, int columns, bool by_columns) {
  if (by_columns) return transposed(matrix_at(name, values, columns, rows, false));
  const Shape shape{static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
  if (values == nullptr && checked_size(shape) > 0) throw Error(name, " is missing");
  return {.name = name,
          .format = fp64_format(),
          .item_bytes = sizeof(double),
          .shape = shape,
          .strides = c_order_strides(shape, sizeof(double)),
          .data = reinterpret_cast<const char*>(values)};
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
    const Design design = load_design(text_or_empty(arch));
    const NamedUnit named = select_unit(design, query);
    return new mmalab_unit{named, design.formats, make_ref_engine(named.unit)};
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
    const Unit& knobs = unit->named.unit;
    Dot dot{checked_codes("a", a, k, knobs.a), checked_codes("b", b, k, knobs.b),
            checked_codes("c", &c, 1, knobs.c_format()).front()};
    dot.position = position;
    if (knobs.scale) {
      const int scales = parts_in(k, knobs.scale->lanes);
      if (knobs.scale->scales_a())
        dot.scale_a = checked_codes("scale_a", scale_a, scales, knobs.scale->format);
      if (knobs.scale->scales_b())
        dot.scale_b = checked_codes("scale_b", scale_b, scales, knobs.scale->format);
    }
    *d = unit->engine->evaluate_one(dot);
    return 0;
  });
}

int mmalab_gemm(mmalab_unit* unit, const char* schedule, int by_columns, int m, int n, int k,
                const double* a, const double* b, const double* c, double* d, int threads) {
  using namespace mmalab;
  return guarded(-1, [&] {
    if (unit == nullptr) throw Error("the unit is missing");
    unit->conversions.clear();
    if (std::min({m, n, k, threads}) < 0) throw Error("m, n, k and threads cannot be negative");
    const std::size_t count = matrix_at("D", d, m, n, false).size();
    Operands operands{.a = matrix_at("A", a, m, k, by_columns != 0),
                      .b = matrix_at("B", b, k, n, by_columns != 0)};
    if (c != nullptr) operands.c = matrix_at("C", c, m, n, by_columns != 0);
    const Product product(operands, unit->named,
                          parse_schedule(text_or_empty(schedule), unit->own_formats));
    Array result = product.run({.threads = threads});
    result = convert_array(result, fp64_format(), {.must_be_exact = true}).array;
    result = in_c_order(by_columns != 0 ? transposed(result) : result);
    std::copy_n(reinterpret_cast<const double*>(result.data), count, d);
    for (const ConversionReport& report : product.reports()) {
      if (report.counts.changed() > 0) unit->conversions += report.text() + "\n";
    }
    return 0;
  });
}

const char* mmalab_conversions(const mmalab_unit* unit) {
  return unit != nullptr ? unit->conversions.c_str() : "";
}

const char* mmalab_error() {
  return mmalab::last_error.c_str();
}
