#pragma once

#include "model/array/transaction/edge_fifos.h"
#include "model/array/transaction/output_fifos.h"

namespace fxsim {

// The array unit at transaction level.
class TransactionArray : public ArrayUnit {
 public:
  TransactionArray(const sc_core::sc_module_name& name, Context& context)
      : ArrayUnit(name),
        edge_fifos_("edge_fifos", context),
        cells_("cells", context),
        rounders_("rounders", context),
        output_fifos_("output_fifos", context) {
    context.connect(edge_fifos_.out.socket, cells_.in.socket);
    context.connect(cells_.out.socket, rounders_.in.socket);
    context.connect(rounders_.out.socket, output_fifos_.in.socket);
    output_fifos_.blocked(blocked_);
    cells_.blocked(blocked_);
  }

  TargetSocket& operands() override { return edge_fifos_.in.socket; }
  tlm::tlm_initiator_socket<>& results() override { return output_fifos_.out.socket; }
  std::vector<uint64_t> lfsr_states() const override { return rounders_.bank.states; }
  void set_lfsr_states(const std::vector<uint64_t>& states) override { rounders_.bank.states = states; }

 private:
  EdgeFifos edge_fifos_;
  MaccArray cells_;
  ColumnRounders rounders_;
  OutputFifos output_fifos_;
  sc_core::sc_signal<bool> blocked_{"blocked"};
};

}  // namespace fxsim
