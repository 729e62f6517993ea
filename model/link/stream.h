// Point-to-point links that carry messages. A message is a blocking write to address 0 whose data is the struct
// itself. The receiver may wait, which is its back-pressure; what it wants to keep, it copies.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <deque>
#include <functional>

#include "model/link/payload.h"

namespace fxsim {

template <class Message>
class StreamOut {
 public:
  explicit StreamOut(const char* name) : socket(name) {}

  // For one thread process at a time.
  void send(const Message& message) {
    prepare(payload_, tlm::TLM_WRITE_COMMAND, {0, sizeof message}, const_cast<Message*>(&message));
    sc_core::sc_time delay;
    socket->b_transport(payload_, delay);
    require_ok(payload_, socket);
  }

  tlm_utils::simple_initiator_socket<StreamOut> socket;

 private:
  tlm::tlm_generic_payload payload_;
};

template <class Message>
class StreamIn {
 public:
  // `receive` runs in the sender's thread.
  StreamIn(const char* name, std::function<void(const Message&)> receive) : socket(name), receive_(std::move(receive)) {
    socket.register_b_transport(this, &StreamIn::transport);
  }

  tlm_utils::simple_target_socket<StreamIn> socket;

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    receive_(*reinterpret_cast<const Message*>(payload.get_data_ptr()));
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  std::function<void(const Message&)> receive_;
};

// Work that waits for a module's own thread. Senders limit how much they queue.
template <class Job>
class JobQueue {
 public:
  void push(const Job& job) {
    jobs_.push_back(job);
    sc_core::sc_get_status() == sc_core::SC_RUNNING ? arrived_.notify() : arrived_.notify(sc_core::SC_ZERO_TIME);
  }

  // Waits for a job, which stays queued until pop().
  Job& front() {
    while (jobs_.empty()) sc_core::wait(arrived_);
    return jobs_.front();
  }
  void pop() { jobs_.pop_front(); }
  bool empty() const { return jobs_.empty(); }

 private:
  std::deque<Job> jobs_;
  sc_core::sc_event arrived_;
};

}  // namespace fxsim
