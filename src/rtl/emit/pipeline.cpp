#include "rtl/emit/pipeline.h"

#include <algorithm>

#include "rtl/tools/sources.h"

namespace mmalab::rtl {
namespace {

// The expression with each of its words replaced.
std::string with_words(std::string_view expression,
                       const std::function<std::string(const std::string&)>& replacement) {
  std::string text;
  for (auto at = expression.begin(); at != expression.end();) {
    const auto end = std::find_if_not(at, expression.end(), is_name_character);
    text += end == at ? std::string(1, *at) : replacement(std::string(at, end));
    at = end == at ? at + 1 : end;
  }
  return text;
}

// An instance, as far as its timing goes.
struct Piece {
  std::string output;
  std::vector<std::string> reads;
  int depth = 0;
};

// Each instance goes into the first stage in which it ends within `limit`.
Pipeline packed(const Netlist& netlist, const std::vector<Piece>& pieces, int limit) {
  Pipeline pipeline{{0}};
  std::map<std::string, std::pair<int, int>> ready;  // the stage, and the depth within it
  for (const CellPort& port : input_ports(netlist)) ready[port.name] = {0, 0};
  for (const Piece& piece : pieces) {
    std::pair start{0, 0};
    for (const std::string& word : piece.reads) {
      if (ready.contains(word)) start = std::max(start, ready[word]);
    }
    if (start.second + piece.depth > limit) start = {start.first + 1, 0};
    const auto [stage, end] = ready[piece.output] = {start.first, start.second + piece.depth};
    if (stage == pipeline.stages()) pipeline.depths.push_back(0);
    pipeline.depths[stage] = std::max(pipeline.depths[stage], end);
  }
  for (const auto& [signal, time] : ready) pipeline.stage_of[signal] = time.first;
  return pipeline;
}

std::string delayed_name(const std::string& signal, int stage) {
  return concat(signal, "_q", stage);
}

}  // namespace

Pipeline balanced_pipeline(const Netlist& netlist, int stages,
                           const std::function<int(const Cell&)>& depth_of) {
  std::vector<Piece> pieces;
  int too_low = -1;
  int enough = 0;
  for (const BlockInstances& block : instantiate(netlist)) {
    for (const Instance& instance : block.instances) {
      Piece& piece = pieces.emplace_back(Piece{instance.output, {}, depth_of(instance.cell)});
      with_words(join(instance.inputs),
                 [&](const std::string& word) { return piece.reads.emplace_back(word); });
      too_low = std::max(too_low, piece.depth - 1);
      enough += piece.depth;
    }
  }
  while (too_low + 1 < enough) {
    const int limit = (too_low + enough) / 2;
    (packed(netlist, pieces, limit).stages() <= stages ? enough : too_low) = limit;
  }
  Pipeline pipeline = packed(netlist, pieces, enough);
  pipeline.depths.resize(stages);
  return pipeline;
}

std::string Delays::seen_from(int stage, const std::string& expression) {
  return with_words(expression, [&](const std::string& word) {
    const auto made = pipeline_.stage_of.find(word);
    if (made == pipeline_.stage_of.end() || made->second == stage) return word;
    last_stage_[word] = std::max(last_stage_[word], stage);
    return delayed_name(word, stage);
  });
}

std::string Delays::registers_text(const std::string& signal, const std::string& type) const {
  const auto last = last_stage_.find(signal);
  if (last == last_stage_.end()) return "";
  std::string text;
  std::string before = signal;
  for (int stage = pipeline_.stage_of.at(signal) + 1; stage <= last->second; ++stage) {
    const std::string name = delayed_name(signal, stage);
    text += concat("  ", type, " ", name, ";\n  always_ff @(posedge clk_i) ", name, " <= ", before,
                   ";\n");
    before = name;
  }
  return text;
}

std::vector<CellPort> clocked_inputs(const Netlist& netlist) {
  std::vector<CellPort> ports = input_ports(netlist);
  ports.insert(ports.begin(),
               {bits_port("clk_i", 1), bits_port("rst_ni", 1), bits_port("valid_i", 1)});
  return ports;
}

std::vector<CellPort> clocked_outputs(const Netlist& netlist) {
  std::vector<CellPort> ports = output_ports(netlist);
  ports.push_back(bits_port("valid_o", 1));
  return ports;
}

}  // namespace mmalab::rtl
