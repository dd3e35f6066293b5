#include "cli/rtl/rtl_options.h"

#include "cli/rtl/blocks_option.h"

namespace mmalab {

void RtlOptions::add_to(Command& command) {
  command.flag("--cosim", cosim, "Run the RTL beside sc, and name the first signal that differs");
  const Option own_blocks = add_blocks_option(command, blocks);
  const Option own_module =
      command.option("--rtl", files, "Check your own module: a source file, or a list (*.f)")
          .value_name("FILE")
          .excludes(own_blocks);
  command.option("--top", top, "That module's name, if it is not the first file's")
      .value_name("NAME")
      .needs(own_module);
  command.option("--latency", latency, "Its clock cycles from the inputs to d_o; 0 has no clock")
      .between(0, rtl::kLongestLatency)
      .needs(own_module);
}

rtl::Implementation RtlOptions::implementation() const {
  rtl::Implementation chosen{read_blocks(blocks)};
  if (files.empty()) return chosen;
  const rtl::SourceFile source = rtl::preprocess(files);
  const std::string name = top.empty() ? std::filesystem::path(files[0]).stem().string() : top;
  const std::vector<std::string> modules = rtl::declared_modules(source.text);
  if (std::find(modules.begin(), modules.end(), name) == modules.end()) {
    throw Error("there is no module ", quoted_text(name), " in ", join(files),
                modules.empty() ? "" : "; --top chooses among " + join(modules));
  }
  chosen.user = rtl::UserModule{source, name, latency};
  return chosen;
}

}  // namespace mmalab
