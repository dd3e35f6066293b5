#include "cli/rtl/blocks_option.h"

#include <set>

#include "cli/console.h"
#include "support/text.h"

namespace mmalab {

Option add_blocks_option(Command& command, std::string& folder) {
  return command
      .option("--blocks", folder, "Use the mma_*.sv files here in place of the built-in blocks")
      .value_name("DIR");
}

rtl::Sources read_blocks(const std::string& folder) {
  rtl::Sources blocks = rtl::blocks_from(folder);
  if (folder.empty()) return blocks;
  std::set<std::string> unread;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto extension = entry.path().extension();
    if (extension == ".sv" || extension == ".v") unread.insert(entry.path().filename().string());
  }
  std::vector<std::string> changed;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    unread.erase(blocks[i].name);
    if (blocks[i].text != rtl::builtin_blocks()[i].text) changed.push_back(blocks[i].name);
  }
  print_note(concat(folder, ": blocks that differ from the built-in ones: ",
                    changed.empty() ? "none" : join(changed)));
  if (!unread.empty()) {
    print_note(concat(
        folder, ": not a block's file, and so not read: ", join({unread.begin(), unread.end()})));
  }
  return blocks;
}

}  // namespace mmalab
