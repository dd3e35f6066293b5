// Named kernels: the files of kernels/, which are built in.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/designs/select.h"

namespace mmalab {

struct Kernel {
  std::string name;
  std::string description;
  std::string schedule;  // as parse_schedule() reads it, with {tile} for the parameter `tile`
  // The values that libraries use, of which the first is the default.
  std::map<std::string, std::vector<std::string>> parameters;
  std::string evidence;  // bits, reported or unconfirmed
  std::string source;
  std::string instr;  // that it runs on, where that is not a matrix instruction

  // Where verify's search tries it.
  std::vector<std::string> archs;  // empty for every NVIDIA GPU
  std::vector<int> operand_bits;   // empty for any
  bool splits = false;             // also with split-K
  bool is_for_vectors = false;     // only if M or N is small
  int rarity = 0;                  // 0 is tried first
};

const std::vector<Kernel>& builtin_kernels();

// A kernel, and those of its parameters that are settled.
struct KernelChoice {
  const Kernel* kernel = nullptr;
  std::map<std::string, std::string> values;

  // With the default for each other parameter.
  std::string schedule() const;
  // As choose_kernel() reads it, without the defaults.
  std::string text() const;
  // One choice for each combination of the other parameters' values.
  std::vector<KernelChoice> variants() const;
};

// NAME[:PARAMETER=VALUE]... Throws Error, with the names that exist.
KernelChoice choose_kernel(std::string_view text);

// The query with the instruction of the kernel that the schedule names, unless it has one already.
UnitQuery query_for_kernel(const Design& design, UnitQuery query, std::string_view schedule);

}  // namespace mmalab
