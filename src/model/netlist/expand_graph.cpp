// Connects a graph's blocks, and checks that together they make a datapath.
#include <algorithm>
#include <set>

#include "model/netlist/graph_blocks.h"
#include "model/netlist/graph_parameters.h"
#include "model/netlist/graph_wiring.h"
#include "model/netlist/lane_list.h"
#include "support/counts.h"

namespace mmalab {
namespace {

template <typename Action>
auto at_block(const GraphBlock& block, const Action& action) {
  return at_place(block.place, [&] { return at_place({block.name}, action); });
}

template <typename... Parts>
[[noreturn]] void refuse_block(const GraphBlock& block, const Parts&... reason) {
  throw Error(block.place.file.empty() ? "" : block.place.text() + ": ", block.name, ": ",
              reason...);
}

// For each node and lane: whether one of `pending` depends on it, within one block of the chain.
// It looks behind the running sum only if `carried` is given, and then behind both of its sources.
std::vector<std::vector<bool>> wires_behind(const Netlist& netlist, Taps pending,
                                            std::optional<Tap> carried) {
  std::vector<std::vector<bool>> reached;
  for (const Node& node : netlist.nodes) reached.emplace_back(node.lanes);
  while (!pending.empty()) {
    const Tap tap = pending.back();
    pending.pop_back();
    if (reached[tap.node][tap.lane]) continue;
    reached[tap.node][tap.lane] = true;
    const Node& node = netlist.nodes[tap.node];
    if (std::holds_alternative<RunningSum>(node.block)) {
      if (!carried) continue;
      pending.push_back(*carried);
    }
    const std::size_t each = node.inputs.size() / node.lanes;
    const auto first = node.inputs.begin() + static_cast<std::ptrdiff_t>(each * tap.lane);
    pending.insert(pending.end(), first, first + static_cast<std::ptrdiff_t>(each));
  }
  return reached;
}

class GraphExpansion {
 public:
  // `carried` is what the running sum, if there is one, is taken to be fed with.
  GraphExpansion(const Unit& unit, std::optional<WireType> carried)
      : unit_(unit), carried_(carried) {
    decode(Port::kA, unit.a, unit.n_fma);
    decode(Port::kB, unit.b, unit.n_fma);
    decode(Port::kC, unit.c_format(), 1);
    if (const auto& scale = unit.scale) {
      const int count = parts_in(unit.n_fma, scale->lanes);
      if (scale->scales_a()) decode(Port::kScaleA, scale->format, count);
      if (scale->scales_b()) decode(Port::kScaleB, scale->format, count);
    }
    for (const GraphBlock& block : unit.graph.blocks) build(block);
    if (running_ != nullptr) {
      next_ = at_block(*running_, [&] { return one_wire(*running_->find("running")); });
    }
  }

  const GraphBlock* running_block() const { return running_; }
  WireType assumed_type() const { return carried_.value_or(WireType{}); }
  WireType carried_type() const { return builder_.type_of(next_.value_or(Tap{})); }

  Netlist finish() {
    Encoder encoder{{}, unit_.acc, unit_.nan(), unit_.saturate};
    Taps watched;
    const GraphBlock* last = nullptr;
    Tap result;
    for (const GraphBlock& block : unit_.graph.blocks) {
      if (const std::string* list = block.find("when_nan")) {
        if (running_ != nullptr) {
          refuse_block(block, "a rule sees one block, so it cannot go with a running sum");
        }
        at_block(block, [&] {
          const Taps taps = wires(*list, {unit_.n_fma});
          encoder.nan_rules.push_back(BlockExpansion(builder_, unit_, block).nan_rule(taps));
          watched.insert(watched.end(), taps.begin(), taps.end());
          if (std::ssize(watched) > kMostGraphWires) refuse_size();
        });
      } else if (const std::string* wire = block.find("encode")) {
        if (last != nullptr)
          refuse_block(block, "a graph has one result, and ", last->name, " is it");
        last = &block;
        result = at_block(block, [&] { return encodable(one_wire(*wire)); });
      }
    }
    if (last == nullptr) {
      throw Error("the graph has no result: it needs a block such as d = { encode = \"total\" }");
    }
    Netlist netlist = builder_.finish(encoder, result);
    netlist.watched = watched;
    netlist.carried = next_;
    require_all_used(netlist, *last);
    if (next_ && wires_behind(netlist, {*next_}, {})[outputs_.at("c").front().node][0]) {
      refuse_block(*running_, "c would be added in every block; give it as `start`, or add it to ",
                   "the running sum on the way to d");
    }
    return netlist;
  }

 private:
  void decode(Port port, const Format& format, int lanes) {
    const GraphBlock plain{port_name(port)};
    const GraphBlock* block = unit_.graph.find(plain.name);
    if (block != nullptr) at_block(*block, [&] { kind_of(*block); });
    outputs_[plain.name] = BlockExpansion(builder_, unit_, block != nullptr ? *block : plain)
                               .decode(port, format, lanes);
    names_.insert(builder_.netlist().nodes.back().name);
    owners_.push_back(nullptr);
  }

  // First the blocks that it reads, wherever they stand.
  void build(const GraphBlock& block) {
    if (outputs_.contains(block.name)) return;
    const std::string kind = at_block(block, [&] { return kind_of(block); });
    if (kind == "decode") refuse_block(block, "the unit has no such scale");
    if (kind == "encode" || kind == "when_nan") return;
    if (const auto first = std::ranges::find(path_, block.name); first != path_.end()) {
      refuse_block(block, "the blocks form a cycle: ", join({first, path_.end()}, " reads "),
                   " reads ", block.name, "; only `running` reads from the block before");
    }
    path_.push_back(block.name);
    if (const std::string* list = block.find(kind == "running" ? "start" : kind)) {
      for (const std::string_view factor : split_outside_brackets(*list, '*')) {
        for (const std::string_view item : split_outside_brackets(factor, ',')) {
          if (const GraphBlock* source = unit_.graph.find(block_named_by(item))) build(*source);
        }
      }
    }
    path_.pop_back();
    outputs_[block.name] = at_block(block, [&] { return repeated(block, kind); });
  }

  Taps repeated(const GraphBlock& block, const std::string& kind) {
    const std::string* repeat = block.find("repeat");
    const int count = repeat != nullptr ? evaluate_index(*repeat, {unit_.n_fma}) : 1;
    if (count < 1) throw Error("repeat = ", *repeat, " must be 1 or more");
    const bool ends_in_digit = block.name.back() >= '0' && block.name.back() <= '9';
    Taps outputs;
    for (int i = 0; i < count; ++i) {
      const Taps taps = repeat == nullptr
                            ? emit(block, kind, block.name, {unit_.n_fma})
                            : emit(block, kind, concat(block.name, ends_in_digit ? "_" : "", i),
                                   {unit_.n_fma, i});
      outputs.insert(outputs.end(), taps.begin(), taps.end());
      take_new_nodes(block);
    }
    return outputs;
  }

  Taps emit(const GraphBlock& block, const std::string& kind, const std::string& name,
            const IndexLetters& letters) {
    BlockExpansion expansion(builder_, unit_, block);
    const std::string& list = *block.find(kind);
    if (kind == "running") return {running_sum(block)};
    if (kind == "round") return expansion.round(name, wires(list, letters));
    if (kind == "multiply") {
      const auto factors = split_outside_brackets(list, '*');
      if (factors.size() != 2) throw Error("write two factors with * between, as in \"a * b\"");
      return expansion.multiply(name, wires(factors[0], letters), wires(factors[1], letters));
    }
    const GraphInputs inputs = read(list, letters, kind);
    if (kind == "add") return {expansion.add(name, inputs)};
    std::optional<Tap> reference;
    if (const std::string* sign = block.find("complement");
        sign != nullptr && *sign != "none" && *sign != "plus") {
      reference = one_wire(*sign, letters.i);
    }
    if (kind == "align") return expansion.align(name, inputs, reference);
    return {expansion.sum(name, inputs, reference)};
  }

  Tap running_sum(const GraphBlock& block) {
    if (running_ != nullptr)
      throw Error("a graph has one running sum, and ", running_->name, " is it");
    running_ = &block;
    std::optional<Tap> start;
    if (const std::string* wire = block.find("start")) start = one_wire(*wire);
    if (!carried_) carried_ = start ? builder_.type_of(*start) : WireType{};
    return builder_.running_sum(block.name, *carried_, start);
  }

  // `kind` is that of the block that reads, where it may read more than others.
  GraphInputs read(std::string_view list, const IndexLetters& letters,
                   std::string_view kind = {}) const {
    GraphInputs inputs;
    const auto items = split_outside_brackets(list, ',');
    for (std::size_t item = 0; item < items.size(); ++item) {
      if (items[item] == "0" && (kind == "add" || kind == "sum")) {
        inputs.push_back({std::nullopt, item});
        continue;
      }
      const Taps& source = outputs_of(block_named_by(items[item]));
      if (kind != "add" &&
          std::holds_alternative<Aligner>(builder_.netlist().nodes[source.front().node].block)) {
        throw Error(block_named_by(items[item]), " is an aligner, which only `add` can read");
      }
      for (const int lane : lanes_named_by(items[item], static_cast<int>(source.size()), letters)) {
        inputs.push_back({source[lane], item});
      }
      if (std::ssize(inputs) > kMostGraphBlocks) {
        throw Error("the graph is too large: a block reads at most ", kMostGraphBlocks, " lanes");
      }
    }
    const std::size_t terms = taps_of(inputs).size();
    if (terms == 0 || inputs.size() > terms + 1)
      throw Error("a sum lists 0 once, beside other terms");
    return inputs;
  }

  const Taps& outputs_of(std::string_view name) const {
    if (const auto found = outputs_.find(name); found != outputs_.end()) return found->second;
    if (is_port_name(name)) throw Error("the unit has no ", name, "; `scale` gives it one");
    if (unit_.graph.find(name) != nullptr) throw Error(name, " has no output to read");
    std::vector<std::string> names{"a", "b", "c"};
    for (const GraphBlock& block : unit_.graph.blocks) {
      if (!is_port_name(block.name)) names.push_back(block.name);
    }
    throw Error("there is no block ", quoted_text(name), "; the blocks are ", join(names));
  }

  Taps wires(std::string_view list, const IndexLetters& letters) const {
    return taps_of(read(list, letters));
  }

  Tap one_wire(std::string_view list, std::optional<int> i = {}) const {
    const Taps taps = wires(list, {unit_.n_fma, i});
    if (taps.size() != 1) throw Error(quoted_text(list), " has ", taps.size(), " lanes, not one");
    return taps.front();
  }

  [[noreturn]] static void refuse_size() {
    throw Error("the graph is too large: written out, it may have ", kMostGraphBlocks,
                " blocks with ", kMostGraphWires, " lanes in all");
  }

  void take_new_nodes(const GraphBlock& block) {
    const std::vector<Node>& nodes = builder_.netlist().nodes;
    while (owners_.size() < nodes.size()) {
      const Node& node = nodes[owners_.size()];
      if (!names_.insert(node.name).second) throw Error("the name ", node.name, " is taken");
      lanes_ += node.lanes;
      owners_.push_back(&block);
    }
    if (std::ssize(nodes) > kMostGraphBlocks || lanes_ > kMostGraphWires) refuse_size();
  }

  Tap encodable(Tap result) const {
    const Format& acc = unit_.acc;
    const Node& node = builder_.netlist().nodes[result.node];
    if (acc.is_integer()) {
      if (node.type.min_exponent == 0 && node.type.max_exponent == 0 &&
          node.type.frac_bits == acc.frac_bits) {
        return result;
      }
      throw Error(acc.name,
                  " needs a sum with fixed_point = true and fraction_bits = ", acc.frac_bits,
                  ", and ", node.name, " is not one");
    }
    const auto* rounder = std::get_if<Rounder>(&node.block);
    if (rounder != nullptr && rounder->grid == grid_of(acc, rounder->grid.frac_bits)) return result;
    throw Error("the result must be rounded to the accumulator's format, ", acc.name, ", and ",
                node.name, " is not");
  }

  // A late wire is blamed first, since those before it may only be its victims.
  void require_all_used(const Netlist& netlist, const GraphBlock& last) const {
    const auto reached = wires_behind(netlist, {netlist.result}, netlist.carried);
    for (std::size_t n = reached.size(); n-- > 0;) {
      const Node& node = netlist.nodes[n];
      const auto lane = std::find(reached[n].begin(), reached[n].end(), false) - reached[n].begin();
      if (lane == node.lanes) continue;
      const auto* decoder = std::get_if<Decoder>(&node.block);
      refuse_block(decoder != nullptr ? last : *owners_[n],
                   "a lane is missing: ", decoder != nullptr ? port_name(decoder->port) : node.name,
                   node.lanes > 1 ? concat("[", lane, "]") : "", " does not reach d");
    }
  }

  const Unit& unit_;
  std::optional<WireType> carried_;
  NetlistBuilder builder_;
  std::map<std::string, Taps, std::less<>> outputs_;
  std::vector<std::string> path_;          // the blocks that wait for the one being built
  std::vector<const GraphBlock*> owners_;  // by node; null for a decoder
  std::set<std::string> names_{"encode"};
  int lanes_ = 0;
  const GraphBlock* running_ = nullptr;
  std::optional<Tap> next_;
};

}  // namespace

// A running sum's widths depend on themselves, so they are derived again until they stay.
Netlist expand_graph(const Unit& unit) {
  constexpr int kMostTrials = 24;
  constexpr int kTrustedTrials = 2;
  std::optional<WireType> carried;
  const GraphBlock* running = nullptr;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    std::optional<GraphExpansion> expansion;
    try {
      expansion.emplace(unit, carried);
    } catch (const Error&) {
      if (trial < kTrustedTrials) throw;
      break;
    }
    running = expansion->running_block();
    if (running == nullptr || expansion->carried_type() == expansion->assumed_type()) {
      return expansion->finish();
    }
    carried = expansion->carried_type();
    // Carries add only a few bits a time, on the way to a limit that may be far.
    if (trial > 0 && carried->int_bits > expansion->assumed_type().int_bits) {
      carried->int_bits = std::min(2 * carried->int_bits, kWidestWire / 2);
    }
  }
  refuse_block(*running, "the running sum would be wider after every block; round it, or give ",
               "its sum integer_bits, and fraction_bits or fixed_point, and an exponent_floor ",
               "if it has a negative offset");
}

}  // namespace mmalab
