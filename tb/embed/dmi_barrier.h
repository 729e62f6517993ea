#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

namespace fxsim {

// Passes transactions through unchanged, and refuses DMI. With DMI, a MemoryPort sends the memory's own bytes as a
// transaction's data, and keeps the pointer while time passes. Only a memory that expects this can bear it.
class DmiBarrier : public sc_core::sc_module {
 public:
  explicit DmiBarrier(const sc_core::sc_module_name& name) : sc_module(name) {
    inner.register_nb_transport_fw(this, &DmiBarrier::forward);
    outer.register_nb_transport_bw(this, &DmiBarrier::backward);
  }

  tlm_utils::simple_target_socket<DmiBarrier> inner{"inner"};
  tlm_utils::simple_initiator_socket<DmiBarrier> outer{"outer"};

 private:
  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    return outer->nb_transport_fw(payload, phase, delay);
  }
  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    return inner->nb_transport_bw(payload, phase, delay);
  }
};

}  // namespace fxsim
