#include "cli/unit_options.h"

#include "cli/console.h"
#include "model/designs/catalog.h"

namespace mmalab {

void UnitOptions::add_to(Command& command) {
  command.option("--arch", arch, "A GPU from `mmalab list`, or a design file")
      .value_name("NAME|FILE");
  add_query_to(command);
}

void UnitOptions::add_query_to(Command& command) {
  command.option("--instr", instr, "An instruction: mma, wgmma, ..., or a vendor's spelling")
      .value_name("I");
  command.option("--in", inputs, "The format of a and b, or one for each").value_name("FMT[,FMT]");
  command.option("--acc", acc, "The accumulator's format").value_name("FMT");
  command.option("--scale", scale, "Block scales, such as ue8m0/32").value_name("FMT/LANES");
  command.option("--set", settings, "Change a knob; `mmalab show` lists them")
      .value_name("KEY=VALUE");
}

UnitOptions UnitOptions::for_design(const std::string& text) const {
  // A path may have colons of its own.
  const std::size_t suffix = text.rfind(".toml");
  const std::size_t colon = text.find(':', suffix == std::string::npos ? 0 : suffix);
  UnitOptions options = *this;
  options.arch = text.substr(0, colon);
  if (colon == std::string::npos) return options;
  std::vector<std::string> own_settings;
  for (const std::string_view part : split(std::string_view(text).substr(colon + 1), ':')) {
    if (part.empty()) throw Error("a design is written as ARCH[:INSTR][:KNOB=VALUE]...");
    if (part.find('=') == std::string_view::npos) {
      options.instr = part;
      continue;
    }
    const std::string knob = parse_setting(part).knob;
    std::erase_if(options.settings, [&](const std::string& shared) {
      return parse_setting(shared, {"--set"}).knob == knob;
    });
    own_settings.emplace_back(part);
  }
  options.settings.insert(options.settings.end(), own_settings.begin(), own_settings.end());
  return options;
}

UnitRequest UnitOptions::request() const {
  UnitRequest request{arch, {.instr = instr, .acc = acc, .scale = lower_case(scale)}};
  at_place({"--in"}, [&] { request.query.set_inputs(inputs); });
  for (const std::string& text : settings) {
    request.query.settings.push_back(parse_setting(text, {"--set"}));
  }
  return request;
}

Design UnitOptions::design() const {
  if (arch.empty()) throw Error("give --arch: a GPU from `mmalab list`, or a design file");
  return load_design(arch);
}

NamedUnit UnitOptions::select(const Design& from) const {
  const UnitQuery query = request().query;
  NamedUnit named = select_unit(from, query);
  require_effect(named.unit, query.settings);
  for (const std::string& note : named.notes) print_note(note);
  return named;
}

}  // namespace mmalab
