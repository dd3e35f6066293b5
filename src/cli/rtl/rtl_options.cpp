#include "cli/rtl/rtl_options.h"

#include <set>

#include "cli/console.h"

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

Option OwnModuleOptions::add_to(Command& command, const std::string& purpose) {
  const Option sources =
      command.option("--rtl", files, purpose + ": a source file, or a list (*.f)")
          .value_name("FILE");
  command.option("--top", top, "That module's name, if it is not the first file's")
      .value_name("NAME")
      .needs(sources);
  command.option("--latency", latency, "Its clock cycles from the inputs to d_o; 0 has no clock")
      .between(0, rtl::kLongestLatency)
      .needs(sources);
  return sources;
}

std::optional<rtl::UserModule> OwnModuleOptions::module() const {
  if (files.empty()) return std::nullopt;
  const rtl::SourceFile source = rtl::preprocess(files);
  const std::string name = top.empty() ? std::filesystem::path(files[0]).stem().string() : top;
  const std::vector<std::string> modules = rtl::declared_modules(source.text);
  if (std::find(modules.begin(), modules.end(), name) == modules.end()) {
    throw Error("there is no module ", quoted_text(name), " in ", join(files),
                modules.empty() ? "" : "; --top chooses among " + join(modules));
  }
  return rtl::UserModule{source, name, latency};
}

void RtlOptions::add_to(Command& command) {
  command.flag("--cosim", cosim, "Run the RTL beside sc, and name the first signal that differs");
  const Option own_blocks = add_blocks_option(command, blocks);
  own.add_to(command, "Check your own module").excludes(own_blocks);
}

rtl::Implementation RtlOptions::implementation() const {
  return {read_blocks(blocks), own.module()};
}

}  // namespace mmalab
