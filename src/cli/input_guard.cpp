#include "cli/input_guard.h"

#include <algorithm>

#include "model/designs/catalog.h"
#include "model/designs/design_file.h"
#include "support/line_reader.h"

namespace mmalab {

void require_spared(const std::filesystem::path& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::is_regular_file(output, absent) &&
      std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) {
    throw Error(output, " is also an input, and would be overwritten");
  }
}

void require_design_spared(const std::string& arch, const std::string& output,
                           const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / arch;
  // A pipe cannot be read a second time.
  if (output.empty() || !is_design_path(arch) || !std::filesystem::is_regular_file(path)) return;
  require_spared(path, output);
  parse_design(read_text_file(path.string(), std::filesystem::file_size(path)), path.string(),
               [&](const std::string& base) {
                 require_design_spared(base, output, path.parent_path());
                 return load_design(base, path.parent_path());
               });
}

void require_command_spared(const std::string& command, const std::string& output) {
  for (std::size_t start = 0, end = 0; start < command.size(); start = end + 1) {
    end = std::min(command.find_first_of(" \t\n'\"=;&|<>()", start), command.size());
    if (const std::string word = command.substr(start, end - start); word != "-") {
      require_spared(word, output);
    }
  }
}

}  // namespace mmalab
