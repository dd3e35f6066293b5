#include "model/designs/design.h"

#include <set>

#include "model/netlist/knobs.h"

namespace mmalab {

std::string evidence_meaning(Evidence evidence) {
  switch (evidence) {
    case Evidence::kCaptures:
      return "thousands of results captured on the device replay bit for bit";
    case Evidence::kFewCaptures:
      return "the few published results from the device replay bit for bit";
    case Evidence::kReported:
      return "results that others report, or publish a hash of, replay bit for bit";
    case Evidence::kEmulator:
      return "results of an emulator or simulator replay bit for bit; none from a device";
    case Evidence::kSpecification:
      return "follows the steps of a manual or specification; no result from a device";
    case Evidence::kLiterature:
      return "follows published models; no result known to be from this unit has been replayed";
    case Evidence::kNone:
      break;
  }
  return "a design; no hardware is claimed to match it";
}

std::string operands_text(const Unit& unit) {
  return concat(unit.a.name, unit.a == unit.b ? "" : "," + unit.b.name,
                unit.scale ? " x " + scale_text(*unit.scale) : "");
}

std::string NamedUnit::label() const {
  return concat(design, " ", instr, is_sparse ? " sparse " : " ", operands_text(unit), " -> ",
                unit.acc.name);
}

std::vector<NamedUnit> units_of(const Design& design) {
  std::vector<NamedUnit> units;
  std::set<std::string> labels;
  for (const UnitFamily& family : design.families) {
    for (const auto& instruction : family.instructions) {
      NamedUnit named{design.name,          design.arch,   instruction.name,  family.knobs,
                      instruction.evidence, family.source, family.unconfirmed};
      named.on_request = family.on_request;
      if (instruction.k) named.unit.k = instruction.k;
      for (const auto& scale : family.scales) {
        for (const auto& [a, b] : family.operands) {
          named.unit.a = a;
          named.unit.b = b;
          named.unit.scale = scale;
          if (labels.insert(named.label()).second) units.push_back(named);
        }
      }
    }
  }
  return units;
}

}  // namespace mmalab
