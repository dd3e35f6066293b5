#include "model/designs/catalog.h"

#include <algorithm>

#include "model/designs/design_file.h"
#include "support/embedded_file.h"
#include "support/line_reader.h"

namespace mmalab {

std::span<const EmbeddedFile> gpu_files();
std::span<const EmbeddedFile> example_files();

namespace {

constexpr std::size_t kLargestDesignFile = 1 << 20;
constexpr std::size_t kMostBases = 16;

std::vector<Design> parse_embedded(std::span<const EmbeddedFile> files, bool stand_alone = false) {
  std::vector<Design> designs;
  const auto load_base = [&](const std::string& arch) {
    return stand_alone ? load_design_among(designs, arch) : load_design(arch);
  };
  for (const EmbeddedFile& file : files) {
    designs.push_back(parse_design(file.text, std::string(file.name), load_base));
    designs.back().arch = designs.back().name;
  }
  return designs;
}

const Design* find_design(const std::vector<Design>& designs, const std::string& name) {
  for (const Design& design : designs) {
    if (design.name == name || std::count(design.aliases.begin(), design.aliases.end(), name) > 0) {
      return &design;
    }
  }
  return nullptr;
}

Design builtin_design(const std::string& arch) {
  if (const Design* found = find_design(builtin_designs(), lower_case(arch))) return *found;
  if (const Design* example = find_design(example_designs(), lower_case(arch))) return *example;
  throw Error("unknown arch ", quoted_text(arch), "; give one of ",
              join(names_in(builtin_designs())),
              ", another name that `mmalab list` shows, or a .toml file");
}

// `derived` holds the files that lead to this one. Null `builtins` are this release's.
Design load_with_bases(const std::string& arch, const std::filesystem::path& folder,
                       std::vector<std::filesystem::path> derived,
                       const std::vector<Design>* builtins = nullptr) {
  if (!is_design_path(arch)) {
    if (builtins == nullptr) return builtin_design(arch);
    if (const Design* design = find_design(*builtins, lower_case(arch))) return *design;
    throw Error("unknown arch ", quoted_text(arch), "; give one of ", join(names_in(*builtins)));
  }
  const std::filesystem::path path = folder / arch;
  for (const std::filesystem::path& other : derived) {
    std::error_code missing;
    if (equivalent(other, path, missing)) throw Error("the bases form a loop");
  }
  if (derived.size() > kMostBases) throw Error("there are more than ", kMostBases, " bases");
  derived.push_back(path);
  const auto load_base = [&](const std::string& base) {
    return load_with_bases(base, path.parent_path(), derived, builtins);
  };
  Design design =
      parse_design(read_text_file(path.string(), kLargestDesignFile), path.string(), load_base);
  design.arch = std::filesystem::absolute(path).string();
  return design;
}

}  // namespace

const std::vector<Design>& builtin_designs() {
  static const std::vector<Design> designs = parse_embedded(gpu_files());
  return designs;
}

const std::vector<Design>& builtin_gpus() {
  static const std::vector<Design> gpus = [] {
    std::vector<Design> designs = builtin_designs();
    std::erase_if(designs, [](const Design& design) { return design.is_cpu; });
    return designs;
  }();
  return gpus;
}

const std::vector<Design>& example_designs() {
  static const std::vector<Design> designs = parse_embedded(example_files());
  return designs;
}

std::vector<NamedUnit> builtin_units() {
  std::vector<NamedUnit> units;
  for (const Design& design : builtin_designs()) {
    for (NamedUnit& unit : units_of(design)) units.push_back(std::move(unit));
  }
  return units;
}

bool is_design_path(std::string_view arch) {
  return lower_case(arch).ends_with(".toml") || arch.find('/') != std::string_view::npos;
}

Design load_design(const std::string& arch, const std::filesystem::path& folder) {
  return load_with_bases(arch, folder, {});
}

std::vector<EmbeddedFile> builtin_files() {
  std::vector<EmbeddedFile> files(gpu_files().begin(), gpu_files().end());
  files.insert(files.end(), example_files().begin(), example_files().end());
  return files;
}

std::vector<Design> parse_designs(std::span<const EmbeddedFile> files) {
  return parse_embedded(files, true);
}

Design load_design_among(const std::vector<Design>& builtins, const std::string& arch) {
  return load_with_bases(arch, {}, {}, &builtins);
}

}  // namespace mmalab
