#include "workloads/training/trainer.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "model/error.h"
#include "workloads/training/randomness.h"

namespace fxsim {

Trainer::Trainer(const Workload& workload, const Dataset& data, uint64_t seed, const TrainingLimits& limits,
                 Engine& engine)
    : workload_(workload),
      data_(data),
      seed_(seed),
      limits_(limits),
      engine_(engine),
      train_samples_(data.train.count() - workload.validation_samples) {
  if (train_samples_ < 1) {
    throw InputError(fmt::format("validation_samples: {} leaves none of the {} training samples: hold out fewer",
                                 workload.validation_samples, data.train.count()));
  }
}

void Trainer::resume(RunProgress progress, const EngineState& state) {
  progress_ = std::move(progress);
  order_.clear();
  engine_.begin_epoch(progress_.epoch);
  engine_.restore(state);
}

int64_t Trainer::total_steps() const {
  return std::min(workload_.epochs * steps_per_epoch(), limits_.steps.value_or(INT64_MAX));
}

bool Trainer::step() {
  if (progress_.batches == steps_per_epoch()) {
    engine_.begin_epoch(++progress_.epoch);
    progress_.batches = 0;
    progress_.train = {};
    progress_.account.tensors.clear();
    order_.clear();
  }
  if (order_.empty()) order_ = shuffled_samples(train_samples_, seed_, progress_.epoch);

  const Range batch = Range{0, train_samples_}.slice(progress_.batches * workload_.batch, workload_.batch);
  const auto start = std::chrono::steady_clock::now();
  progress_.train +=
      engine_.train(data_.train, std::span(order_).subspan(batch.begin, batch.size()), progress_.account);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  constexpr size_t kRecentSteps = 1024;
  if (recent_seconds_.size() < kRecentSteps) {
    recent_seconds_.push_back(elapsed.count());
  } else {
    recent_seconds_[progress_.steps % kRecentSteps] = elapsed.count();
  }

  ++progress_.steps;
  if (++progress_.batches < steps_per_epoch()) return false;
  progress_.epochs.push_back(record_epoch());
  return true;
}

std::optional<EpochRecord> Trainer::partial_epoch() {
  if (progress_.batches == 0 || progress_.batches == steps_per_epoch()) return std::nullopt;
  return record_epoch();
}

EpochRecord Trainer::record_epoch() {
  const auto evaluate = [&](const Samples& samples, Range all) -> std::optional<Score> {
    const Range some = all.slice(all.begin, std::min(all.size(), limits_.test_samples.value_or(INT64_MAX)));
    if (some.empty()) return std::nullopt;
    Account unbooked;
    return engine_.evaluate(samples, some, progress_.steps, unbooked);
  };
  return {.epoch = progress_.epoch,
          .steps = progress_.steps,
          .usage = total_usage(progress_.account.parts),
          .train = progress_.train,
          .test = evaluate(data_.test, {0, data_.test.count()}),
          .validation = evaluate(data_.train, {train_samples_, data_.train.count()}),
          .tensors = progress_.account.tensors};
}

std::optional<double> Trainer::seconds_per_step() const {
  if (recent_seconds_.empty()) return std::nullopt;
  std::vector<double> sorted = recent_seconds_;
  const auto middle = sorted.begin() + (std::ssize(sorted) - 1) / 2;
  std::ranges::nth_element(sorted, middle);
  return *middle;
}

}  // namespace fxsim
