// The modules of rtl_models/ with the parameters that a netlist's blocks give them.
#pragma once

#include "model/netlist/netlist.h"

namespace mmalab::rtl {

// The two's complement bits that hold the wire's exponents, and 0.
int exponent_bits(const WireType& type);
// kind, negative and has_exponent.
inline constexpr int kTermFlagBits = 4;
int term_bits(const WireType& type);

// What a port carries, which tells a proof what to assume of it, or to show.
enum class Carries {
  kBits,
  kExponent,     // {has_exponent, exponent}
  kTerm,         // an infinity or a NaN has no exponent
  kAlignedTerm,  // any term may have one
  kRoundedTerm,  // a term with an exponent is normal, or subnormal at the least exponent
};

struct CellPort {
  std::string name;
  Carries carries = Carries::kBits;
  WireType type;  // plain bits have only a width
  int lanes = 1;
  bool is_twos = false;  // a term has its signed value, one bit wider, in place of the significand

  bool operator==(const CellPort&) const = default;

  int lane_bits() const;
  int lane_words() const { return (lane_bits() + 63) / 64; }
  int bits() const { return lanes * lane_bits(); }
};
CellPort bits_port(std::string name, int bits, int lanes = 1);

// Names with their values, in SystemVerilog.
using Bindings = std::vector<std::pair<std::string, std::string>>;

struct Cell {
  std::string module;
  Bindings parameters;
  std::vector<CellPort> inputs;
  CellPort output;
  // Of a block in two's complement: the ordinary one whose specification it meets.
  std::string plain_module;
  Bindings plain_parameters;

  bool operator==(const Cell&) const = default;

  // 0 if the parameter is left at its default.
  int number(std::string_view parameter) const;
  // Whether it is that module, or its form in two's complement.
  bool acts_as(std::string_view name) const { return module == name || plain_module == name; }
};

Cell decoder_cell(const Decoder& block);
Cell multiplier_cell(const Multiplier& block);
Cell max_exponent_cell(const Aligner& block);
Cell aligner_cell(const Aligner& block, const AlignerLane& lane);
Cell adder_cell(const Adder& block);
Cell rounder_cell(const Rounder& block);
// `has_specials` says that an infinity or a NaN can reach a fixed-point encoder.
Cell encoder_cell(const Encoder& block, bool has_specials = false);
// Of a lane that has an offset.
Cell offset_cell(const AlignerLane& lane);
Cell nan_rule_cell(const Encoder& block, const NanRule& rule);
Cell running_sum_cell(const RunningSum& block);

// The forms in two's complement of four of these cells.
Cell twos_decoder_cell(const Decoder& block);
Cell twos_aligner_cell(const Aligner& block, const AlignerLane& lane, bool takes_twos);
Cell twos_adder_cell(const Adder& block, bool gives_twos, bool has_bare_zero);
Cell twos_encoder_cell(const Encoder& block, bool has_specials);

}  // namespace mmalab::rtl
