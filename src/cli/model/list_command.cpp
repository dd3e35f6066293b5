#include <algorithm>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/matrix/kernel_list.h"
#include "model/designs/catalog.h"
#include "model/netlist/knobs.h"
#include "support/layout.h"
#include "vectors/explain/describe.h"

namespace mmalab {
namespace {

// The item's index, after adding it if it is new.
std::size_t index_adding(std::vector<std::string>& list, const std::string& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(list, item) - list.begin());
  if (index == list.size()) list.push_back(item);
  return index;
}

std::string family_operands(const UnitFamily& family) {
  std::vector<std::string> a;
  std::vector<std::string> b;
  for (const auto& operands : family.operands) {
    index_adding(a, operands.first.name);
    index_adding(b, operands.second.name);
  }
  if (a != b) return concat(join(a, "|"), " by ", join(b, "|"));
  return join(a, family.operands.size() > a.size() ? "|" : ", ");
}

std::vector<std::string> family_scales(const UnitFamily& family) {
  std::vector<std::string> scales;
  scales.reserve(family.scales.size());
  for (const auto& scale : family.scales) scales.push_back(scale ? scale_text(*scale) : "none");
  return scales;
}

class Listing {
 public:
  void add(const Design& design) {
    std::vector<TextRow> rows;
    for (const UnitFamily& family : design.families) add_family(family, rows);
    text_ +=
        concat(design.name, design.aliases.empty() ? "" : " (" + join(design.aliases) + ")",
               design.description.empty() ? "" : ": ", design.description, "\n",
               columns_text({"instr", "operands", "acc", "datapath", "evidence", "unconfirmed"},
                            rows, "l"),
               "\n");
  }

  std::string text() const {
    std::string text = text_ + "Operands with | between them can be mixed. Evidence:\n";
    std::vector<TextRow> levels;
    for (const auto& [name, evidence] : kEvidenceNames) {
      if (std::ranges::count(levels_, name) > 0)
        levels.push_back({concat(name), evidence_meaning(evidence)});
    }
    text += columns_text({}, levels, "l") + (points_.empty() ? "" : "\nUnconfirmed:\n");
    for (std::size_t i = 0; i < points_.size(); ++i) {
      text += wrapped_text(concat(i < 9 ? "   " : "  ", i + 1, "  "), points_[i], 6);
    }
    return text;
  }

 private:
  // One row for the instructions of each level of evidence, and one for the scales.
  void add_family(const UnitFamily& family, std::vector<TextRow>& rows) {
    std::vector<std::string> points;
    points.reserve(family.unconfirmed.size());
    for (const auto& point : family.unconfirmed)
      points.push_back(concat(index_adding(points_, point) + 1));
    const std::size_t first = rows.size();
    for (const auto& [name, evidence, k] : family.instructions) {
      const std::string level = name_in(kEvidenceNames, evidence);
      index_adding(levels_, level);
      if (rows.size() > first && rows.back()[4] == level) {
        rows.back()[0] += ", " + name;
        continue;
      }
      rows.push_back({name, family_operands(family), family.knobs.acc.name,
                      datapath_summary(family.knobs), level, join(points)});
    }
    const std::vector<std::string> scales = family_scales(family);
    if (scales == std::vector<std::string>{"none"}) return;
    rows.push_back({"", "  scale " + join(scales, ", ")});
  }

  std::string text_;
  std::vector<std::string> levels_;
  std::vector<std::string> points_;
};

Json design_json(const Design& design) {
  Json units = Json::array();
  for (const UnitFamily& family : design.families) {
    Json operands = Json::array();
    for (const auto& [a, b] : family.operands) operands.push_back(Json::array({a.name, b.name}));
    for (const auto& [name, evidence, k] : family.instructions) {
      units.push_back({{"instr", name},
                       {"operands", operands},
                       {"scales", family_scales(family)},
                       {"acc", family.knobs.acc.name},
                       {"wiring", name_in(kWiringNames, family.knobs.wiring)},
                       {"n_fma", family.knobs.n_fma},
                       {"evidence", name_in(kEvidenceNames, evidence)},
                       {"source", family.source},
                       {"unconfirmed", family.unconfirmed}});
    }
  }
  return {{"name", design.name},
          {"aliases", design.aliases},
          {"description", design.description},
          {"units", units}};
}

int run_list(const std::string& arch, bool json) {
  const std::vector<Design> designs =
      arch.empty() ? builtin_designs() : std::vector{load_design(arch)};
  const std::vector<Design> examples = arch.empty() ? example_designs() : std::vector<Design>{};
  if (json) {
    Json report{{"designs", Json::array()}, {"examples", Json::array()}};
    for (const Design& design : designs) report["designs"].push_back(design_json(design));
    for (const Design& design : examples) report["examples"].push_back(design_json(design));
    if (arch.empty()) report["kernels"] = kernels_json();
    print_out(json_text(report));
    return kExitSame;
  }
  Listing listing;
  for (const Design& design : designs) listing.add(design);
  std::vector<TextRow> rows;
  rows.reserve(examples.size());
  for (const Design& design : examples) rows.push_back({design.name, design.description});
  print_out(concat(listing.text(),
                   rows.empty() ? "" : "\nExample designs, which --arch takes too:\n",
                   columns_text({}, rows, "l"), arch.empty() ? "\n" + kernel_summary() : ""));
  return kExitSame;
}

int print_names() {
  for (const auto* designs : {&builtin_designs(), &example_designs()}) {
    for (const Design& design : *designs) {
      print_out(design.name + "\n");
      for (const std::string& alias : design.aliases) print_out(alias + "\n");
    }
  }
  return kExitSame;
}

}  // namespace

Action define_list(Command& command) {
  auto arch = std::make_shared<std::string>();
  auto json = std::make_shared<bool>();
  auto names = std::make_shared<bool>();
  const Option only =
      command.option("ARCH,--arch", *arch, "Only this GPU or design file").value_name("NAME|FILE");
  const Option as_json = command.flag("--json", *json, "Print one JSON object");
  auto kernels = std::make_shared<bool>();
  const Option only_kernels =
      command.flag("--kernels", *kernels, "The kernels that --kernel takes, with their schedules")
          .excludes(only);
  command.flag("--names", *names, "Print only the names that --arch takes")
      .excludes(only_kernels)
      .excludes(only)
      .excludes(as_json);
  command.example("mmalab list", "Every GPU, its units, and how well each is known");
  command.example("mmalab list h100", "One GPU; the first unit that fits a request serves it");
  return [arch, json, names, kernels] {
    if (!*kernels) return *names ? print_names() : run_list(*arch, *json);
    print_out(*json ? json_text({{"kernels", kernels_json()}}) : kernel_details());
    return kExitSame;
  };
}

}  // namespace mmalab
