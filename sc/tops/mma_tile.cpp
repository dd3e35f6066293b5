#include "sc/tops/mma_tile.h"

#include "support/counts.h"

namespace mmalab::sc {
namespace {

std::vector<BlockSpan> blocks_of(const Unit& unit, int depth) {
  std::vector<BlockSpan> spans;
  for (BlockSpan span = next_block(unit, depth); span.count > 0;
       span = next_block(unit, depth, &span)) {
    spans.push_back(span);
  }
  return spans;
}

PortLanes tile_lanes(const Unit& unit, const TileShape& shape) {
  PortLanes lanes(expand(unit));
  const int elements = shape.m * shape.n;
  lanes[Port::kA].count = shape.m * shape.k;
  lanes[Port::kB].count = shape.n * shape.k;
  lanes[Port::kC].count = lanes.d.count = elements;
  if (lanes[Port::kScaleA].count > 0) lanes[Port::kScaleA].count = shape.m * shape.scales(unit);
  if (lanes[Port::kScaleB].count > 0) lanes[Port::kScaleB].count = shape.n * shape.scales(unit);
  lanes.random.count *= elements * static_cast<int>(blocks_of(unit, shape.k).size());
  lanes.running.count = 0;
  return lanes;
}

}  // namespace

MmaTile::MmaTile(const sc_core::sc_module_name& module_name, const Unit& unit,
                 const TileShape& shape)
    : Module(module_name),
      UnitPorts(tile_lanes(unit, shape.checked())),
      unit_(unit),
      shape_(shape),
      first_netlist_(expand(unit)),
      later_netlist_(expand(chained(unit))) {
  for (int row = 0; row < shape.m; ++row) {
    for (int column = 0; column < shape.n; ++column) {
      generate(concat("d", row, "_", column), [&] { make_chain(row, column); });
    }
  }

  SC_METHOD(distribute);
  for (const PartSelect& part : selects_) {
    reads(part.port);
    drives(part.wire);
  }

  SC_METHOD(collect);
  for (const Wire& result : results_) reads(result);
  drives(d_o);
}

MmaTile::Wire& MmaTile::make_wire(const char* wire_name, int bits) {
  return wires_.emplace_back(sc_core::sc_gen_unique_name(wire_name), bits);
}

void MmaTile::select(const VectorIn& port, std::size_t first_lane, std::size_t lanes,
                     VectorIn& target) {
  const int bits = port.lanes().bits;
  Wire& wire = make_wire(port.basename(), target.width());
  selects_.push_back(
      {port, static_cast<int>(first_lane) * bits, static_cast<int>(lanes) * bits, wire});
  target(wire);
}

void MmaTile::connect_operands(MmaUnit& block, int row, int column, const BlockSpan& span) {
  select(a_i, row * shape_.k + span.first, span.count, block.a_i);
  select(b_i, column * shape_.k + span.first, span.count, block.b_i);
  if (unit_.scale) {
    const int scales = shape_.scales(unit_);
    const std::size_t first = span.first / unit_.scale->lanes;
    const std::size_t count = parts_in(span.count, unit_.scale->lanes);
    if (scale_a_i) select(*scale_a_i, row * scales + first, count, *block.scale_a_i);
    if (scale_b_i) select(*scale_b_i, column * scales + first, count, *block.scale_b_i);
  }
  if (random_i) {
    const int count = block.random_i->lanes().count;
    select(*random_i, random_lanes_taken_, count, *block.random_i);
    random_lanes_taken_ += count;
  }
}

// Each block's d is the next one's c. Where the sum stays between blocks, that is passed on instead
// until the unit's own depth `k` is reached.
void MmaTile::make_chain(int row, int column) {
  const Wire* c = nullptr;  // the tile's own at first
  const Wire* d = nullptr;
  const Wire* running = nullptr;
  for (const BlockSpan& span : blocks_of(unit_, shape_.k)) {
    const bool resumes = running != nullptr && (!unit_.k || span.first % *unit_.k != 0);
    if (!resumes) c = d;
    auto& block =
        make<MmaUnit>(concat("block", span.index), c == nullptr ? first_netlist_ : later_netlist_);
    connect_operands(block, row, column, span);
    if (c == nullptr) {
      select(c_i, row * shape_.n + column, 1, block.c_i);
    } else {
      block.c_i(*c);
    }
    Wire& result = make_wire("d", block.d_o.width());
    block.d_o(result);
    d = &result;

    if (!block.running_o) continue;
    Wire& resume = make_wire("resume", 1);
    resume.write(packed_codes(std::array<Code, 1>{resumes ? 1U : 0U}, 1));
    block.resume_i(resume);
    block.running_i(resumes ? *running : make_wire("no_sum", block.running_i->width()));
    Wire& carried = make_wire("running", block.running_o->width());
    block.running_o(carried);
    running = &carried;
  }
  results_.emplace_back(*d);
}

void MmaTile::distribute() {
  for (const PartSelect& part : selects_) {
    sc_dt::sc_bv_base value(part.wire.read().length());
    Bits(part.port.read(), part.low, part.bits).store(value, 0);
    part.wire.write(value);
  }
}

void MmaTile::collect() {
  const int bits = d_o.lanes().bits;
  sc_dt::sc_bv_base d(d_o.width());
  int low = 0;
  for (const Wire& result : results_) {
    Bits(result.read(), 0, bits).store(d, low);
    low += bits;
  }
  d_o.write(d);
}

}  // namespace mmalab::sc
