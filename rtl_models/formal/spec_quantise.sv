// magnitude / 2^places, rounded to an integer by the definitions of IEEE P3109: the quotient is
// formed exactly, and its fraction is compared with one half. `places` is at least -Headroom.
module spec_quantise #(
  parameter int Bits = 8, Headroom = 0, RandomBits = 0,
  parameter logic [3:0] Mode = 0
) (
  input  logic        [Bits-1:0]        magnitude_i,
  input  logic signed [31:0]            places_i,
  input  logic                          negative_i,
  input  logic                          one_is_even_i,  // on a grid of powers of two
  input  logic        [RandomBits:0]    random_i,
  output logic        [Bits+Headroom:0] rounded_o
);

  // Every quotient below 2^-(RandomBits + 2) rounds alike, so `places` can stop at Point.
  localparam int Point = Bits + RandomBits + 2;
  localparam logic [Point-1:0] Half = {1'b1, {(Point - 1){1'b0}}};

  wire [$clog2(Point+Headroom+1)-1:0] lift = places_i > Point ? 0 : Point - places_i;

  logic [Bits+Headroom-1:0] whole;
  logic [Point-1:0]         fraction;
  assign {whole, fraction} = (Bits + Headroom + Point)'(magnitude_i) << lift;

  // fraction * 2^RandomBits, as its own whole part and fraction.
  logic [RandomBits+1:0] chances;
  logic [Point-1:0]      rest;
  assign {chances, rest} = (RandomBits + 2 + Point)'(fraction) << RandomBits;

  wire odd = whole[0] && !one_is_even_i;
  wire [RandomBits+1:0] needed = (65'd1 << RandomBits) - random_i;
  logic away;

  always_comb begin
    case (Mode)
      mma_pkg::NearestEven: away = fraction > Half || (fraction == Half && odd);
      mma_pkg::NearestAway: away = fraction >= Half;
      mma_pkg::Up:          away = fraction != 0 && !negative_i;
      mma_pkg::Down:        away = fraction != 0 && negative_i;
      mma_pkg::ToOdd:       away = fraction != 0 && !odd;
      mma_pkg::StochasticA: away = chances >= needed;
      mma_pkg::StochasticB: away = chances + (rest >= Half) >= needed;
      mma_pkg::StochasticC: away = chances + (rest > Half || (rest == Half && chances[0])) >= needed;
      default:              away = 1'b0;
    endcase
  end

  assign rounded_o = whole + away;

endmodule
