#include "sc/blocks/running_sum.h"

namespace mmalab::sc {

MmaRunningSum::MmaRunningSum(const sc_core::sc_module_name& module_name, const RunningSum& block)
    : Module(module_name),
      running_i("running_i", width_of(TermBits(block.carried))),
      term_o("term_o", block.output_type()),
      carried_(block.carried) {
  if (block.start) start_i.emplace("start_i", *block.start);

  SC_METHOD(select);
  reads(resume_i, running_i, start_i);
  drives(term_o);
}

void MmaRunningSum::select() {
  const TermBits term = Bits(resume_i.read(), 0, 1).any()
                            ? unpacked({running_i.read(), 0, running_i.width()}, carried_)
                        : start_i ? start_i->read()
                                  : TermBits::zero(false);
  const int padding = term_o.read().frac_bits - term.frac_bits;
  term_o.write({term.kind, term.negative, term.exponent, term.significand.padded(padding)});
}

}  // namespace mmalab::sc
