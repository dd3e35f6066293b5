#include "sc/waves/wave_signal.h"

#include <cmath>
#include <limits>

#include "sc/signals/module.h"
#include "support/text.h"

namespace mmalab::sc {
namespace {

double approximate_value(const Term<Wide>& term, int frac_bits) {
  if (term.kind == Kind::kNan) return std::numeric_limits<double>::quiet_NaN();
  const int excess = std::max(bit_length(term.significand) - 64, 0);
  const double magnitude =
      term.kind == Kind::kInfinite
          ? std::numeric_limits<double>::infinity()
          : std::ldexp(static_cast<double>(low_word(shift_right(term.significand, excess))),
                       term.exponent - frac_bits + excess);
  return term.negative ? -magnitude : magnitude;
}

WaveSignal signed_signal(const std::string& block, int lane, const std::string& name, int width,
                         std::function<int()> read) {
  return {block, lane,
          name,  Radix::kSigned,
          width, [width, read = std::move(read)] { return Wide(Bits(width, read()).word()); }};
}

// What a reader looks at first: the bits that each lane loses, and the values from there on.
bool is_in_first_view(const WaveSignal& signal) {
  if (signal.lane >= 0) return signal.name == "lost";
  constexpr std::array kNames{"max_exponent", "value",  "exponent", "significand", "zeros", "shift",
                              "guard",        "sticky", "random",   "increment",   "d"};
  return !signal.block.starts_with("decode") && std::ranges::count(kNames, signal.name) > 0;
}

// Adds the signals of one net, whose path is BLOCK[.laneN][.NAME].
class NetSignals {
 public:
  NetSignals(std::string_view path, std::vector<WaveSignal>& signals) : signals_(signals) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(path, '.')) parts.emplace_back(part);
    block_ = parts.front();
    if (parts.size() > 1 && parts[1].starts_with("lane")) lane_ = std::stoi(parts[1].substr(4));
    name_ = join({parts.begin() + (lane_ < 0 ? 1 : 2), parts.end()}, ".");
  }

  void operator()(const bool* flag) const {
    signals_.push_back(flag_signal(block_, lane_, name_, [flag] { return *flag; }));
  }
  void operator()(const Bits* bits) const {
    const bool is_count = name_.ends_with("shift") || name_.ends_with("zeros");
    signals_.push_back({block_, lane_, name_, is_count ? Radix::kUnsigned : Radix::kHex,
                        bits->width(), [bits] { return to_wide(*bits); }});
  }
  void operator()(const sc_dt::sc_bv_base* vector) const {
    signals_.push_back({block_, lane_, name_, Radix::kHex, vector->length(), [vector] {
                          return to_wide({*vector, 0, vector->length()});
                        }});
  }
  void operator()(const Exponent* exponent) const {
    signals_.push_back(signed_signal(block_, lane_, name_, exponent->width,
                                     [exponent] { return exponent->value; }));
    signals_.push_back(
        flag_signal(block_, lane_, name_ + "_present", [exponent] { return exponent->present; }));
  }
  void operator()(const TermBits* term) const {
    const int reach = 1 << (term->exponent.width - 1);
    const WireType type{term->significand.width() - term->frac_bits, term->frac_bits, -reach,
                        reach - 1};
    add_term_signals(signals_, block_, lane_, type, [term] { return to_term(*term); });
  }

 private:
  std::vector<WaveSignal>& signals_;
  std::string block_;
  int lane_ = -1;
  std::string name_;
};

}  // namespace

std::string WaveSignal::path() const {
  return concat(block, lane < 0 ? "" : concat(".lane", lane), ".", name);
}

WaveSignal flag_signal(const std::string& block, int lane, const std::string& name,
                       std::function<bool()> read) {
  return {block, lane, name, Radix::kBits, 1, [read = std::move(read)] { return Wide(read()); }};
}

WaveSignal real_signal(const std::string& block, int lane, const std::string& name,
                       std::function<double()> read) {
  return {block, lane,
          name,  Radix::kReal,
          64,    [read = std::move(read)] { return Wide(std::bit_cast<std::uint64_t>(read())); }};
}

void add_term_signals(std::vector<WaveSignal>& signals, const std::string& block, int lane,
                      const WireType& type, const std::function<Term<Wide>()>& read) {
  for (WaveSignal signal : {
           real_signal(block, lane, "value",
                       [=] { return approximate_value(read(), type.frac_bits); }),
           WaveSignal{block, lane, "kind", Radix::kUnsigned, 2,
                      [=] { return Wide(static_cast<std::uint64_t>(read().kind)); }},
           flag_signal(block, lane, "negative", [=] { return read().negative; }),
           flag_signal(block, lane, "has_exponent", [=] { return read().has_exponent; }),
           signed_signal(block, lane, "exponent", exponent_width(type),
                         [=] { return read().exponent; }),
           WaveSignal{block, lane, "significand", Radix::kHex, type.width(),
                      [=] { return read().significand; }},
       }) {
    signal.is_folded = !is_in_first_view(signal);
    signals.push_back(std::move(signal));
  }
}

std::vector<WaveSignal> wave_signals(const Module& unit) {
  std::vector<WaveSignal> signals;
  for (const Net& net : unit.nets()) std::visit(NetSignals(net.path, signals), net.value);
  for (WaveSignal& signal : signals) signal.is_folded = !is_in_first_view(signal);
  return signals;
}

}  // namespace mmalab::sc
