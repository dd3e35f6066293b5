// The `rtl` engine: the emitted top module, or a user's own, under Verilator.
#pragma once

#include "model/engine/chain.h"
#include "rtl/emit/cells.h"
#include "rtl/tools/sources.h"
#include "rtl/verilator/verilated_model.h"

namespace mmalab::rtl {

inline constexpr int kLongestLatency = 1000;

// A module with the ports of the emitted one, and with clk_i and rst_ni if it has a latency. It may
// then also have valid_i and valid_o.
struct UserModule {
  SourceFile source;
  std::string top;
  int latency = 0;  // rising edges from the inputs to d_o
};

// The width of the module's a_i, from which its N follows. Throws Error if it has no such port.
int width_of_a_port(const UserModule& module);

// Which RTL runs.
struct Implementation {
  Sources blocks = builtin_blocks();
  std::optional<UserModule> user;
};

class RtlModel : public BlockModel {
 public:
  // The netlist and the implementation outlive the model, which is built when it first runs.
  RtlModel(const Netlist& netlist, const Implementation& implementation, bool is_chained = false);

  Code evaluate(const BlockInputs& inputs) override;
  Term<Wide> carried() const override;

  // A user's module shows only d.
  bool shows_terms() const { return !implementation_.user; }
  // Whether the RTL has this block of the netlist. Those of a regrouped sum it has not.
  bool shows(int node) const { return shows_terms() && shown_[node].has_value(); }
  // The output of one lane of one block, after evaluate().
  Term<Wide> term_at(Tap tap) const;

  // From now on, a user's module keeps the signals inside it for each moment of an evaluation: when
  // the vector arrives, and after each edge of the clock. Call it before the first evaluation.
  void record_inner_signals();
  std::string top() const;
  const std::vector<InnerSignal>& inner_signals() const { return inner_signals_; }
  int moments() const;
  Wide inner_value(std::size_t signal, int moment) const;

 private:
  struct ShownNode {
    int first_word = 0;
    CellPort lane;
  };

  void build();
  void tick();
  void settle();
  // valid_o, if there is one, must be 1 just when the vector has had its latency.
  void require_valid(int edges) const;

  const Netlist& netlist_;
  const Implementation& implementation_;
  bool is_chained_;
  std::unique_ptr<VerilatedModel> model_;
  int input_words_ = 0;
  std::optional<int> valid_word_;
  std::vector<std::optional<ShownNode>> shown_;
  std::uint64_t noise_ = 0;
  bool is_inspected_ = false;
  std::vector<InnerSignal> inner_signals_;
  std::vector<std::vector<std::string>> history_;  // bytes, by moment and then by signal
};

// Makes the models of one ChainEngine, which asks for the first block's and then the later ones'.
class RtlModelFactory {
 public:
  explicit RtlModelFactory(const Implementation& implementation)
      : implementation_(implementation) {}

  std::unique_ptr<RtlModel> operator()(const Netlist& netlist) {
    return std::make_unique<RtlModel>(netlist, implementation_, made_++ > 0);
  }

 private:
  const Implementation& implementation_;
  int made_ = 0;
};

const Implementation& builtin_implementation();

// The implementation outlives the engine.
std::unique_ptr<ChainEngine> make_rtl_engine(
    const Unit& unit, const Implementation& implementation = builtin_implementation());

}  // namespace mmalab::rtl
