#include "sc/blocks/aligner.h"

#include "support/text.h"

namespace mmalab::sc {

MmaAligner::MmaAligner(const sc_core::sc_module_name& module_name, const Aligner& block)
    : Module(module_name), max_exponent_("u_max_exponent", block) {
  for (const AlignerLane& lane : block.lanes) {
    terms_i.emplace_back(concat("terms_i", terms_i.size()).c_str(), lane.input);
  }
  const WireType type = block.output_type();
  for (int i = 0; i < std::ssize(terms_i); ++i) {
    max_exponent_.exponents_i[i](terms_i[i], &TermBits::exponent);

    auto& lane = make<MmaAlign>(concat("lane", i), block, i, type);
    lane.term_i(terms_i[i]);
    lane.max_exponent_i(max_exponent_.max_exponent_o);
    if (lane.reference_i && block.sign_lane) lane.reference_i->bind(terms_i[*block.sign_lane]);
    lanes_.push_back(&lane);
  }
}

void MmaAligner::list_nets(std::vector<Net>& list) const {
  list.push_back({"max_exponent", max_exponent_.max_exponent_o.view()});
}

}  // namespace mmalab::sc
