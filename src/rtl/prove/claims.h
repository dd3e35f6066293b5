// What is to be shown of a netlist's RTL, block by block.
#pragma once

#include "rtl/emit/structure.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

struct Claim {
  enum class Kind {
    kMeetsSpecification,  // for legal inputs, the output is legal and as its specification says
    kNoOverflow,          // an adder's exact sum fits its width
    kProducts,            // a multiplier's array gives x * y, less what its truncation leaves out
  };

  Kind kind = Kind::kMeetsSpecification;
  std::string block;
  std::string subject;              // such as "maximum tree"
  std::vector<Instance> instances;  // all of one cell

  const Cell& cell() const { return instances.front().cell; }
};

std::vector<Claim> claims_of(const Netlist& netlist);

// The module `claim`, with the cell's inputs and the output holds_o, every bit of which is 1 for
// all inputs if the claim is true. Its sources are the package, blocks and specifications it needs.
inline constexpr const char* kClaimModule = "claim";
CellPort holds_port(const Claim& claim);
// Its other output, which is 0 for inputs that meet the claim's premises and are not zeros.
CellPort idle_port();
Sources claim_sources(const Claim& claim, const Sources& blocks);

// The multiplier array inside a multiplier's cell.
Cell array_cell(const Cell& multiplier);
// A multiplier that lacks the same partial products as the array, and has no other parameter.
Multiplier truncation_of(const Cell& array);

}  // namespace mmalab::rtl
