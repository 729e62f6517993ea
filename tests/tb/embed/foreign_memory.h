// A memory that is not ours, in each of the manners that the base protocol allows. It checks its initiators.
#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <systemc>
#include <vector>

namespace fxsim {

enum class Manner {
  kFourPhase,       // END_REQ and BEGIN_RESP on the backward path, late, and responses out of order
  kIgnorablePhase,  // the same, with a phase of its own before END_REQ
  kSkipsEndReq,     // BEGIN_RESP alone
  kRespondsAtOnce,  // BEGIN_RESP on the return path
  kCompletesAtOnce,
  kGrantsDmi,  // otherwise as kFourPhase
};

DECLARE_EXTENDED_PHASE(kStillBusy);

class ForeignMemory : public sc_core::sc_module {
 public:
  ForeignMemory(const sc_core::sc_module_name& name, Manner manner) : sc_module(name), manner_(manner) {
    port.register_nb_transport_fw(this, &ForeignMemory::forward);
    port.register_get_direct_mem_ptr(this, &ForeignMemory::grant);
  }

  tlm_utils::multi_passthrough_target_socket<ForeignMemory> port{"port"};
  std::vector<uint8_t> bytes = std::vector<uint8_t>(1 << 18);
  int open_transactions = 0;
  int most_open_transactions = 0;

 private:
  // As an interconnect adds, for the initiator's memory manager to free.
  struct Tag : tlm::tlm_extension<Tag> {
    tlm_extension_base* clone() const override { return new Tag; }
    void copy_from(const tlm_extension_base& /*other*/) override {}
  };

  tlm::tlm_sync_enum forward(int id, tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) {
      --open_transactions;
      return tlm::TLM_COMPLETED;
    }
    EXPECT_EQ(phase, tlm::BEGIN_REQ);
    EXPECT_GE(sc_core::sc_time_stamp() + delay, accepts_at_.at(id)) << "BEGIN_REQ before the last one's END_REQ";
    EXPECT_EQ(payload.get_extension<Tag>(), nullptr) << "an extension of an earlier transaction";
    payload.set_auto_extension(new Tag);
    if (manner_ != Manner::kCompletesAtOnce)
      most_open_transactions = std::max(most_open_transactions, ++open_transactions);
    if (manner_ == Manner::kCompletesAtOnce || manner_ == Manner::kRespondsAtOnce) {
      access(payload);
      accepts_at_[id] = sc_core::sc_time_stamp() + (delay += pause(100));
      phase = tlm::BEGIN_RESP;
      return manner_ == Manner::kCompletesAtOnce ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
    }
    accepts_at_[id] = sc_core::sc_max_time();
    payload.acquire();
    sc_core::sc_spawn([this, id, &payload] { serve(id, payload); });
    return tlm::TLM_ACCEPTED;
  }

  void serve(int id, tlm::tlm_generic_payload& payload) {
    if (manner_ == Manner::kIgnorablePhase) backward(id, payload, kStillBusy);
    wait(pause(100));
    if (manner_ != Manner::kSkipsEndReq) {
      accepts_at_[id] = sc_core::sc_time_stamp() + backward(id, payload, tlm::END_REQ, pause(20));
      wait(sc_core::sc_time(20, sc_core::SC_NS) + pause(900));
    }
    access(payload);
    backward(id, payload, tlm::BEGIN_RESP);
    if (manner_ == Manner::kSkipsEndReq) accepts_at_[id] = sc_core::sc_time_stamp();
    payload.release();
  }

  // Returns the delay that it announced.
  sc_core::sc_time backward(int id, tlm::tlm_generic_payload& payload, tlm::tlm_phase phase,
                            sc_core::sc_time delay = {}) {
    const bool responds = phase == tlm::BEGIN_RESP;
    if (port[id]->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED) {
      EXPECT_TRUE(responds) << "the transaction was ended before its response";
      --open_transactions;
    }
    return delay;
  }

  void access(tlm::tlm_generic_payload& payload) {
    const uint64_t address = payload.get_address();
    const unsigned count = payload.get_data_length();
    if (address + count > bytes.size()) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    uint8_t* data = payload.get_data_ptr();
    EXPECT_NE(data, &bytes[address]) << "the data is the memory's own";
    if (payload.is_read()) std::copy_n(&bytes[address], count, data);
    if (payload.is_write()) std::copy_n(data, count, &bytes[address]);
    payload.set_dmi_allowed(manner_ == Manner::kGrantsDmi);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    if (manner_ == Manner::kGrantsDmi) move_storage();
  }

  bool grant(int /*id*/, tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
    dmi.set_dmi_ptr(bytes.data());
    dmi.set_end_address(bytes.size() - 1);
    dmi.allow_read_write();
    return manner_ == Manner::kGrantsDmi;
  }

  // A memory may withdraw its pointer at any time.
  void move_storage() {
    for (int id = 0; id < static_cast<int>(port.size()); ++id) port[id]->invalidate_direct_mem_ptr(0, bytes.size() - 1);
    bytes = std::vector<uint8_t>(bytes);
  }

  sc_core::sc_time pause(unsigned most_ns) { return {static_cast<double>(1 + random_() % most_ns), sc_core::SC_NS}; }

  Manner manner_;
  std::array<sc_core::sc_time, 2> accepts_at_;
  std::mt19937 random_;
};

}  // namespace fxsim
