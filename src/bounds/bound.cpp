#include "bounds/bound.h"

#include "bounds/wire_bound.h"
#include "matrix/gemm/plan.h"
#include "model/engine/chain.h"
#include "support/counts.h"

namespace mmalab {
namespace {

// Earlier terms are merged into a lane of the port c: into c itself, or beside it in a running sum.
constexpr int kCLane = 0;
constexpr int kRunningLane = 1;

Monomial on_c_port(int lane) {
  Monomial monomial;
  monomial.lane(Port::kC) = lane;
  return monomial;
}

WireBound as_one_term(WireBound wire) {
  merge_monomials(wire, on_c_port(kCLane), [](const Monomial&) { return true; });
  return wire;
}

class Derivation {
 public:
  explicit Derivation(const BoundQuestion& question)
      : question_(question),
        unit_(question.unit),
        blocks_(unit_),
        first_(expand(unit_)),
        later_(expand(chained(unit_))) {}

  ErrorBound run() {
    const WireBound d = as_one_term(scheduled());
    return {d.monomials.front().loss, d.absolute, safe_exponent()};
  }

 private:
  bool is_normal() const { return question_.operands == OperandSet::kNormal; }

  WireBound given_c() const {
    if (!question_.has_c) return {};
    return blocks_.decode("c", {Port::kC, unit_.c_format()}, kCLane, is_normal());
  }

  WireBound scheduled() {
    using enum Operation::Kind;
    const GemmProblem problem = question_.problem_of(zero_dot(unit_, question_.depth));
    const GemmPlan plan(problem);
    if (plan.is_one_chain) return chain(plan.chains.front().count, given_c());
    if (plan.working.is_integer())
      throw Error("a schedule is bounded only for a floating-point result");
    const auto rounded = [&](const char* name, WireBound wire, const Format& format,
                             Rounding mode = Rounding::kNearestEven) {
      if (!format.is_signed) throw Error("a negative sum cannot be stored in ", format.name);
      return blocks_.round(name, {.grid = grid_of(format), .mode = mode},
                           as_one_term(std::move(wire)));
    };
    std::vector<WireBound> stack;
    std::array<WireBound, kProgramRegisters> registers;
    const auto pop = [&] {
      WireBound top = std::move(stack.back());
      stack.pop_back();
      return top;
    };
    // A value that is stored keeps its length, by which a later rounding is known to be exact.
    const auto in_working = [&](WireBound wire) {
      const WireType type = wire.type;
      wire = rounded("schedule: addition", std::move(wire), plan.working);
      if (type.width() < wire.type.width()) wire.type = type;
      return wire;
    };
    const auto result_of = [&](const Operation& operation) {
      switch (operation.kind) {
        case kChain: {
          const DepthRange range = plan.chains[operation.index];
          const bool has_c = plan.c_entry == CEntry::kUnit && range.first == plan.c_place;
          return in_working(chain(range.count, has_c ? given_c() : WireBound()));
        }
        case kZero:
          return WireBound();
        case kC:
          return in_working(given_c());
        case kCopy:
        case kTake:
          return registers[operation.index];
        case kAdd: {
          WireBound x = pop();
          WireBound y = pop();
          if (x.monomials.empty() || y.monomials.empty()) return x.monomials.empty() ? y : x;
          return in_working(exact_sum_of({std::move(x), std::move(y)}));
        }
        case kRound:
          return in_working(rounded("schedule: stored sum", pop(), plan.formats[operation.index]));
        case kRoundAsD:
          return in_working(rounded("schedule: final cast", pop(), problem.d_format(),
                                    problem.schedule.out_rounding));
        default:
          throw Error("the schedule multiplies, so its result is not c plus the products");
      }
    };
    for (const Operation& operation : plan.operations) {
      if (operation.kind == kSave) {
        registers[operation.index] = pop();
      } else {
        stack.push_back(result_of(operation));
      }
    }
    return rounded("schedule: final cast", pop(), problem.d_format(),
                   problem.schedule.out_rounding);
  }

  // As ChainEngine::run() does it.
  WireBound chain(std::size_t depth, WireBound d) {
    WireBound c;
    std::optional<WireBound> running;
    const Netlist* netlist = &first_;
    for (BlockSpan block = next_block(unit_, depth); block.count > 0;
         block = next_block(unit_, depth, &block)) {
      if (!netlist->carried || (unit_.k ? block.first % *unit_.k == 0 : block.index == 0)) {
        if (block.index > 0) netlist = &later_;
        running.reset();
        c = as_one_term(d);
        c.scaled.reset();
      }
      run_block(*netlist, static_cast<int>(block.count), c, running);
      d = wire(netlist->result);
      require_terms(d, block.count, running.has_value(), !c.monomials.empty(), "d");
      blocks_.encode(netlist->encoder, d);
      if (!netlist->carried) continue;
      WireBound next = wire(*netlist->carried);
      require_terms(next, block.count, running.has_value(), {}, "the running sum");
      merge_monomials(next, on_c_port(kRunningLane),
                      [](const Monomial& each) { return each.lane(Port::kC) != kCLane; });
      next.scaled.reset();
      running = std::move(next);
    }
    return d;
  }

  const WireBound& wire(Tap tap) const { return wires_[tap.node][tap.lane]; }

  void run_block(const Netlist& netlist, int products, const WireBound& c,
                 const std::optional<WireBound>& running) {
    wires_.clear();
    for (const Node& node : netlist.nodes) {
      std::vector<WireBound> outputs;
      for (int lane = 0; lane < node.lanes; ++lane) {
        if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
          const bool is_padding =
              (decoder->port == Port::kA || decoder->port == Port::kB) && lane >= products;
          outputs.push_back(is_padding ? WireBound{.type = node.type}
                            : decoder->port == Port::kC
                                ? blocks_.decode(node.name, *decoder, c)
                                : blocks_.decode(node.name, *decoder, lane, is_normal()));
        } else if (const auto* multiplier = std::get_if<Multiplier>(&node.block)) {
          outputs.push_back(blocks_.multiply(node.name, *multiplier, wire(node.inputs[2 * lane]),
                                             wire(node.inputs[2 * lane + 1])));
        } else if (const auto* adder = std::get_if<Adder>(&node.block)) {
          outputs.push_back(sum(netlist, node, *adder));
        } else if (const auto* rounder = std::get_if<Rounder>(&node.block)) {
          outputs.push_back(blocks_.round(node.name, *rounder, wire(node.inputs[lane])));
        } else if (std::holds_alternative<RunningSum>(node.block)) {
          outputs.push_back(running               ? *running
                            : node.inputs.empty() ? WireBound()
                                                  : wire(node.inputs.front()));
          outputs.back().type = node.type;
        }
      }
      for (int lane = 0; lane < std::ssize(outputs); ++lane)
        outputs[lane].tap = {static_cast<int>(wires_.size()), lane};
      wires_.push_back(std::move(outputs));
    }
  }

  WireBound sum(const Netlist& netlist, const Node& node, const Adder& adder) {
    const Node& aligned = netlist.nodes[node.inputs.front().node];
    std::vector<int> times_read(aligned.lanes);
    for (const Tap tap : node.inputs) ++times_read[tap.lane];
    if (std::ranges::count(times_read, 1) != aligned.lanes)
      throw Error(node.name, " does not add each lane of ", aligned.name, " once");
    std::vector<WireBound> inputs;
    inputs.reserve(aligned.inputs.size());
    for (const Tap tap : aligned.inputs) inputs.push_back(wire(tap));
    return blocks_.sum(aligned.name, std::get<Aligner>(aligned.block), adder, std::move(inputs));
  }

  // Without `has_c`, c may be among them or not.
  void require_terms(const WireBound& total, std::size_t products, bool has_running,
                     std::optional<bool> has_c, const char* name) const {
    std::vector<std::array<int, kPorts>> wanted;
    for (int lane = 0; lane < static_cast<int>(products); ++lane) {
      const auto& scale = unit_.scale;
      wanted.push_back({lane, lane, -1, scale && scale->scales_a() ? lane / scale->lanes : -1,
                        scale && scale->scales_b() ? lane / scale->lanes : -1});
    }
    if (has_running) wanted.push_back(on_c_port(kRunningLane).lanes);
    if (has_c == true) wanted.push_back(on_c_port(kCLane).lanes);
    std::vector<std::array<int, kPorts>> found;
    for (const Monomial& monomial : total.monomials) {
      if (has_c || monomial.lanes != on_c_port(kCLane).lanes) found.push_back(monomial.lanes);
    }
    std::ranges::sort(wanted);
    std::ranges::sort(found);
    if (found != wanted)
      throw Error("even without any loss, ", name,
                  " would not hold c and each product, with its scales, once");
  }

  std::optional<int> safe_exponent() const {
    const Headroom& room = blocks_.headroom();
    if (!room.limit) return std::nullopt;
    const Real spare = *room.limit - room.excess.value();
    if (!(Real() < spare)) throw Error("rounding alone could make it overflow");
    int exponent = spare.leading_exponent() - room.growth.value().leading_exponent();
    if (spare < room.growth.value().times_power_of_two(exponent)) --exponent;
    return exponent;
  }

  const BoundQuestion& question_;
  const Unit& unit_;
  BlockBounds blocks_;
  Netlist first_;
  Netlist later_;
  std::vector<std::vector<WireBound>> wires_;  // of one block, by node and lane
};

}  // namespace

GemmProblem BoundQuestion::problem_of(const Dot& dot) const {
  const auto row = [](std::span<const Code> codes, const Format& format) {
    Matrix matrix(1, codes.size(), format);
    matrix.assign(codes);
    return matrix;
  };
  GemmProblem problem{unit, schedule, row(dot.a, unit.a), row(dot.b, unit.b).transposed(),
                      row({&dot.c, 1}, unit.c_format())};
  if (unit.scale && unit.scale->scales_a()) problem.scale_a = row(dot.scale_a, unit.scale->format);
  if (unit.scale && unit.scale->scales_b())
    problem.scale_b = row(dot.scale_b, unit.scale->format).transposed();
  problem.first_position = dot.position;
  return problem;
}

Dot zero_dot(const Unit& unit, std::size_t depth) {
  Dot dot{std::vector<Code>(depth), std::vector<Code>(depth)};
  if (!unit.scale) return dot;
  const std::size_t count = parts_in(depth, unit.scale->lanes);
  if (unit.scale->scales_a()) dot.scale_a.resize(count);
  if (unit.scale->scales_b()) dot.scale_b.resize(count);
  return dot;
}

ErrorBound derive_bound(const BoundQuestion& question) {
  if (question.depth < 1 || question.depth > kDeepestBound)
    throw Error("K must be from 1 to ", kDeepestBound);
  const Schedule& schedule = question.schedule;
  return at_place({"no bound"}, [&] {
    // A formula could count a sum twice, or leave c out.
    if (schedule.alpha != 1 || schedule.beta != 1 || schedule.promotion ||
        schedule.epilogue_formula) {
      throw Error(
          "a schedule with alpha, beta or a formula of its own need not give c plus the products");
    }
    return Derivation(question).run();
  });
}

}  // namespace mmalab
