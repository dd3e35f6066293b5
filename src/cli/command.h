// What a command is made of: options, examples and an action. CLI11 stays behind this header,
// since it is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace mmalab {

inline constexpr int kExitSame = 0;
inline constexpr int kExitDifferent = 1;
inline constexpr int kExitBadInput = 2;

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  Option value_name(const std::string& name) const;
  Option choices(const std::vector<std::string>& names) const;
  Option between(std::int64_t low, std::int64_t high) const;
  Option excludes(Option other) const;
  Option needs(Option other) const;
  // Whether the user gave it; for use in the action.
  bool given() const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  explicit Command(CLI::App& app) : app_(app) {}

  // `names` is "-o,--output", or a bare word for a positional argument. The target must outlive
  // the action, and its value now is the default. An option may be given once, but for a list.
  Option option(const std::string& names, std::string& target, const std::string& help);
  Option option(const std::string& names, int& target, const std::string& help);
  Option option(const std::string& names, std::uint64_t& target, const std::string& help);
  Option option(const std::string& names, std::vector<std::string>& target,
                const std::string& help);
  Option flag(const std::string& names, bool& target, const std::string& help);
  // Leaves every argument, --help too, to the action, in place of any options.
  void pass_on(std::vector<std::string>& arguments) { passed_on_ = &arguments; }
  std::vector<std::string>* passed_on() const { return passed_on_; }
  // Shown at the end of --help.
  void example(const std::string& line, const std::string& meaning);

 private:
  CLI::App& app_;
  std::vector<std::string>* passed_on_ = nullptr;
};

// Runs the command, and returns the exit status. It throws Error for bad input.
using Action = std::function<int()>;

struct CommandEntry {
  const char* name;
  const char* summary;
  Action (*define)(Command&);
};

// Parses the arguments and runs the command that they name.
int run_command_line(std::span<const CommandEntry> commands, int argc, char** argv);

const char* program_version();

}  // namespace mmalab
