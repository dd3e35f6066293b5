#include "sc/signals/sequencer.h"

#include <algorithm>
#include <unordered_map>

#include "sc/signals/signal.h"

namespace mmalab::sc {
namespace {

using Channel = const sc_core::sc_interface*;

Channel channel_of(const sc_core::sc_object* object) {
  const auto* port = dynamic_cast<const sc_core::sc_port_base*>(object);
  return port != nullptr ? port->get_interface() : dynamic_cast<Channel>(object);
}

struct Order {
  std::vector<std::size_t> ranks;  // of each process
  std::vector<Channel> inputs;     // read here, and driven elsewhere
};

Order order_of(const std::deque<Sequencer::Process>& processes) {
  std::unordered_map<Channel, std::size_t> drivers;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    for (const sc_core::sc_object* output : processes[i].drives) {
      if (!drivers.emplace(channel_of(output), i).second) report_error(*output, "has two drivers");
    }
  }

  Order order{std::vector<std::size_t>(processes.size())};
  std::vector<std::vector<std::size_t>> readers(processes.size());
  std::vector<int> unranked_inputs(processes.size());
  std::vector<std::size_t> ranked;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    for (const sc_core::sc_object* input : processes[i].reads) {
      const Channel channel = channel_of(input);
      if (const auto driver = drivers.find(channel); driver != drivers.end()) {
        readers[driver->second].push_back(i);
        ++unranked_inputs[i];
      } else if (std::ranges::find(order.inputs, channel) == order.inputs.end()) {
        order.inputs.push_back(channel);
      }
    }
    if (unranked_inputs[i] == 0) ranked.push_back(i);
  }
  for (std::size_t next = 0; next < ranked.size(); ++next) {
    for (const std::size_t reader : readers[ranked[next]]) {
      order.ranks[reader] = std::max(order.ranks[reader], order.ranks[ranked[next]] + 1);
      if (--unranked_inputs[reader] == 0) ranked.push_back(reader);
    }
  }
  const auto stuck = std::ranges::find_if(unranked_inputs, [](int count) { return count > 0; });
  if (stuck != unranked_inputs.end()) {
    report_error(*processes[stuck - unranked_inputs.begin()].handle.get_process_object(),
                 "depends on a combinational loop; an output needs a register to be an input");
  }
  return order;
}

}  // namespace

Sequencer::Sequencer(const sc_core::sc_module_name& module_name) : sc_module(module_name) {
  SC_METHOD(step);
  sensitive << next_delta_;
  step_ = sc_core::sc_get_current_process_handle();
}

Sequencer::Process& Sequencer::add(const sc_core::sc_process_handle& handle) {
  if (processes_.empty() || processes_.back().handle != handle) processes_.push_back({handle});
  return processes_.back();
}

void Sequencer::end_of_elaboration() {
  const Order order = order_of(processes_);
  for (std::size_t i = 0; i < processes_.size(); ++i) {
    while (ranks_.size() <= order.ranks[i])
      ranks_.emplace_back(sc_core::sc_gen_unique_name("rank"));
    sensitive << processes_[i].handle << ranks_[order.ranks[i]];
  }
  for (const Channel input : order.inputs) {
    input_changes_.push_back(&input->default_event());
    sensitive << step_ << input->default_event();
  }
  processes_.clear();
  next_rank_ = ranks_.begin();
}

void Sequencer::step() {
  for (const sc_core::sc_event* change : input_changes_) {
    if (change->triggered()) next_rank_ = ranks_.begin();
  }
  if (next_rank_ == ranks_.end()) return;
  next_rank_->notify();  // at once, so that no input can change first
  if (++next_rank_ != ranks_.end()) next_delta_.notify(sc_core::SC_ZERO_TIME);
}

}  // namespace mmalab::sc
