#include "rtl/tools/sources.h"

#include <algorithm>

#include "rtl/tools/tools.h"
#include "support/input_guard.h"
#include "support/line_reader.h"
#include "support/output_file.h"

namespace mmalab {
std::span<const EmbeddedFile> rtl_model_files();
}

namespace mmalab::rtl {
namespace {

constexpr std::string_view kPackageFile = "mma_pkg.sv";

// Whether `name` is a whole word of `text`.
bool mentions(std::string_view text, std::string_view name) {
  for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    const bool starts_word = at == 0 || !is_name_character(text[at - 1]);
    if (starts_word && (end == text.size() || !is_name_character(text[end]))) return true;
  }
  return false;
}

}  // namespace

Sources sources_from(std::span<const EmbeddedFile> files) {
  Sources sources;
  for (const EmbeddedFile& file : files) {
    sources.push_back({std::string(file.name), std::string(file.text)});
  }
  return sources;
}

const Sources& builtin_blocks() {
  static const Sources blocks = [] {
    Sources sources = sources_from(rtl_model_files());
    std::stable_partition(sources.begin(), sources.end(),
                          [](const SourceFile& file) { return file.name == kPackageFile; });
    return sources;
  }();
  return blocks;
}

Sources blocks_from(const std::string& folder) {
  constexpr std::size_t kLargestBlockFile = 16 << 20;
  Sources blocks = builtin_blocks();
  if (folder.empty()) return blocks;
  bool found = false;
  for (SourceFile& file : blocks) {
    const auto path = std::filesystem::path(folder) / file.name;
    if (!std::filesystem::exists(path)) continue;
    file.text = read_text_file(path.string(), kLargestBlockFile);
    found = true;
  }
  if (!found) {
    throw Error(folder,
                ": no block's file is there, such as mma_align.sv; `mmalab rtl` writes them");
  }
  return blocks;
}

Sources needed_by(std::vector<std::string> modules, const Sources& sources) {
  const auto module_of = [](const SourceFile& file) {
    return file.name.substr(0, file.name.find('.'));
  };
  const auto is_needed = [&](const SourceFile& file) {
    return std::find(modules.begin(), modules.end(), module_of(file)) != modules.end();
  };
  for (std::size_t next = 0; next < modules.size(); ++next) {
    for (const SourceFile& file : sources) {
      if (module_of(file) != modules[next]) continue;
      for (const SourceFile& other : sources) {
        if (!is_needed(other) && mentions(file.text, module_of(other))) {
          modules.push_back(module_of(other));
        }
      }
    }
  }
  Sources needed;
  for (const SourceFile& file : sources) {
    if (file.name == kPackageFile || is_needed(file)) needed.push_back(file);
  }
  return needed;
}

SourceFile preprocess(const std::vector<std::string>& paths) {
  std::vector<std::string> arguments{"-E"};
  for (const std::string& name : paths) {
    if (!std::filesystem::is_regular_file(name)) throw Error(name, ": no such file");
    note_input(name);
    // An absolute path cannot be taken for an option.
    const auto path = std::filesystem::absolute(name).lexically_normal();
    arguments.push_back("-I" + path.parent_path().string());
    if (path.extension() == ".f") arguments.emplace_back("-F");
    arguments.push_back(path.string());
  }
  return {"user.sv", run_tool(kVerilator, arguments).out};
}

std::vector<std::string> declared_modules(std::string_view text) {
  std::vector<std::string> names;
  bool name_is_next = false;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with("`line")) continue;
    for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
      if (word == "automatic" || word == "static") continue;
      if (name_is_next) {
        names.emplace_back(word.begin(), std::ranges::find_if_not(word, is_name_character));
      }
      name_is_next = word == "module" || word.ends_with("*)module");
    }
  }
  return names;
}

bool has_port(std::string_view text, const std::string& module, std::string_view port) {
  // The header is the statement that declares the module, and the imports that may follow.
  bool is_header = false;
  for (const std::string_view statement : split(text, ';')) {
    const std::vector<std::string> names = declared_modules(statement);
    is_header = is_header || (!names.empty() && names.back() == module);
    if (is_header && trim(statement).ends_with(')')) return mentions(statement, port);
  }
  return false;
}

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_identifier(std::string_view name) {
  return !name.empty() && (name[0] < '0' || name[0] > '9') &&
         std::all_of(name.begin(), name.end(), is_name_character);
}

std::string all_text(const Sources& sources) {
  std::string text;
  for (const SourceFile& file : sources) {
    text += concat(file.name, " ", file.text.size(), "\n", file.text);
  }
  return text;
}

std::vector<std::string> write_sources(const std::filesystem::path& folder,
                                       const Sources& sources) {
  std::vector<std::string> names;
  for (const SourceFile& file : sources) {
    write_file(folder / file.name, file.text);
    names.push_back(file.name);
  }
  return names;
}

}  // namespace mmalab::rtl
