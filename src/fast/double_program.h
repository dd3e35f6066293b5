// A netlist as steps on doubles.
//
// A wire is two doubles: its value, which carries the sign, infinities and NaN as IEEE 754 does,
// and its weight (see double_codes.h). Every step is made of operations that are exact unless a
// value needs more than a double has. So if the processor's inexact flag stays clear, the result is
// the netlist's; if it rises, the result is thrown away.
#pragma once

#include <array>
#include <cmath>
#include <variant>

#include "fast/operand_rules.h"

namespace mmalab {

// Where a step finds a term. Products of the operands are formed where they are used.
struct Source {
  enum class From { kWire, kProduct, kScaleProduct };

  From from = From::kWire;
  int index = 0;  // of the wire, or of the lane
};

// Gives a decoded or rounded wire its weight.
struct WeighStep {
  int wire = 0;
  WeightRange range;
};

struct MultiplyStep {
  Source x;
  std::optional<Source> y;  // without it, the rules are applied to x
  int result = 0;
  bool normalise = false;
  double infinite_from = 0;  // 0 for never
  double zero_below = 0;
};

struct Addend {
  int wire = 0;
  double kept = 1;  // 2^(this lane's kept bits - the window's)
  double unkept = 1;
  double drop_below = 0;  // it is dropped if its weight is below this times the common one
  double offset = 1;      // its weight counts so many times in finding the common one
};

// An aligner and its adder.
struct SumStep {
  std::vector<int> products;
  std::vector<Addend> addends;
  int result = 0;
  std::optional<Rounding> rounding;  // nothing if the window loses no bit
  bool weighs_result = false;
  bool fixed_point = false;
  double floor = 0;    // the least common weight
  double window = 1;   // 2^F
  double modulus = 0;  // of an adder that wraps, in units of the window's last bit
  double product_offset = 1;
  double start = -0.0;  // of the sum; +0 makes a sum of zeros positive
  bool ones_complement = false;
  std::optional<int> sign_wire;  // gives its reference sign
};

struct RoundStep {
  int input = 0;
  int result = 0;
  Rounding mode = Rounding::kTowardZero;
  double least_normal = 1;
  double precision = 1;  // 2^fraction bits
  double top_power = 1;  // nothing below it can overflow
  double largest = 1;
  double zero = 0;  // added to the result: -0 changes nothing, and +0 takes a zero's sign
  bool flush = false;
  std::array<double, 2> overflowed{};  // what a positive value becomes, and a negative one
  std::array<double, 2> infinite{};
  int random_input = 0;
  double random_range = 1;  // 2^random bits
  double least_power =
      1;  // that sets the last place: least_normal, or less to flush after rounding
};

// What passing through a code does to a floating-point value.
struct RecodeStep {
  int input = 0;
  int result = 0;
  double flush_below = 0;
  double zero = 0;
  double nan = 0;
};

// What passing through a code does to a fixed-point value: it wraps, or is clamped, to [-half,
// half).
struct LimitStep {
  int input = 0;
  int result = 0;
  double half = 1;
  bool saturate = false;
  double last_place = 1;
};

using DoubleStep = std::variant<WeighStep, MultiplyStep, SumStep, RoundStep, RecodeStep, LimitStep>;

// Wire 0 is c before a block and d after it.
struct DoubleProgram {
  std::vector<DoubleStep> steps;
  int wires = 1;
  // The program holds only while the largest weights of a and of b have a product of at most this.
  double product_limit = INFINITY;
  bool has_signed_zeros = false;  // d can be -0
};

// Nothing if the netlist needs what the steps lack. With `bounded`, the program may leave out the
// overflow of products and set a product_limit instead. Every NaN is alike to it.
std::optional<DoubleProgram> compile_doubles(const Netlist& netlist, const OperandRules& operands,
                                             bool bounded);

}  // namespace mmalab
