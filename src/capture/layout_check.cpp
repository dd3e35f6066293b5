#include "capture/layout_check.h"

#include <bit>

#include "capture/batch.h"
#include "model/blocks/convert.h"
#include "model/blocks/value.h"
#include "support/random.h"

namespace mmalab::capture {
namespace {

Code code_of_integer(const Format& format, int value) {
  if (format.is_integer()) return low_bits(static_cast<Code>(value), format.bits());
  if (!format.has_zero) return format.bias + std::countr_zero(static_cast<unsigned>(value));
  const Format& fp64 = fp64_format();
  return convert(std::bit_cast<Code>(static_cast<double>(value)), fp64, format);
}

// A row of A or a column of B.
struct IntegerLine {
  std::vector<int> values;  // with their scales applied
  std::vector<Code> codes;
  std::vector<Code> scales;
};

// Even e2m1 holds -3 to 3, and 64 such products stay within fp16's exact integers. Integer formats
// use their whole range, which also tells signed from unsigned.
IntegerLine draw_integer_line(const Format& format, const std::optional<BlockScale>& scale,
                              int depth, RandomStream& random) {
  const int low = !format.is_integer() ? -3 : format.is_signed ? -128 : 0;
  const int high = format.is_integer() ? low + 255 : 3;
  IntegerLine line;
  int factor = 1;
  for (int k = 0; k < depth; ++k) {
    if (scale && k % scale->lanes == 0) {
      factor = 1 << random.between(0, 2);
      line.scales.push_back(code_of_integer(scale->format, factor));
    }
    const int value = random.between(low, high);
    line.values.push_back(value * factor);
    line.codes.push_back(code_of_integer(format, value));
  }
  return line;
}

// Fills one job, and adds its D to `exact`, row by row.
void fill_with_integers(const Instruction& instruction, int depth, int job, Batch& batch,
                        std::vector<int>& exact) {
  const RowFormats& formats = instruction.formats;
  RandomStream random(1, job);
  std::vector<IntegerLine> columns;
  for (int column = 0; column < instruction.n; ++column) {
    columns.push_back(draw_integer_line(formats.b, formats.scale, depth, random));
    batch.set_column(job, column, columns.back().codes, columns.back().scales);
  }
  for (int row = 0; row < instruction.m; ++row) {
    const IntegerLine a = draw_integer_line(formats.a, formats.scale, depth, random);
    batch.set_row(job, row, a.codes, a.scales);
    for (int column = 0; column < instruction.n; ++column) {
      int sum = random.between(-100, 100);
      batch.set_c(job, row, column, code_of_integer(formats.c, sum));
      for (int k = 0; k < depth; ++k) sum += a.values[k] * columns[column].values[k];
      exact.push_back(sum);
    }
  }
}

void check_chain(Backend& device, const Instruction& instruction, int steps) {
  constexpr int kJobs = 3;
  constexpr std::size_t kMostShown = 6;
  Batch batch(instruction, kJobs, steps);
  std::vector<int> exact;
  for (int job = 0; job < kJobs; ++job) {
    fill_with_integers(instruction, steps * instruction.k, job, batch, exact);
  }
  batch.run(device);

  std::vector<std::string> faults;
  for (int i = 0; i < static_cast<int>(exact.size()); ++i) {
    const int job = i / instruction.n / instruction.m;
    const int row = i / instruction.n % instruction.m;
    const int column = i % instruction.n;
    const Code d = batch.d(job, row, column);
    if (to_double(instruction.formats.d, d) == exact[i]) continue;
    faults.push_back(concat("D(", row, ", ", column, ") of job ", job, " is ",
                            decimal_text(instruction.formats.d, d), ", not ", exact[i]));
  }
  if (faults.empty()) return;
  const std::size_t wrong = faults.size();
  faults.resize(std::min(wrong, kMostShown));
  throw Error("the layout check of ", instruction.spelling, " failed, so nothing is captured with ",
              "it: ", wrong, " of ", exact.size(),
              " exact sums are wrong at K = ", steps * instruction.k, "; ", join(faults, "; "));
}

}  // namespace

void check_layout(Backend& device, const Instruction& instruction) {
  // One instruction first, so that a fault of the chain is told from one of the layout.
  for (const int steps : {1, 2}) check_chain(device, instruction, steps);
}

}  // namespace mmalab::capture
