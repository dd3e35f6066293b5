// The outside programs that simulate, synthesise and prove.
#pragma once

#include "support/subprocess.h"

namespace mmalab::rtl {

struct Tool {
  const char* program;
  const char* package;  // Debian's
  const char* version_flag = "--version";
};
inline constexpr Tool kVerilator{"verilator", "verilator"};
inline constexpr Tool kCompiler{"c++", "g++"};
inline constexpr Tool kYosys{"yosys", "yosys"};
inline constexpr Tool kOpenSta{"sta", "opensta", "-version"};
inline constexpr Tool kZ3{"z3", "z3"};

// Throws Error, which names the package, if the tool is not on PATH.
std::filesystem::path require_tool(const Tool& tool);

// Throws Error, with the tool's first complaints, unless it succeeds or reaches the time-out.
ProcessResult run_tool(const Tool& tool, std::vector<std::string> arguments,
                       const ProcessOptions& options = {});

// Changes when the tool's file does, or the version that it states: the file may be a wrapper.
std::string tool_identity(const Tool& tool);

}  // namespace mmalab::rtl
