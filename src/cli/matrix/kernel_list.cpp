#include "cli/matrix/kernel_list.h"

#include "matrix/kernels/kernels.h"
#include "support/layout.h"

namespace mmalab {
namespace {

std::string kernel_evidence_text() {
  return "\nA kernel's evidence:\n" +
         columns_text({},
                      {{"bits", "mmalab gives a result that was published from a GPU"},
                       {"reported", "the source found the rule byte-identical on a GPU"},
                       {"unconfirmed", "read from source code"}},
                      "l");
}

}  // namespace

std::string kernel_summary() {
  std::vector<TextRow> rows;
  for (const Kernel& kernel : builtin_kernels()) {
    rows.push_back({kernel.name, kernel.evidence, kernel.description});
  }
  return concat("Kernels, which --kernel takes; `mmalab list --kernels` shows their schedules:\n",
                columns_text({}, rows, "l"), kernel_evidence_text());
}

std::string kernel_details() {
  std::string text;
  for (const Kernel& kernel : builtin_kernels()) {
    text += concat(text.empty() ? "" : "\n", kernel.name, ": ", kernel.description, "\n  schedule ",
                   kernel.schedule, "\n");
    for (const auto& [name, values] : kernel.parameters) {
      text += wrapped_text(concat("  ", name, " = "), join(values), 4);
    }
    if (!kernel.instr.empty()) text += concat("  runs on --instr ", kernel.instr, "\n");
    text += wrapped_text(concat("  ", kernel.evidence, ": "), kernel.source, 4);
  }
  return text + kernel_evidence_text() +
         "\nA parameter's first value is its default; --kernel cutlass2:tile=64 sets another.\n";
}

Json kernels_json() {
  Json list = Json::array();
  for (const Kernel& kernel : builtin_kernels()) {
    list.push_back({{"name", kernel.name},
                    {"description", kernel.description},
                    {"schedule", kernel.schedule},
                    {"parameters", kernel.parameters},
                    {"instr", kernel.instr},
                    {"evidence", kernel.evidence},
                    {"source", kernel.source}});
  }
  return list;
}

}  // namespace mmalab
