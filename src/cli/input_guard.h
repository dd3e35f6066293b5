// Refuses an output that would replace one of the command's inputs. Each throws Error if so.
#pragma once

#include <filesystem>
#include <string>

namespace mmalab {

// `input` may be `-`, which may have been redirected from a file.
void require_spared(const std::filesystem::path& input, const std::string& output);

// The design's file and those of its bases. `arch` must be one that load_design() takes.
void require_design_spared(const std::string& arch, const std::string& output,
                           const std::filesystem::path& folder = {});

// Each file that is a word of the shell command. What else the command reads cannot be known.
void require_command_spared(const std::string& command, const std::string& output);

}  // namespace mmalab
