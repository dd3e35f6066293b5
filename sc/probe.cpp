#include "sc/probe.h"

#include <cmath>
#include <limits>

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

}  // namespace

std::string Probe::path() const {
  return concat(block, lane < 0 ? "" : concat(".lane", lane), ".", name);
}

Probe flag_probe(const std::string& block, int lane, const char* name, std::function<bool()> read) {
  return {block, lane, name, Radix::kBits, 1, [read = std::move(read)] { return Wide(read()); }};
}

Probe integer_probe(const std::string& block, int lane, const char* name,
                    std::function<int()> read) {
  return {block, lane,
          name,  Radix::kSigned,
          32,    [read = std::move(read)] { return Wide(static_cast<std::uint32_t>(read())); }};
}

Probe real_probe(const std::string& block, int lane, const char* name,
                 std::function<double()> read) {
  return {block, lane,
          name,  Radix::kReal,
          64,    [read = std::move(read)] { return Wide(std::bit_cast<std::uint64_t>(read())); }};
}

void add_term_probes(std::vector<Probe>& probes, const std::string& block, int lane,
                     const WireType& type, const std::function<Term<Wide>()>& read) {
  probes.push_back(
      real_probe(block, lane, "value", [=] { return approximate_value(read(), type.frac_bits); }));
  probes.push_back({block, lane, "kind", Radix::kUnsigned, 2,
                    [=] { return Wide(static_cast<std::uint64_t>(read().kind)); }});
  probes.push_back(flag_probe(block, lane, "negative", [=] { return read().negative; }));
  probes.push_back(flag_probe(block, lane, "has_exponent", [=] { return read().has_exponent; }));
  probes.push_back(integer_probe(block, lane, "exponent", [=] { return read().exponent; }));
  probes.push_back(
      {block, lane, "significand", Radix::kHex, type.width(), [=] { return read().significand; }});
}

}  // namespace mmalab::sc
