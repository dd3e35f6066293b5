#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/console.h"
#include "support/error.h"

namespace mmalab {
namespace {

constexpr const char* kProgramFooter = R"(Examples:
  mmalab list                                      the GPUs and their units
  mmalab replay vectors                            check vectors against the SystemC model
  mmalab replay h100.vec --arch a100 --waves w     how would an A100 differ? with waveforms
  mmalab explain --arch h100 --a 1,2 --b 3,4       one result, bit by bit

`mmalab COMMAND --help` has each command's options and examples.
Exit status: 0 all equal, 1 a difference was found, 2 bad usage or input.)";

// CLI11 would take 010 as octal, and -1 as a large unsigned number.
template <typename Number, typename Parse>
CLI::Option* add_decimal_option(CLI::App& app, const std::string& names, Number& target,
                                const std::string& help, Parse parse) {
  const auto store = [&target, names, parse](const std::string& text) {
    const auto value = parse(text);
    if (!value || !std::in_range<Number>(*value)) {
      throw Error(names, ": ", quoted_text(text), " is not a whole number in range");
    }
    target = static_cast<Number>(*value);
  };
  CLI::Option* option = app.add_option_function<std::string>(names, store, help)->type_name("N");
  return target == 0 ? option : option->default_str(concat(target));
}

}  // namespace

Option Option::required() const {
  return Option(option_->required());
}

Option Option::value_name(const std::string& name) const {
  return Option(option_->type_name(name));
}

Option Option::choices(const std::vector<std::string>& names) const {
  const auto check = [names](const std::string& text) {
    if (std::find(names.begin(), names.end(), text) != names.end()) return std::string();
    return concat(quoted_text(text), " is not one of ", join(names));
  };
  return Option(option_->check(check)->type_name(join(names, "|")));
}

Option Option::between(std::int64_t low, std::int64_t high) const {
  return Option(option_->check([low, high](const std::string& text) {
    const auto value = parse_integer(text);
    if (value && *value >= low && *value <= high) return std::string();
    return concat(quoted_text(text), " is not a whole number from ", low, " to ", high);
  }));
}

Option Option::excludes(Option other) const {
  return Option(option_->excludes(other.option_));
}

Option Option::needs(Option other) const {
  return Option(option_->needs(other.option_));
}

bool Option::given() const {
  return option_->count() > 0;
}

Option Command::option(const std::string& names, std::string& target, const std::string& help) {
  return Option(app_.add_option(names, target, help)->capture_default_str());
}

Option Command::option(const std::string& names, int& target, const std::string& help) {
  return Option(add_decimal_option(app_, names, target, help, parse_integer));
}

Option Command::option(const std::string& names, std::uint64_t& target, const std::string& help) {
  return Option(add_decimal_option(app_, names, target, help, parse_unsigned));
}

Option Command::option(const std::string& names, std::vector<std::string>& target,
                       const std::string& help) {
  CLI::Option* option = app_.add_option(names, target, help);
  // One value for each use of a named option, so that it does not swallow the paths after it.
  return Option(names.starts_with('-') ? option->allow_extra_args(false) : option);
}

Option Command::flag(const std::string& names, bool& target, const std::string& help) {
  return Option(app_.add_flag(names, target, help));
}

void Command::example(const std::string& line, const std::string& meaning) {
  const std::string footer = app_.get_footer();
  app_.footer(concat(footer.empty() ? "Examples:" : footer, "\n  ", line, "\n      ", meaning));
}

const char* program_version() {
  return MMALAB_VERSION;
}

int run_command_line(std::span<const CommandEntry> commands, int argc, char** argv) {
  CLI::App app("A bit-exact model of the matrix multiply-accumulate datapath in GPUs.", "mmalab");
  app.set_version_flag("--version", concat("mmalab ", program_version()));
  app.get_formatter()->column_width(28);
  app.require_subcommand(0, 1);

  std::vector<std::pair<CLI::App*, Action>> actions;
  std::vector<std::string> names;
  for (const CommandEntry& entry : commands) {
    CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary);
    Command command(*subcommand->group("Commands"));
    actions.emplace_back(subcommand, entry.define(command));
    names.emplace_back(entry.name);
    if (command.passed_on() != nullptr && argc > 1 && names.back() == argv[1]) {
      command.passed_on()->assign(argv + 2, argv + argc);
      return actions.back().second();
    }
  }
  app.footer(kProgramFooter);

  if (argc > 1 && argv[1][0] != '-' && std::count(names.begin(), names.end(), argv[1]) == 0) {
    throw Error("unknown command ", quoted_text(argv[1]), "; the commands are ", join(names));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print_out(app.help());
    return kExitSame;
  } catch (const CLI::CallForVersion& version) {
    print_out(concat(version.what(), "\n"));
    return kExitSame;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw Error(error.what(), " (see `mmalab ", chosen.empty() ? "" : chosen[0]->get_name() + " ",
                "--help`)");
  }
  for (const auto& [subcommand, action] : actions) {
    if (subcommand->parsed()) return action();
  }
  throw Error("give a command: ", join(names), " (see `mmalab --help`)");
}

}  // namespace mmalab
