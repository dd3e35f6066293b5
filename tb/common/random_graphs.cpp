#include "model/netlist/changes.h"
#include "support/random.h"
#include "tb/common/test_units.h"

namespace mmalab {
namespace {

// Products, then a first level that gathers them, then perhaps a running sum, and then c.
class GraphDraw {
 public:
  GraphDraw(std::uint64_t seed, std::uint64_t attempt)
      : random_(seed, attempt), is_fixed_(seed % 5 == 4), has_running_sum_(seed % 3 == 2) {}

  Unit unit() {
    draw_knobs();
    std::string terms = gathered(products());
    terms = has_running_sum_ ? with_running_sum(terms) : terms + ", c";
    put("d", "encode", result(terms));
    if (!has_running_sum_ && random_.one_in(2)) draw_nan_rules();
    settings_.push_back({"graph", join(parameters_, "; ")});
    const std::vector<Format> own{
        {.name = "q12_8", .frac_bits = 8, .integer_bits = 20},
        {.name = "q40_24", .frac_bits = 24, .integer_bits = 64},
        {.name = "uq2_3", .is_signed = false, .frac_bits = 3, .integer_bits = 5}};
    return with_settings(default_unit(Wiring::kGraph), settings_, own);
  }

 private:
  using Words = std::vector<std::string>;

  std::string word(const Words& words) { return random_.pick(words); }
  std::string number(int low, int high) { return concat(random_.between(low, high)); }
  std::string rounding() { return word(names_in(kRoundingNames)); }

  void put(const std::string& block, const char* parameter, const std::string& value) {
    parameters_.push_back(concat(block, ".", parameter, "=", value));
  }
  void maybe_put(int one_in, const std::string& block, const char* parameter,
                 const std::string& value) {
    if (random_.one_in(one_in)) put(block, parameter, value);
  }
  void maybe_set(int one_in, const char* knob, const std::string& value) {
    if (random_.one_in(one_in)) settings_.push_back({knob, value});
  }

  void draw_knobs() {
    const Words narrow{"e4m3", "e3m2", "e2m1", "mxint8", "int4", "uq2_3", "fp16"};
    const Words any{"fp16", "fp16",        "bf16",   "e4m3", "e5m2",
                    "e2m3", "binary8p4se", "mxint8", "uq2_3"};
    lanes_ = 2 * random_.between(1, 4);
    acc_ = is_fixed_ ? word({"q12_8", "q40_24", "int32", "int64"})
                     : word({"fp32", "fp32", "fp16", "fp16", "bf16", "e5m2", "binary12p7se"});
    settings_ = {{"a", word(is_fixed_ ? narrow : any)},
                 {"b", word(is_fixed_ ? narrow : any)},
                 {"acc", acc_},
                 {"n_fma", concat(lanes_)}};
    if (random_.one_in(3)) {
      scaled_ = word({"", "/a", "/b"});
      const std::string format = is_fixed_ ? "ue4m3" : word({"ue8m0", "ue4m3", "fp16"});
      settings_.push_back({"scale", concat(format, "/", lanes_ / random_.between(1, 2), *scaled_)});
    }
    maybe_set(has_running_sum_ ? 2 : 6, "k",
              concat(lanes_ * random_.between(1, 3) - (scaled_ ? 0 : random_.between(0, 1))));
    maybe_set(8, "c", is_fixed_ ? "int8" : word({"fp16", "e4m3", "mxint8"}));
    maybe_set(2, "rounding", rounding());
    maybe_set(3, "overflow", word(names_in(kOverflowNames)));
    maybe_set(2, "signed_zero", "true");
    maybe_set(3, "random_bits", number(1, 32));
    maybe_set(5, "flush_inputs", "true");
    if (is_fixed_) maybe_set(2, "saturate", "true");
    if (is_fixed_) maybe_set(2, "nan", "0x5a");
    maybe_put(5, word({"a", "b", "c"}), "flush", word({"true", "false"}));
  }

  std::string products() {
    put("product", "multiply", "a * b");
    maybe_put(5, "product", "x_bits", number(1, 6));
    maybe_put(5, "product", "y_bits", number(1, 6));
    maybe_put(4, "product", "dropped_columns", number(1, 6));
    maybe_put(5, "product", "normalise", "true");
    maybe_put(8, "product", "infinite_from", number(2, 16));
    maybe_put(8, "product", "zero_below", number(-20, -2));
    if (!scaled_) return "product";
    if (scaled_->empty()) put("scales", "multiply", "scale_a * scale_b");
    put("scaled", "multiply",
        "product * " + (scaled_->empty() ? "scales" : "scale_" + scaled_->substr(1)));
    return "scaled";
  }

  // `items` is how many inputs the block lists.
  void draw_alignment(const std::string& block, int items, const std::string& reference) {
    const auto each = [&](int low, int high) {
      Words values(items);
      for (std::string& value : values) value = number(low, high);
      return join(values);
    };
    if (random_.one_in(5)) return;
    const bool is_fixed_point = is_fixed_ && random_.one_in(2);
    put(block, "fraction_bits", random_.one_in(3) ? each(0, 28) : number(2, 28));
    if (is_fixed_point) put(block, "fixed_point", "true");
    if (!is_fixed_point) maybe_put(2, block, "offset", each(-4, 3));
    if (!is_fixed_point) maybe_put(4, block, "exponent_floor", number(-24, 2));
    maybe_put(4, block, "drop_beyond", each(0, 20));
    if (random_.one_in(3)) {
      put(block, "complement", random_.one_in(3) ? "plus" : reference);
    } else {
      put(block, "align_rounding", word({"rz", "rd", "rne", "rna", "ru", "rto"}));
    }
  }

  void draw_rounding(const std::string& block, const std::string& format) {
    put(block, "to", format);
    maybe_put(3, block, "rounding", rounding());
    maybe_put(4, block, "overflow", word(names_in(kOverflowNames)));
    maybe_put(4, block, "signed_zero", word({"true", "false"}));
    maybe_put(6, block, "keep", number(0, 2));
    if (!random_.one_in(2)) return;
    put(block, "flush", "true");
    put(block, "tininess", word(names_in(kTininessNames)));
  }

  std::string inner_format() { return word({"fp16", "bf16", "fp32", "e4m3", "binary8p3se"}); }

  std::string gathered(const std::string& products) {
    switch (random_.between(0, 4)) {
      case 0:
        put("rounded", "round", products);
        draw_rounding("rounded", inner_format());
        maybe_put(3, "rounded", "unbounded", "true");
        return "rounded";
      case 1:
        put("group", "sum",
            concat(word({"", "0, "}), products, word({"[i::2]", "[i*N/2 : i*N/2+N/2]"})));
        put("group", "repeat", "2");
        draw_alignment("group", 1, "plus");
        maybe_put(4, "group", "carry_bits", number(0, 1));
        maybe_put(4, "group", "cancels_negative", "true");
        return "group";
      case 2:
        put("tree", "sum", concat(word({"", "0, "}), products));
        put("tree", "order", word({"chain", "neighbours", "halves"}));
        draw_rounding("tree", inner_format());
        return "tree";
      case 3:
        // Two adders share one shifter.
        put("window", "align", concat(products, "[0], ", products, "[1:]"));
        draw_alignment("window", 2, products + "[1]");
        put("part", "add", "window[i::2]");
        put("part", "repeat", "2");
        maybe_put(3, "part", "integer_bits", number(1, 4));
        return "part";
      default:
        return products;
    }
  }

  // A rounded sum, one that is not normalised, or one in fixed point.
  std::string with_running_sum(const std::string& terms) {
    const bool starts_at_c = random_.one_in(2);
    put("held", "running", "next");
    if (starts_at_c) put("held", "start", "c");
    put("next", "sum", terms + ", held");
    put("next", "fraction_bits", number(8, 30));
    put("next", "align_rounding", word({"rz", "rd", "rne"}));
    if (random_.one_in(3)) {
      draw_rounding("next", word({"fp32", "fp64"}));
    } else {
      if (is_fixed_ || random_.one_in(3)) put("next", "fixed_point", "true");
      put("next", "integer_bits", number(4, 40));
    }
    return starts_at_c ? "next" : "next, c";
  }

  std::string result(const std::string& terms) {
    put("total", "sum", terms);
    if (is_fixed_) {
      put("total", "fixed_point", "true");
      put("total", "fraction_bits", acc_ == "q12_8" ? "8" : acc_ == "q40_24" ? "24" : "0");
      put("total", "align_rounding", word({"rz", "rd", "rne", "rna", "ru", "rto"}));
      return "total";
    }
    const bool has_c = terms.ends_with(", c");
    draw_alignment("total", has_c ? 2 : 1, has_c ? "c" : "plus");
    if (random_.one_in(4)) {
      draw_rounding("total", "fp32");
      put("final", "round", "total");
      return "final";
    }
    draw_rounding("total", "acc");
    return "total";
  }

  void draw_nan_rules() {
    const auto code = [&] {
      if (is_fixed_) return number(1, 99);
      const Format acc = format_named(acc_);
      const Code payload = acc.nan_codes == NanCodes::kIeee ? random_.bits(acc.frac_bits) : 0;
      return to_hex(acc.default_nan() | payload | (random_.one_in(2) ? acc.sign_mask() : 0), 64);
    };
    put("first", "when_nan", word({"a, b", "b[0]", "product[0::2]"}));
    put("first", "code", code());
    put("second", "when_nan", word({"product", "product, c"}));
    put("second", "opposite_infinities", "true");
    put("second", "code", code());
    put("third", "when_nan", "c");
    put("third", "code", "payload");
  }

  RandomStream random_;
  bool is_fixed_;
  bool has_running_sum_;
  int lanes_ = 0;
  std::string acc_;
  std::optional<std::string> scaled_;  // what follows FORMAT/LANES
  std::vector<Setting> settings_;
  Words parameters_;
};

}  // namespace

Unit random_graph(std::uint64_t seed) {
  for (std::uint64_t attempt = 0;; ++attempt) {
    Unit unit = GraphDraw(seed, attempt).unit();
    if (is_buildable(unit)) return unit;
  }
}

}  // namespace mmalab
