// SystemVerilog source text, held in memory so that what is hashed is what is built.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "support/embedded_file.h"

namespace mmalab::rtl {

struct SourceFile {
  std::string name;
  std::string text;
};
using Sources = std::vector<SourceFile>;

Sources sources_from(std::span<const EmbeddedFile> files);

// The files of rtl_models/, the package first.
const Sources& builtin_blocks();
// The same, but a file of that name in `folder` takes each one's place. An empty `folder` replaces
// none. Throws Error if the folder has no such file.
Sources blocks_from(const std::string& folder);

// The package, the named modules, and every module that those mention.
Sources needed_by(std::vector<std::string> modules, const Sources& sources);

// A user's files and file lists (*.f) through Verilator's preprocessor, so that included files are
// part of the text.
SourceFile preprocess(const std::vector<std::string>& paths);

// The modules of a text that has no comments.
std::vector<std::string> declared_modules(std::string_view text);
bool has_port(std::string_view text, const std::string& module, std::string_view port);
bool is_name_character(char c);
bool is_identifier(std::string_view name);
// Names and texts as one string, for a cache key.
std::string all_text(const Sources& sources);
// Writes the files, and returns their names.
std::vector<std::string> write_sources(const std::filesystem::path& folder, const Sources& sources);

}  // namespace mmalab::rtl
