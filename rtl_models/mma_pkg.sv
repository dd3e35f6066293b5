// What all blocks share.
//
// Between blocks travels a term, a packed struct with these fields from the top:
//
//   kind          2 bits         kind_e
//   negative      1 bit
//   has_exponent  1 bit
//   exponent      ExpBits        two's complement, unbiased; 0 if the term has none
//   significand   SigBits        unsigned; 0 for an infinity, a NaN or a term with no exponent
//
// A finite term's value is significand * 2^(exponent - FracBits), where FracBits belongs to the
// wire. Products and sums are not normalised. A NaN is never negative. Ports are flat vectors,
// because the widths are parameters and Yosys has no type parameters.
//
// Between the blocks named *_twos a term has one more bit: in place of the significand stands the
// signed value, in two's complement.
package mma_pkg;

  typedef enum logic [1:0] {
    Finite   = 2'd0,
    Infinite = 2'd1,
    Nan      = 2'd2
  } kind_e;

  // Which codes of a floating-point format are NaN.
  typedef enum logic [1:0] {
    NanIeee,          // the top exponent with any fraction but 0
    NanAllOnes,       // the largest magnitude, with either sign
    NanNegativeZero,  // the sign bit alone
    NanNone
  } nan_codes_e;

  // The modes of IEEE P3109.
  typedef enum logic [3:0] {
    TowardZero,
    NearestEven,
    NearestAway,
    Up,
    Down,
    ToOdd,
    StochasticA,
    StochasticB,
    StochasticC
  } rounding_e;

  // What becomes of a rounded value beyond the largest finite one.
  typedef enum logic [2:0] {
    ToInfinity,    // infinity in every mode; without one NaN; without that the largest value
    SatNone,       // IEEE 754: infinity, unless the mode rounds toward zero there
    SatFinite,     // the largest value, for infinite terms too
    SatPropagate,  // the largest value, but infinite terms stay
    SatNone41      // as SatNone, but NaN where there is no infinity
  } overflow_e;

  // Which results count as below the least normal value, for flushing.
  typedef enum logic [1:0] {
    OnGrid,          // the ordinary rounding gives a subnormal
    BeforeRounding,  // the exact value is below it
    AfterRounding    // the value, rounded to full precision with an unbounded exponent, is below it
  } tininess_e;

  function automatic integer larger(input integer x, input integer y);
    larger = x > y ? x : y;
  endfunction

  // The width of the shortest two's complement number that holds both value and -value.
  function automatic integer signed_bits(input integer value);
    signed_bits = $clog2((value < 0 ? -value : value) + 1) + 1;
  endfunction

  // Whether a cut magnitude gains one in its last place, in a mode that is not stochastic. `guard`
  // is the first bit lost, and `sticky` the OR of the rest.
  function automatic logic rounds_away(input logic [3:0] mode, input logic negative,
                                       input logic odd, input logic guard, input logic sticky);
    case (mode)
      mma_pkg::NearestEven: rounds_away = guard && (sticky || odd);
      mma_pkg::NearestAway: rounds_away = guard;
      mma_pkg::Up:          rounds_away = (guard || sticky) && !negative;
      mma_pkg::Down:        rounds_away = (guard || sticky) && negative;
      mma_pkg::ToOdd:       rounds_away = (guard || sticky) && !odd;
      default:              rounds_away = 1'b0;
    endcase
  endfunction

endpackage
