#include "rtl/emit/cells.h"

#include <utility>

namespace mmalab::rtl {
namespace {

using Binding = Bindings::value_type;

Binding number(const char* name, int value) {
  return {name, concat(value)};
}

Binding truth(const char* name, bool value) {
  return {name, value ? "1'b1" : "1'b0"};
}

Binding code(const char* name, Code value) {
  return {name, "64'h" + to_hex(value, std::max(bit_length(value), 1))};
}

Binding mode(Rounding rounding) {
  constexpr std::array kNames{"TowardZero", "NearestEven", "NearestAway", "Up",         "Down",
                              "ToOdd",      "StochasticA", "StochasticB", "StochasticC"};
  return {"Mode", concat("mma_pkg::", kNames[static_cast<int>(rounding)])};
}

Binding overflow_rule(Overflow overflow) {
  constexpr std::array kNames{"ToInfinity", "SatNone", "SatFinite", "SatPropagate", "SatNone41"};
  return {"Overflow", concat("mma_pkg::", kNames[static_cast<int>(overflow)])};
}

Binding nan_codes(NanCodes codes) {
  constexpr std::array kNames{"NanIeee", "NanAllOnes", "NanNegativeZero", "NanNone"};
  return {"NanCodes", concat("mma_pkg::", kNames[static_cast<int>(codes)])};
}

CellPort exponent_port(std::string name, const WireType& type, int lanes = 1) {
  return {std::move(name),
          Carries::kExponent,
          {.min_exponent = type.min_exponent, .max_exponent = type.max_exponent},
          lanes};
}

// Blocks that people have copied and edited need a newer parameter only where a design uses it.
Cell with_used(Cell cell, std::initializer_list<Binding> parameters) {
  for (const Binding& parameter : parameters) {
    if (parameter.second != "0" && parameter.second != "1'b0") cell.parameters.push_back(parameter);
  }
  return cell;
}

WireType with_offset(const AlignerLane& lane) {
  return {.min_exponent = lane.input.min_exponent + lane.offset,
          .max_exponent = lane.input.max_exponent + lane.offset};
}

Cell twos_form(Cell cell, std::string module, bool takes_twos, bool gives_twos) {
  cell.plain_module = std::exchange(cell.module, std::move(module));
  cell.plain_parameters = cell.parameters;
  cell.inputs.front().is_twos = takes_twos;
  cell.output.is_twos = gives_twos;
  return cell;
}

}  // namespace

int Cell::number(std::string_view parameter) const {
  for (const auto& [name, value] : parameters) {
    if (name == parameter) return static_cast<int>(parse_integer(value).value());
  }
  return 0;
}

int exponent_bits(const WireType& type) {
  const int reach = std::max({type.max_exponent, -type.min_exponent - 1, 0});
  return bit_length(static_cast<std::uint64_t>(reach)) + 1;
}

int term_bits(const WireType& type) {
  return kTermFlagBits + exponent_bits(type) + type.width();
}

int CellPort::lane_bits() const {
  if (carries == Carries::kBits) return type.width();
  return carries == Carries::kExponent ? 1 + exponent_bits(type)
                                       : term_bits(type) + (is_twos ? 1 : 0);
}

CellPort bits_port(std::string name, int bits, int lanes) {
  return {std::move(name), Carries::kBits, {.int_bits = bits}, lanes};
}

Cell decoder_cell(const Decoder& block) {
  const Format& format = block.format;
  const WireType type = decoded_type(format);
  Cell cell{"mma_decode_integer",
            {truth("Signed", format.is_signed), number("Bits", format.integer_bits)},
            {bits_port("code_i", format.bits())},
            {"term_o", Carries::kTerm, type}};
  if (format.is_integer()) return cell;
  cell.module = "mma_decode";
  cell.parameters = {
      truth("Signed", format.is_signed),    number("FieldBits", format.exp_bits),
      number("FracBits", format.frac_bits), number("PaddingBits", format.padding_bits),
      number("Bias", format.bias),          truth("HasInfinity", format.has_infinity),
      nan_codes(format.nan_codes),          truth("HasZero", format.has_zero),
      truth("Flush", block.flush),          number("ExpBits", exponent_bits(type))};
  return with_used(cell, {number("UnusedBits", format.unused_bits)});
}

Cell multiplier_cell(const Multiplier& block) {
  const WireType type = block.output_type();
  const Cell cell{"mma_multiply",
                  {number("XExpBits", exponent_bits(block.x)), number("XSigBits", block.x.width()),
                   number("YExpBits", exponent_bits(block.y)), number("YSigBits", block.y.width()),
                   number("ExpBits", exponent_bits(type)), number("SigBits", type.width()),
                   number("FracBits", block.raw_frac_bits()), truth("Normalise", block.normalise),
                   truth("HasOverflow", block.infinite_from.has_value()),
                   number("InfiniteFrom", block.infinite_from.value_or(0)),
                   truth("HasFlush", block.zero_below.has_value()),
                   number("ZeroBelow", block.zero_below.value_or(0))},
                  {{"x_i", Carries::kTerm, block.x}, {"y_i", Carries::kTerm, block.y}},
                  {"term_o", Carries::kTerm, type}};
  return with_used(
      cell, {number("XIgnored", block.x_ignored_bits), number("YIgnored", block.y_ignored_bits),
             number("DroppedColumns", block.dropped_columns)});
}

Cell offset_cell(const AlignerLane& lane) {
  const WireType type = with_offset(lane);
  return {"mma_offset_exponent",
          {number("InExpBits", exponent_bits(lane.input)), number("ExpBits", exponent_bits(type)),
           number("Offset", lane.offset)},
          {exponent_port("exponent_i", lane.input)},
          exponent_port("exponent_o", type)};
}

Cell max_exponent_cell(const Aligner& block) {
  const WireType type = block.output_type();
  WireType span = type;
  for (const AlignerLane& lane : block.lanes) {
    span.min_exponent = std::min(span.min_exponent, with_offset(lane).min_exponent);
    span.max_exponent = std::max(span.max_exponent, with_offset(lane).max_exponent);
  }
  const int lanes = static_cast<int>(block.lanes.size());
  // A floor that no exponent is below does nothing, and may not fit the wires.
  const bool has_floor = block.floor && *block.floor > span.min_exponent;
  return {"mma_max_exponent",
          {number("Lanes", lanes), number("InExpBits", exponent_bits(span)),
           number("ExpBits", exponent_bits(type)), truth("HasFloor", has_floor),
           number("Floor", has_floor ? *block.floor : 0), truth("FixedPoint", block.fixed_point)},
          {exponent_port("exponents_i", span, lanes)},
          exponent_port("max_exponent_o", type)};
}

Cell aligner_cell(const Aligner& block, const AlignerLane& lane) {
  const WireType type = block.output_type();
  Cell cell{
      "mma_align",
      {number("InExpBits", exponent_bits(lane.input)), number("InSigBits", lane.input.width()),
       number("InFracBits", lane.input.frac_bits), number("ExpBits", exponent_bits(type)),
       number("SigBits", type.width()), number("FracBits", type.frac_bits),
       number("KeptBits", lane.kept_bits), number("Lift", block.lift(lane)), mode(block.rounding),
       truth("HasDrop", lane.drop_beyond.has_value()),
       number("DropBeyond", lane.drop_beyond.value_or(0))},
      {{"term_i", Carries::kTerm, lane.input}, exponent_port("max_exponent_i", type)},
      {"term_o", Carries::kAlignedTerm, type}};
  if (lane.offset != 0) {
    const int bits = std::max(
        {exponent_bits(lane.input), exponent_bits(with_offset(lane)), exponent_bits(type)});
    cell.parameters.push_back(number("ShiftBits", bits));
  }
  if (!block.ones_complement) return cell;
  cell.module = "mma_align_complement";
  std::erase(cell.parameters, mode(block.rounding));
  cell.inputs.push_back(bits_port("reference_i", 1));
  return cell;
}

Cell adder_cell(const Adder& block) {
  const WireType type = block.output_type();
  const Cell cell{
      "mma_add",
      {number("Terms", block.terms), number("ExpBits", exponent_bits(type)),
       number("InSigBits", block.input.width()), number("SumBits", block.sum_bits()),
       number("SigBits", type.width()), truth("CancelsNegative", block.cancels_negative)},
      {{"terms_i", Carries::kAlignedTerm, block.input, block.terms}},
      {"term_o", Carries::kTerm, type}};
  return with_used(cell, {truth("FromZero", block.from_zero)});
}

Cell rounder_cell(const Rounder& block) {
  const Grid& grid = block.grid;
  const int random_bits = is_stochastic(block.mode) ? block.random_bits : 0;
  Cell cell{
      "mma_round",
      {number("InExpBits", exponent_bits(block.input)), number("InSigBits", block.input.width()),
       number("InFracBits", block.input.frac_bits), number("ExpBits", exponent_bits(grid.type())),
       number("FracBits", grid.frac_bits), number("MinExponent", grid.min_exponent),
       number("MaxExponent", grid.max_exponent), code("MaxSignificand", grid.max_significand),
       truth("HasInfinity", grid.has_infinity), truth("HasNan", grid.has_nan),
       truth("OddBias", grid.bias % 2 != 0), mode(block.mode), overflow_rule(block.overflow),
       truth("Flush", block.flush), truth("SignedZero", block.signed_zero),
       number("RandomBits", random_bits)},
      {{"term_i", Carries::kTerm, block.input}, bits_port("random_i", std::max(random_bits, 1))},
      {"term_o", Carries::kRoundedTerm, grid.type()}};
  if (block.rounds_to_subnormals()) return cell;
  const bool is_before = block.tininess == Tininess::kBeforeRounding;
  cell.parameters.emplace_back("Tininess",
                               is_before ? "mma_pkg::BeforeRounding" : "mma_pkg::AfterRounding");
  return cell;
}

Cell running_sum_cell(const RunningSum& block) {
  const WireType type = block.output_type();
  const WireType start = block.start.value_or(block.carried);
  return {"mma_running_sum",
          {number("StartExpBits", exponent_bits(start)), number("StartSigBits", start.width()),
           number("StartShift", type.frac_bits - start.frac_bits),
           number("CarriedExpBits", exponent_bits(block.carried)),
           number("CarriedSigBits", block.carried.width()),
           number("CarriedShift", type.frac_bits - block.carried.frac_bits),
           number("ExpBits", exponent_bits(type)), number("SigBits", type.width())},
          {bits_port("resume_i", 1),
           {"start_i", Carries::kTerm, start},
           {"carried_i", Carries::kTerm, block.carried}},
          {"term_o", Carries::kTerm, type}};
}

Cell nan_rule_cell(const Encoder& block, const NanRule& rule) {
  const int bits = block.format.bits();
  return {"mma_nan_rule",
          {number("Terms", rule.terms), number("Bits", bits), truth("AsSum", rule.as_sum),
           truth("PassesC", rule.passes_c), code("Code", rule.code)},
          {bits_port("watched_i", 3, rule.terms), bits_port("is_nan_i", 1), bits_port("c_i", bits),
           bits_port("code_i", bits)},
          bits_port("code_o", bits)};
}

Cell encoder_cell(const Encoder& block, bool has_specials) {
  const Format& format = block.format;
  if (format.is_integer()) {
    const Cell cell{"mma_encode_integer",
                    {number("InSigBits", block.input.width()), number("Bits", format.integer_bits),
                     truth("Saturate", block.saturate)},
                    {{"term_i", Carries::kTerm, block.input}},
                    bits_port("code_o", format.bits())};
    return has_specials ? with_used(cell, {truth("HasSpecials", true), code("NanCode", block.nan)})
                        : cell;
  }
  const Code infinity =
      format.has_infinity ? format.code_of(false, format.max_finite_magnitude() + 1) : 0;
  return {"mma_encode",
          {number("InExpBits", exponent_bits(block.input)),
           number("InSigBits", block.input.width()), number("FieldBits", format.exp_bits),
           number("FracBits", format.frac_bits), number("PaddingBits", format.padding_bits),
           number("Bias", format.bias), truth("HasNegativeZero", format.has_negative_zero()),
           code("InfinityCode", infinity), code("NanCode", block.nan)},
          {{"term_i", Carries::kRoundedTerm, block.input}},
          bits_port("code_o", format.bits())};
}

Cell twos_decoder_cell(const Decoder& block) {
  return twos_form(decoder_cell(block), "mma_decode_twos", false, true);
}

Cell twos_aligner_cell(const Aligner& block, const AlignerLane& lane, bool takes_twos) {
  const WireType& input = lane.input;
  Cell cell = twos_form(aligner_cell(block, lane), "mma_align_twos", takes_twos, true);
  cell.parameters = {
      number("InExpBits", exponent_bits(input)), number("InSigBits", input.width()),
      number("InFracBits", input.frac_bits),     number("SigBits", cell.output.type.width()),
      number("FracBits", block.frac_bits),       number("MinExponent", input.min_exponent),
      number("MaxExponent", input.max_exponent), truth("InTwos", takes_twos)};
  return cell;
}

Cell twos_adder_cell(const Adder& block, bool gives_twos, bool has_bare_zero) {
  Cell cell = twos_form(with_used(adder_cell(block), {truth("BareZero", has_bare_zero)}),
                        "mma_add_twos", true, gives_twos);
  std::erase(cell.parameters, number("ExpBits", 1));
  return with_used(cell, {truth("OutTwos", gives_twos)});
}

Cell twos_encoder_cell(const Encoder& block, bool has_specials) {
  return twos_form(encoder_cell(block, has_specials), "mma_encode_twos", true, false);
}

}  // namespace mmalab::rtl
