#include "rtl/verilator/engine.h"

#include "rtl/emit/top_module.h"
#include "rtl/emit/verilog_text.h"

namespace mmalab::rtl {
namespace {

// Input word 0 holds these, and the others the lanes of the ports. The outputs start with d and
// running_o.
constexpr std::uint64_t kInReset = 0;
constexpr std::uint64_t kClockHigh = 1;
constexpr std::uint64_t kOutOfReset = 2;
constexpr std::uint64_t kValid = 4;

Term<Wide> term_in(const CellPort& port, const std::uint64_t* words) {
  Wide bits;
  for (int i = port.lane_words() - 1; i >= 0; --i) bits = shift_left(bits, 64) + words[i];
  return unpacked_term(port.type, bits, port.is_twos);
}

Harness unit_harness(const Netlist& netlist, const std::string& top, bool is_clocked,
                     bool has_valid = false) {
  Harness harness{.inputs = 1};
  std::vector<CellPort> ports = input_ports(netlist);
  for (const CellPort& port : ports) {
    std::vector<std::string> lanes;
    for (int lane = 0; lane < port.lanes; ++lane) {
      for (int left = port.lane_bits(); left > 0; left -= 64) {
        lanes.push_back(lane_of(concat("inputs_i[", harness.inputs++, "]"), 0, std::min(left, 64)));
      }
    }
    harness.body += concat("  wire ", logic_type(port.bits()), " ", port.name, " = ",
                           packed_lanes(lanes), ";\n");
  }
  if (is_clocked) {
    harness.body += "  wire clk_i = inputs_i[0][0];\n  wire rst_ni = inputs_i[0][1];\n";
    ports.insert(ports.begin(), {bits_port("clk_i", 1), bits_port("rst_ni", 1)});
  }
  if (has_valid) {
    harness.body += "  wire valid_i = inputs_i[0][2];\n";
    ports = clocked_inputs(netlist);
  }
  const std::vector<CellPort> outputs =
      has_valid ? clocked_outputs(netlist) : output_ports(netlist);
  harness.hint = concat("The unit needs these ports, and no others",
                        is_clocked ? "" : " (--latency adds clk_i and rst_ni)", ":\n",
                        module_header(top, ports, outputs));
  harness.hint.pop_back();
  for (const CellPort& port : outputs) {
    ports.push_back(port);
    harness.body += concat("  ", logic_type(port.bits()), " ", port.name, ";\n");
    harness.show(port.name, 0, port.bits());
  }
  harness.body += instances_text(top, {}, {{"u_unit", same_names(ports)}});
  return harness;
}

}  // namespace

int width_of_a_port(const UserModule& module) {
  const Harness harness{
      .inputs = 1,
      .outputs = 1,
      .body = concat("  /* verilator lint_off PINMISSING */\n  ", module.top,
                     " u_unit ();\n  assign outputs_o[0] = 64'($bits(u_unit.a_i));\n"),
      .hint = "It needs the ports a_i, b_i, c_i and d_o."};
  VerilatedModel model({module.source}, harness);
  model.evaluate();
  return static_cast<int>(model.outputs()[0]);
}

RtlModel::RtlModel(const Netlist& netlist, const Implementation& implementation, bool is_chained)
    : netlist_(netlist),
      implementation_(implementation),
      is_chained_(is_chained),
      shown_(netlist.nodes.size()) {
  if (implementation.user) return;
  const Layout layout = lay_out(netlist);
  for (int n = 0; n < std::ssize(layout.forms); ++n) {
    const NodeForm& form = layout.forms[n];
    if (!form.original) continue;
    shown_[*form.original] = {0,
                              {"", Carries::kTerm, layout.netlist.nodes[n].type, 1, form.is_twos}};
  }
}

void RtlModel::build() {
  const std::optional<UserModule>& user = implementation_.user;
  if (!user) {
    Harness harness = unit_harness(netlist_, kTopModule, false);
    for (int n = 0; n < std::ssize(netlist_.nodes); ++n) {
      std::optional<ShownNode>& shown = shown_[n];
      if (!shown) continue;
      shown->first_word = harness.outputs;
      for (int lane = 0; lane < netlist_.nodes[n].lanes; ++lane) {
        harness.show("u_unit." + signal_name(netlist_, {n, lane}), 0, shown->lane.bits());
      }
    }
    model_ =
        std::make_unique<VerilatedModel>(design_sources(netlist_, implementation_.blocks), harness);
    return;
  }
  if (is_chained_) {
    throw Error("c and d have different formats, so ", user->top,
                " cannot take its own result as the next c; give it vectors of one block");
  }
  const bool is_clocked = user->latency > 0;
  const bool has_valid = is_clocked && has_port(user->source.text, user->top, "valid_o");
  Harness harness = unit_harness(netlist_, user->top, is_clocked, has_valid);
  if (has_valid) valid_word_ = harness.outputs - 1;
  harness.is_inspected = is_inspected_;
  input_words_ = harness.inputs;
  model_ = std::make_unique<VerilatedModel>(Sources{user->source}, harness);
  // A falling edge and then two clock cycles, to serve both kinds of reset.
  for (const std::uint64_t control :
       {kOutOfReset, kInReset, kClockHigh, kInReset, kClockHigh, kInReset, kOutOfReset}) {
    model_->inputs()[0] = control;
    model_->evaluate();
  }
  require_valid(0);
}

void RtlModel::require_valid(int edges) const {
  if (!valid_word_) return;
  const UserModule& user = implementation_.user.value();
  const bool is_valid = model_->outputs()[*valid_word_] != 0;
  if (is_valid == (edges == user.latency)) return;
  throw Error(user.top, ": valid_o is ", is_valid ? 1 : 0, " after ",
              edges == 0 ? "the reset" : concat("rising edge ", edges, " of a vector"),
              ", and --latency is ", user.latency);
}

Code RtlModel::evaluate(const BlockInputs& inputs) {
  if (!model_) build();
  flatten_inputs(netlist_, inputs, model_->inputs() + 1);
  history_.clear();
  model_->inputs()[0] |= kValid;
  settle();
  const int latency = implementation_.user ? implementation_.user->latency : 0;
  for (int edge = 1; edge <= latency; ++edge) {
    tick();
    require_valid(edge);
  }
  return model_->outputs()[0];
}

Term<Wide> RtlModel::carried() const {
  return term_in({"", Carries::kTerm, netlist_.type_of(netlist_.carried.value())},
                 model_->outputs() + 1);
}

// A vector stands on the inputs for one rising edge, and noise follows it. A pipeline that takes
// any part of it in the wrong cycle gives a wrong result.
void RtlModel::tick() {
  std::uint64_t* words = model_->inputs();
  words[0] |= kClockHigh;
  settle();
  words[0] = kOutOfReset;
  for (int i = 1; i < input_words_; ++i) words[i] = mix_bits(noise_++);
  settle();
}

void RtlModel::settle() {
  model_->evaluate();
  if (!is_inspected_) return;
  std::vector<std::string>& values = history_.emplace_back();
  for (const InnerSignal& signal : inner_signals_) {
    values.emplace_back(signal.bytes, signal.bytes + (signal.bits + 7) / 8);
  }
}

void RtlModel::record_inner_signals() {
  if (!implementation_.user || is_chained_) return;
  is_inspected_ = true;
  build();
  inner_signals_ = model_->inner_signals("u_unit");
  for (InnerSignal& signal : inner_signals_) signal.bits = std::min(signal.bits, kWidestWire);
}

std::string RtlModel::top() const {
  return implementation_.user ? implementation_.user->top : kTopModule;
}

int RtlModel::moments() const {
  return 1 + (implementation_.user ? 2 * implementation_.user->latency : 0);
}

Wide RtlModel::inner_value(std::size_t signal, int moment) const {
  Wide value;
  if (moment >= std::ssize(history_)) return value;
  const std::string& bytes = history_[moment][signal];
  for (std::size_t byte = bytes.size(); byte-- > 0;) {
    value = shift_left(value, 8) + static_cast<unsigned char>(bytes[byte]);
  }
  return value;
}

Term<Wide> RtlModel::term_at(Tap tap) const {
  const std::optional<ShownNode>& shown = shown_[tap.node];
  if (!model_ || !shown) return {};
  const int word = shown->first_word + tap.lane * shown->lane.lane_words();
  return term_in(shown->lane, model_->outputs() + word);
}

const Implementation& builtin_implementation() {
  static const Implementation implementation;
  return implementation;
}

std::unique_ptr<ChainEngine> make_rtl_engine(const Unit& unit,
                                             const Implementation& implementation) {
  return std::make_unique<ChainEngine>(unit, RtlModelFactory(implementation));
}

}  // namespace mmalab::rtl
