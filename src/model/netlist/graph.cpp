#include "model/netlist/graph.h"

#include <algorithm>

#include "model/netlist/graph_parameters.h"
#include "model/netlist/netlist.h"

namespace mmalab {
namespace {

// Names become identifiers in SystemC and SystemVerilog, beside others that are made from them.
void require_block_name(const std::string& name) {
  constexpr std::size_t kLongestName = 40;
  if (name.empty() || name.size() > kLongestName || name.front() < 'a' || name.front() > 'z' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw Error(quoted_text(name), " is not a block's name: use a letter, and then up to ",
                kLongestName - 1, " letters, digits and '_'");
  }
  const std::string marked = concat("^", name, "$");
  for (std::string_view piece : {"^u_", "_lane", "_max_exponent", "_t$", "_i$", "_o$", "__"}) {
    if (marked.find(piece) == std::string::npos) continue;
    if (piece.starts_with('^')) piece.remove_prefix(1);
    throw Error("the name ", name, " is not free, since signals are named with ",
                split(piece, '$').front());
  }
}

std::vector<Format> own_formats(const Graph& graph, std::span<const Format> custom) {
  std::vector<Format> known(custom.begin(), custom.end());
  known.insert(known.end(), graph.formats.begin(), graph.formats.end());
  std::vector<Format> named;
  for (const GraphBlock& block : graph.blocks) {
    const std::string* name = block.find("to");
    if (name == nullptr || *name == "acc" || is_reserved_format_name(*name)) continue;
    const Format format = format_named(*name, known);
    if (find_format(format.name) != format && std::ranges::count(named, format) == 0)
      named.push_back(format);
  }
  return named;
}

}  // namespace

const std::string* GraphBlock::find(std::string_view parameter) const {
  const auto found = parameters.find(parameter);
  return found == parameters.end() ? nullptr : &found->second;
}

std::vector<std::pair<std::string, std::string>> GraphBlock::ordered_parameters() const {
  std::vector<std::pair<std::string, std::string>> ordered;
  for (const GraphParameter& parameter : graph_parameters()) {
    if (const std::string* value = find(parameter.name))
      ordered.emplace_back(parameter.name, *value);
  }
  return ordered;
}

const GraphBlock* Graph::find(std::string_view name) const {
  const auto found = std::ranges::find(blocks, name, &GraphBlock::name);
  return found == blocks.end() ? nullptr : &*found;
}

void Graph::add_block(std::string_view name, const Place& place) {
  const std::string lower = lower_case(name);
  require_block_name(lower);
  if (find(lower) != nullptr) throw Error("there are two blocks named ", lower);
  if (std::ssize(blocks) >= kMostGraphBlocks) {
    throw Error("the graph is too large: it has more than ", kMostGraphBlocks, " blocks");
  }
  blocks.push_back({lower, {}, place});
}

void Graph::set(std::string_view key, std::string_view value, std::span<const Format> custom) {
  const GraphParameter& parameter = parameter_of_key(key);
  const std::string name = lower_case(key.substr(0, key.find('.')));
  if (find(name) == nullptr && is_port_name(name)) blocks.insert(blocks.begin(), GraphBlock{name});
  const auto block = std::ranges::find(blocks, name, &GraphBlock::name);
  if (block == blocks.end()) {
    throw Error("there is no block ", quoted_text(name), "; the blocks are ",
                join(names_in(blocks)));
  }
  if (lower_case(trim(value)) == "default") {
    block->parameters.erase(parameter.name);
    if (block->parameters.empty() && is_port_name(name)) blocks.erase(block);
  } else {
    block->parameters[parameter.name] = parameter.checked(value);
  }
  if (parameter.name == "to") formats = own_formats(*this, custom);
}

bool is_port_name(std::string_view name) {
  for (int i = 0; i < kPorts; ++i) {
    if (name == port_name(static_cast<Port>(i))) return true;
  }
  return false;
}

std::string graph_text(const Graph& graph) {
  std::vector<std::string> parts;
  for (const GraphBlock& block : graph.blocks) {
    for (const auto& [key, value] : block.ordered_parameters()) {
      parts.push_back(concat(block.name, ".", key, "=", value));
    }
  }
  return join(parts, "; ");
}

Graph parse_graph(std::string_view text, std::span<const Format> custom) {
  Graph graph;
  for (const std::string_view part : split(text, ';')) {
    if (trim(part).empty()) continue;
    const std::size_t equals = part.find('=');
    const std::string key = lower_case(trim(part.substr(0, equals)));
    if (equals == std::string_view::npos || key.find('.') == std::string::npos) {
      throw Error(quoted_text(trim(part)), " is not of the form BLOCK.PARAMETER=VALUE");
    }
    const std::string name = key.substr(0, key.find('.'));
    if (graph.find(name) == nullptr) graph.add_block(name);
    if (graph.find(name)->find(parameter_of_key(key).name) != nullptr) {
      throw Error(key, " is set twice");
    }
    at_place({key}, [&] { graph.set(key, part.substr(equals + 1), custom); });
  }
  return graph;
}

}  // namespace mmalab
