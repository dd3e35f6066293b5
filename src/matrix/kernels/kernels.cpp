#include "matrix/kernels/kernels.h"

#include <toml++/toml.h>

#include <algorithm>

#include "matrix/gemm/schedule.h"
#include "support/embedded_file.h"

namespace mmalab {

std::span<const EmbeddedFile> kernel_files();

namespace {

std::vector<std::string> toml_words(toml::node_view<const toml::node> list) {
  std::vector<std::string> words;
  if (!list) return words;
  for (const toml::node& item : *list.as_array()) {
    words.push_back(item.is_string() ? item.value_or(std::string()) : concat(item.value_or(0)));
  }
  return words;
}

Kernel kernel_from(const toml::table& table) {
  const auto text = [&](const char* key) { return table[key].value_or(std::string()); };
  Kernel kernel{.name = text("name"),
                .description = text("description"),
                .schedule = text("schedule"),
                .evidence = text("evidence"),
                .source = text("source"),
                .instr = text("instr"),
                .archs = toml_words(table["archs"]),
                .splits = table["splits"].value_or(false),
                .is_for_vectors = table["vectors"].value_or(false),
                .rarity = table["rarity"].value_or(0)};
  for (const std::string& bits : toml_words(table["operand_bits"])) {
    kernel.operand_bits.push_back(std::stoi(bits));
  }
  if (const toml::table* parameters = table["parameters"].as_table()) {
    for (const auto& entry : *parameters) {
      kernel.parameters[std::string(entry.first.str())] = toml_words((*parameters)[entry.first]);
    }
  }
  return kernel;
}

}  // namespace

const std::vector<Kernel>& builtin_kernels() {
  static const std::vector<Kernel> kernels = [] {
    std::vector<Kernel> all;
    for (const EmbeddedFile& file : kernel_files()) {
      const toml::table root = toml::parse(file.text, file.name);
      for (const toml::node& node : *root["kernel"].as_array()) {
        all.push_back(kernel_from(*node.as_table()));
      }
    }
    return all;
  }();
  return kernels;
}

std::string KernelChoice::schedule() const {
  std::string text = kernel->schedule;
  for (const auto& [name, usual] : kernel->parameters) {
    const std::string mark = concat("{", name, "}");
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark)) {
      text.replace(at, mark.size(), values.contains(name) ? values.at(name) : usual.front());
    }
  }
  return text;
}

std::string KernelChoice::text() const {
  std::string text = kernel->name;
  for (const auto& [name, value] : values) {
    if (value != kernel->parameters.at(name).front()) text += concat(":", name, "=", value);
  }
  return text;
}

std::vector<KernelChoice> KernelChoice::variants() const {
  std::vector<KernelChoice> choices{*this};
  for (const auto& [name, usual] : kernel->parameters) {
    if (values.contains(name)) continue;
    std::vector<KernelChoice> more;
    for (const KernelChoice& choice : choices) {
      for (const std::string& value : usual) more.emplace_back(choice).values[name] = value;
    }
    choices = std::move(more);
  }
  return choices;
}

KernelChoice choose_kernel(std::string_view text) {
  const std::string lower = lower_case(text);
  const auto parts = split(lower, ':');
  const auto found = std::ranges::find(builtin_kernels(), trim(parts.front()), &Kernel::name);
  if (found == builtin_kernels().end()) {
    throw Error("unknown kernel ", quoted_text(parts.front()), "; give one of ",
                join(names_in(builtin_kernels())));
  }
  KernelChoice choice{&*found};
  std::vector<std::string> names;
  for (const auto& parameter : found->parameters) names.push_back(parameter.first);
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const auto sides = split(part, '=');
    const std::string name(trim(sides.front()));
    if (sides.size() != 2 || !found->parameters.contains(name) || !parse_unsigned(trim(sides[1]))) {
      throw Error(quoted_text(part), " is not PARAMETER=COUNT; ", found->name, " has ",
                  names.empty() ? "no parameters" : join(names));
    }
    if (!choice.values.emplace(name, trim(sides[1])).second) throw Error(name, " is given twice");
  }
  return choice;
}

UnitQuery query_for_kernel(const Design& design, UnitQuery query, std::string_view schedule) {
  const std::string name = kernel_and_settings(schedule).first;
  if (name.empty() || !query.instr.empty()) return query;
  const std::string& instr = choose_kernel(name).kernel->instr;
  if (std::ranges::count(units_of(design), instr, &NamedUnit::instr) > 0) query.instr = instr;
  return query;
}

}  // namespace mmalab
