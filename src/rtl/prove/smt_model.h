// A combinational module as a formula over bit-vectors, through Yosys.
#pragma once

#include <chrono>
#include <optional>

#include "rtl/emit/cells.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

class SmtModel {
 public:
  // Nothing if Yosys ran out of time. Throws Error if it refuses the sources, or if a signal has no
  // driver or two. An X becomes a free input.
  static std::optional<SmtModel> of(const Sources& sources, const std::string& top,
                                    std::chrono::milliseconds limit);

  // A port as a bit-vector, for use in assertion().
  std::string port_term(const CellPort& port) const;
  // SMT-LIB commands that declare the free signals and assert `formula`.
  std::string assertion(const std::string& formula) const;

 private:
  SmtModel(std::string top, std::string_view yosys_text);
  void bind(std::string_view name, const std::string& term);
  void bind_sum(const std::string& name, std::string_view sort, std::string term);

  std::string top_;
  std::string declarations_;
  std::string bindings_;  // a `let` for each signal, left open
  std::size_t open_bindings_ = 0;
  std::vector<std::string> sums_;
};

}  // namespace mmalab::rtl
