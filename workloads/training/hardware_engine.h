#pragma once

#include "workloads/training/step_runner.h"

namespace fxsim {

// Trains in fixed point, through the model. The workload must be trainable, and outlive it.
class HardwareEngine : public Engine {
 public:
  HardwareEngine(const Workload& workload, const Board& board, uint64_t seed, const BenchOptions& options,
                 const Connector& connector = {});

  void begin_epoch(int epoch) override;
  Score train(const Samples& samples, std::span<const int32_t> indices, Account& account) override;
  Score evaluate(const Samples& samples, Range range, int64_t steps, Account& account) override;
  EngineState state() const override;
  void restore(const EngineState& state) override;
  std::optional<Resources> resources() const override { return runner_.resources(); }
  void finish() override { runner_.bench().finish(); }

  // For looking at a step's tensors in DDR3.
  StepRunner& runner() { return runner_; }

 private:
  Score run_batch(const Samples& samples, std::span<const int32_t> indices, bool training, Account& account);

  const Workload& workload_;
  uint64_t seed_;
  bool inference_only_;
  StepRunner runner_;
  StepRunner::HostBuffers buffers_;
};

}  // namespace fxsim
