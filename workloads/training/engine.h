#pragma once

#include <memory>
#include <span>

#include "model/cost/resources.h"
#include "model/random_state.h"
#include "workloads/data/dataset.h"
#include "workloads/lowering/profile.h"
#include "workloads/network/workload.h"

namespace fxsim {

// Sums over some samples.
struct Score {
  int64_t samples = 0;
  int64_t wrong = 0;
  double loss = 0;

  Score& operator+=(const Score& other) {
    samples += other.samples;
    wrong += other.wrong;
    loss += other.loss;
    return *this;
  }
  double error_pct() const { return 100.0 * static_cast<double>(wrong) / static_cast<double>(samples); }
  double mean_loss() const { return loss / static_cast<double>(samples); }
  bool operator==(const Score&) const = default;
};

// All that an engine carries from one step to the next. Values are words in the present epoch's formats or, in
// floating point, float32 bit patterns.
struct EngineState {
  Parameters<int32_t> parameters;
  Parameters<int32_t> velocities;  // empty without momentum
  RandomState random;              // empty in floating point

  bool operator==(const EngineState&) const = default;
};

// What the hardware has done. Floating-point engines leave it empty.
struct Account {
  std::vector<PartProfile> parts;
  std::vector<TensorProfile> tensors;

  bool operator==(const Account&) const = default;
};

// Trains one workload in one number system. It starts in epoch 1, with the initial weights.
class Engine {
 public:
  virtual ~Engine() = default;

  // Takes up that epoch's learning rate and formats.
  virtual void begin_epoch(int epoch) = 0;
  // One step, on at most `batch` of the samples. Its cost is added to the account.
  virtual Score train(const Samples& samples, std::span<const int32_t> indices, Account& account) = 0;
  // Scores the samples in `range`, after `steps` steps. It changes nothing that training will see.
  virtual Score evaluate(const Samples& samples, Range range, int64_t steps, Account& account) = 0;

  virtual EngineState state() const = 0;
  virtual void restore(const EngineState& state) = 0;

  // What the design takes, sized for the whole format schedule; none in floating point.
  virtual std::optional<Resources> resources() const { return std::nullopt; }
  // Makes the trace files appear.
  virtual void finish() {}
};

}  // namespace fxsim
