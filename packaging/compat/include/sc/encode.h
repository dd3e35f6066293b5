// The encoder as a module. blocks/encode.h has its contract.
#pragma once

#include "blocks/encode.h"
#include "sc/bus.h"

namespace mmalab::sc {

template <typename Word>
class ResultEncoder : public sc_core::sc_module {
 public:
  sc_core::sc_in<TermBus<Word>> terms_i{"terms_i"};
  sc_core::sc_out<Code> d_o{"d_o"};

  SC_HAS_PROCESS(ResultEncoder);

  ResultEncoder(const sc_core::sc_module_name& module_name, const Encoder& block, int lane)
      : sc_module(module_name), block_(block), lane_(lane) {
    SC_METHOD(update);
    sensitive << terms_i;
  }

 private:
  void update() {
    const auto& terms = terms_i.read().lanes;
    d_o.write(encode(block_, terms.empty() ? Term<Word>{} : terms.at(lane_)));
  }

  const Encoder& block_;
  int lane_;
};

}  // namespace mmalab::sc
