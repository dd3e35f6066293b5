// Finds designs: the files of datapaths/, which are built in, and users' own.
#pragma once

#include <filesystem>

#include "model/designs/design.h"
#include "support/embedded_file.h"

namespace mmalab {

// The GPUs and the processors, and the GPUs alone.
const std::vector<Design>& builtin_designs();
const std::vector<Design>& builtin_gpus();
const std::vector<Design>& example_designs();

// Every unit of every built-in design. Many have the same knobs: compare `unit` to tell.
std::vector<NamedUnit> builtin_units();

// Whether `arch` is a path rather than a name: it ends in .toml or has a slash.
bool is_design_path(std::string_view arch);

// `arch` is a built-in design's name or alias, in any letter case, or a TOML file's path relative
// to `folder`. Throws Error, with the names that exist.
Design load_design(const std::string& arch, const std::filesystem::path& folder = {});

// A study keeps the built-in designs' files, to go on with them after a release has changed one.
// The examples come last, since a file's base must come before it.
std::vector<EmbeddedFile> builtin_files();
std::vector<Design> parse_designs(std::span<const EmbeddedFile> files);
// A name, in `arch` or as a file's base, means one of `builtins`.
Design load_design_among(const std::vector<Design>& builtins, const std::string& arch);

}  // namespace mmalab
