// What `gemm` and `verify` share: the files, their conversion, the unit and the schedule.
#pragma once

#include <map>

#include "cli/console.h"
#include "cli/unit_options.h"
#include "matrix/gemm/product.h"

namespace mmalab {

struct ProductOptions {
  std::string a;
  std::string b;
  std::string c;
  std::string bias;
  std::string scale_a;
  std::string scale_b;
  std::string factor_a;
  std::string factor_b;
  std::string recipes;
  std::string quantise_a_by;
  std::string quantise_b_by;
  bool swizzled_a = false;
  bool swizzled_b = false;
  bool reciprocal_a = false;
  bool reciprocal_b = false;
  bool transpose_a = false;
  bool transpose_b = false;
  bool packed = false;
  bool sparse = false;

  std::string round;
  std::string overflow;
  bool flush = false;
  std::uint64_t round_seed = 0;

  UnitOptions unit;
  std::string schedule;
  std::map<std::string, std::string> schedule_options;  // by the setting's name
  int threads = 0;

  void add_to(Command& command);

  Operands read_operands() const;
  // --schedule and the single options together, as parse_schedule() reads them.
  std::string whole_schedule() const;
  UnitQuery query() const;
  // The same, with the instruction that the kernel runs on.
  UnitQuery query_for(const Design& design) const;
  // The words after `mmalab gemm` that give the same operands.
  std::string operand_arguments() const;
  // For each option that changes nothing in a product on this unit and schedule.
  void print_idle_notes(const Operands& operands, const Design& design, const Unit& used_unit,
                        const Schedule& used) const;
  GemmOptions gemm_options(ProgressLine& line, const std::string& activity) const;
};

// Prints the reader's notes.
Array read_matrix_with_notes(const std::string& path);
// Where scales or factors may be stored in another way than the options say.
void print_scaling_hints(const Operands& operands);
void print_conversions(const Product& product);

}  // namespace mmalab
