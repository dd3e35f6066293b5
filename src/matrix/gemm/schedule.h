// What a GEMM kernel does around the matrix unit. docs/schedules.md places every rounding.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "matrix/kernels/formula.h"
#include "matrix/kernels/steps.h"
#include "model/formats/format.h"
#include "model/formats/rounding.h"

namespace mmalab {

// kAuto is kFirst if alpha and beta are 1 and the epilogue is a plain one, and kLast otherwise.
enum class COrder { kAuto, kFirst, kLast };
// kSerial takes each part through the epilogue, with the D so far as its c.
enum class SplitOrder { kAscending, kDescending, kTree, kSerial };
// alpha * sum + beta * c: beta * c is rounded, then one fused multiply-add, or two roundings.
enum class Epilogue { kFma, kSeparate };

// By default an element is one chain of blocks that starts from c, as `mmalab eval` computes it.
struct Schedule {
  std::optional<std::size_t> promote;  // products between additions into the separate sum
  std::size_t factor_block = 128;      // products, rows or columns that share an fp32 factor

  std::size_t split_k = 1;
  std::optional<std::size_t> split_align;  // a split's length is a multiple of this
  std::optional<Format> partial;           // format that each split's sum is stored in
  std::optional<Format> reduce;            // format of the running sum over the splits
  SplitOrder split_order = SplitOrder::kAscending;

  COrder c_order = COrder::kAuto;
  double alpha = 1;
  double beta = 1;
  Epilogue epilogue = Epilogue::kFma;
  std::optional<Format> out;  // of D, where it is not the accumulator's
  Rounding out_rounding = Rounding::kNearestEven;
  Overflow out_overflow = Overflow::kSatNone;

  std::vector<OrderStep> steps;             // the order of K inside each split
  std::optional<Formula> promotion;         // how factors enter, if not as fma(sa*sb,chain,s)
  std::optional<Formula> epilogue_formula;  // in place of `epilogue`

  bool operator==(const Schedule&) const = default;
};

// One setting of a schedule, as text.
struct ScheduleSetting {
  std::string name;
  std::string allowed;
  std::string meaning;
  std::string (*get)(const Schedule&);
  void (*set)(Schedule&, std::string_view value, std::span<const Format> custom);
};
const std::vector<ScheduleSetting>& schedule_settings();

// Throws Error for an unknown name or a bad value. A dash in `name` is read as an underscore.
void set_schedule(Schedule& schedule, std::string_view name, std::string_view value,
                  std::span<const Format> custom = {});

// Such as "promote=128,split_k=3,partial=bf16", on top of `base`. "" and "default" change nothing.
// "kernel=NAME" stands for that kernel's settings, which the others override.
Schedule parse_schedule(std::string_view text, std::span<const Format> custom = {},
                        Schedule base = {});
// What follows "kernel=", or ""; and the other settings.
std::pair<std::string, std::string> kernel_and_settings(std::string_view text);
// The settings that are not the default, as parse_schedule() reads them; or "default".
std::string schedule_text(const Schedule& schedule);

}  // namespace mmalab
