// A design: a GPU, or a user's own, as a list of units with the evidence for each.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/netlist/unit.h"

namespace mmalab {

enum class Evidence {
  kCaptures,
  kFewCaptures,
  kReported,
  kLiterature,
  kNone,
  kEmulator,
  kSpecification
};
inline constexpr std::array<Named<Evidence>, 7> kEvidenceNames{{
    {"captures", Evidence::kCaptures},
    {"few-captures", Evidence::kFewCaptures},
    {"reported", Evidence::kReported},
    {"emulator", Evidence::kEmulator},
    {"specification", Evidence::kSpecification},
    {"literature", Evidence::kLiterature},
    {"none", Evidence::kNone},
}};
std::string evidence_meaning(Evidence evidence);

// One [[unit]] table: a datapath, and every instruction and format that runs on it.
struct UnitFamily {
  struct Instruction {
    std::string name;
    Evidence evidence = Evidence::kNone;
    std::optional<int> k;  // its depth, where that is not the family's
  };

  std::vector<Instruction> instructions;
  std::vector<std::pair<Format, Format>> operands;
  std::vector<std::optional<BlockScale>> scales;
  Unit knobs;  // with the first operands and the first scale
  std::string source;
  std::vector<std::string> unconfirmed;
  bool on_request = false;  // it is chosen only where its instruction is named
};

struct Design {
  std::string name;
  std::string arch;  // what --arch takes to load it again: a built-in name, or an absolute path
  std::vector<std::string> aliases;
  std::string description;
  // Vendors' spellings that no unit stands for: each is the pieces of text that mark one.
  std::vector<std::string> unmodelled;
  std::vector<Format> formats;       // its own
  std::vector<UnitFamily> families;  // the first that fits a request serves it
  bool is_cpu = false;               // a search for the GPU behind some results leaves it out
  // The instructions that have a 2:4-sparse form, with the evidence that it is the dense unit.
  std::vector<UnitFamily::Instruction> sparse;
};

// One unit of a design, with everything known about it.
struct NamedUnit {
  std::string design;  // Design::name
  std::string arch;    // Design::arch
  std::string instr;
  Unit unit;
  Evidence evidence = Evidence::kNone;
  std::string source;
  std::vector<std::string> unconfirmed;
  bool on_request = false;
  bool is_sparse = false;          // A is pruned, and the unit gets the stored products alone
  std::vector<std::string> notes;  // for the user, on how it was chosen

  // Such as "h100 wgmma e4m3,e5m2 -> fp32".
  std::string label() const;
};

// Every unit of the design, in order of precedence, without those that an earlier one hides.
std::vector<NamedUnit> units_of(const Design& design);

// Such as "fp16", "e4m3,e5m2" or "e2m1 x ue8m0/32".
std::string operands_text(const Unit& unit);

}  // namespace mmalab
