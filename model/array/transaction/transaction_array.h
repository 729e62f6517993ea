#pragma once

#include "model/array/transaction/edge_fifos.h"
#include "model/array/transaction/output_fifos.h"

namespace fxsim {

// The array unit at transaction level.
class TransactionArray : public ArrayUnit {
 public:
  TransactionArray(const sc_core::sc_module_name& name, Context& context)
      : ArrayUnit(name),
        schedule_(context),
        edge_fifos_("edge_fifos", context, schedule_),
        cells_("cells", context, schedule_),
        rounders_("rounders", context),
        output_fifos_("output_fifos", context, schedule_) {
    context.connect(edge_fifos_.out.socket, cells_.in.socket);
    context.connect(cells_.out.socket, rounders_.in.socket);
    context.connect(rounders_.out.socket, output_fifos_.in.socket);
  }

  TargetSocket& operands() override { return edge_fifos_.in.socket; }
  tlm::tlm_initiator_socket<>& results() override { return output_fifos_.out.socket; }
  std::vector<uint64_t> lfsr_states() const override { return rounders_.bank.states; }
  void set_lfsr_states(const std::vector<uint64_t>& states) override { rounders_.bank.states = states; }

 private:
  ArraySchedule schedule_;
  EdgeFifos edge_fifos_;
  MaccArray cells_;
  ColumnRounders rounders_;
  OutputFifos output_fifos_;
};

}  // namespace fxsim
