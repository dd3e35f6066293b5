#include "sc/tops/mma_target.h"

#include <bit>

#include "model/engine/ref.h"

namespace mmalab::sc {
namespace {

constexpr int kRegisterBytes = 4;

int scale_bits(const Unit& unit) {
  return unit.scale ? unit.scale->format.bits() : 1;
}

}  // namespace

MmaTarget::Window::Window(std::uint64_t address, int bits, int elements)
    : base(address), code_bits(bits), bytes(elements * element_bytes()) {}

int MmaTarget::Window::element_bytes() const {
  return static_cast<int>(std::bit_ceil((code_bits + 7U) / 8));
}

std::vector<Code> MmaTarget::Window::codes(int first, int count) const {
  std::vector<Code> found;
  const int size = element_bytes();
  for (int at = first * size; at < (first + count) * size && !bytes.empty(); at += size) {
    Code code = 0;
    for (int i = 0; i < size; ++i) code |= Code{bytes[at + i]} << 8 * i;
    found.push_back(low_bits(code, code_bits));
  }
  return found;
}

void MmaTarget::Window::set_code(int index, Code code) {
  const int size = element_bytes();
  for (int i = 0; i < size; ++i)
    bytes[index * size + i] = static_cast<unsigned char>(code >> 8 * i);
}

MmaTarget::MmaTarget(const sc_core::sc_module_name& module_name, const Unit& unit,
                     const TileShape& shape, const sc_core::sc_time& latency,
                     std::unique_ptr<Engine> engine)
    : sc_module(module_name),
      shape_(shape.checked()),
      latency_(latency),
      engine_(engine ? std::move(engine) : make_ref_engine(unit)),
      registers_(kStart, 8 * kRegisterBytes, 4),
      a_(kA, unit.a.bits(), shape.m * shape.k),
      b_(kB, unit.b.bits(), shape.n * shape.k),
      c_(kC, unit.c_format().bits(), shape.m * shape.n),
      scale_a_(kScaleA, scale_bits(unit),
               unit.scale && unit.scale->scales_a() ? shape.m * shape.scales(unit) : 0),
      scale_b_(kScaleB, scale_bits(unit),
               unit.scale && unit.scale->scales_b() ? shape.n * shape.scales(unit) : 0),
      d_(kD, unit.acc.bits(), shape.m * shape.n),
      scales_(shape.scales(unit)) {
  registers_.set_code(kM / kRegisterBytes, shape.m);
  registers_.set_code(kN / kRegisterBytes, shape.n);
  registers_.set_code(kK / kRegisterBytes, shape.k);
  socket.register_b_transport(this, &MmaTarget::b_transport);
  socket.register_transport_dbg(this, &MmaTarget::transport_dbg);
  socket.register_get_direct_mem_ptr(this, &MmaTarget::get_direct_mem_ptr);
}

void MmaTarget::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  if (payload.get_byte_enable_ptr() != nullptr) {
    payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  } else if (payload.get_streaming_width() < payload.get_data_length()) {
    payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  } else if (payload.is_write() && payload.get_address() == kStart &&
             payload.get_data_length() <= kRegisterBytes) {
    run_instruction();
    delay += latency_;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  } else {
    payload.set_response_status(access(payload));
    payload.set_dmi_allowed(payload.is_response_ok() && payload.get_address() >= kA);
  }
}

unsigned MmaTarget::transport_dbg(tlm::tlm_generic_payload& payload) {
  return access(payload) == tlm::TLM_OK_RESPONSE ? payload.get_data_length() : 0;
}

bool MmaTarget::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  const std::uint64_t address = payload.get_address();
  Window* window = window_holding(address, 1);
  if (window == nullptr || window == &registers_) {
    dmi.allow_read_write();  // what is denied, at this address alone
    dmi.set_start_address(address);
    dmi.set_end_address(address);
    return false;
  }
  dmi.set_granted_access(window == &d_ ? tlm::tlm_dmi::DMI_ACCESS_READ
                                       : tlm::tlm_dmi::DMI_ACCESS_READ_WRITE);
  dmi.set_dmi_ptr(window->bytes.data());
  dmi.set_start_address(window->base);
  dmi.set_end_address(window->base + window->bytes.size() - 1);
  return window != &d_ || !payload.is_write();
}

MmaTarget::Window* MmaTarget::window_holding(std::uint64_t address, std::uint64_t length) {
  for (Window* window : {&registers_, &a_, &b_, &c_, &scale_a_, &scale_b_, &d_}) {
    const std::uint64_t offset = address - window->base;
    if (offset < window->bytes.size() && length <= window->bytes.size() - offset) return window;
  }
  return nullptr;
}

tlm::tlm_response_status MmaTarget::access(tlm::tlm_generic_payload& payload) {
  const unsigned length = payload.get_data_length();
  Window* window = window_holding(payload.get_address(), length);
  if (window == nullptr) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  unsigned char* place = window->bytes.data() + (payload.get_address() - window->base);
  if (payload.is_read()) std::copy_n(place, length, payload.get_data_ptr());
  if (payload.is_write()) {
    if (window == &registers_ || window == &d_) return tlm::TLM_COMMAND_ERROR_RESPONSE;
    std::copy_n(payload.get_data_ptr(), length, place);
  }
  return tlm::TLM_OK_RESPONSE;
}

// Stochastic rounding is keyed by how many elements the target has computed before.
void MmaTarget::run_instruction() {
  const auto [m, n, k] = shape_;
  std::vector<Dot> dots;
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      dots.push_back({a_.codes(row * k, k), b_.codes(column * k, k),
                      c_.codes(row * n + column, 1).front(), scale_a_.codes(row * scales_, scales_),
                      scale_b_.codes(column * scales_, scales_),
                      instructions_ * m * n + dots.size()});
    }
  }
  const std::vector<Code> d = results_of(*engine_, dots);
  for (int i = 0; i < m * n; ++i) d_.set_code(i, d[i]);
  registers_.set_code(kStart / kRegisterBytes, ++instructions_);
}

}  // namespace mmalab::sc
