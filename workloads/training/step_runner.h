#pragma once

#include <map>

#include "model/vector/ops.h"
#include "tb/bench.h"
#include "workloads/lowering/lowering.h"
#include "workloads/training/engine.h"

namespace fxsim {

// Lowers a workload's steps, runs them on a bench, and books what they cost. With a bench without values, that is an
// estimate. The workload must outlive it.
class StepRunner {
 public:
  // Throws InputError if the board cannot run a full batch in every epoch's formats.
  StepRunner(const Workload& workload, const Board& board, const BenchOptions& options,
             const Connector& connector = {});

  // Places the parameters for that epoch's formats. If those change, what DDR3 held is void.
  void begin_epoch(int epoch);
  int epoch() const { return epoch_; }

  // Lowered once in each epoch.
  const Step& step(int64_t samples, bool training);

  // What the host sends and gets. The input is in storage order.
  struct HostBuffers {
    std::vector<uint8_t> input;
    std::vector<int32_t> labels;
    std::vector<Verdict> verdicts;
  };
  void run(const Step& step, HostBuffers& buffers, bool traced, Account& account);

  Bench& bench() { return bench_; }
  const Bench& bench() const { return bench_; }
  const std::vector<LayerStorage>& storage() const { return storage_; }
  const Resources& resources() const { return resources_; }

 private:
  const Workload& workload_;
  Resources resources_;
  Bench bench_;
  int epoch_ = 0;
  MemoryMap parameter_map_;
  std::vector<LayerStorage> storage_;
  std::map<std::pair<int64_t, bool>, Step> steps_;
};

}  // namespace fxsim
