#include "workloads/training/step_runner.h"

#include <algorithm>

namespace fxsim {
namespace {

Resources resources_for(const Workload& workload, const Board& board, bool training) {
  std::vector<int> epochs = {1};
  for (const FormatChange& change : workload.format_schedule) {
    if (change.from_epoch <= workload.epochs) epochs.push_back(change.from_epoch);
  }
  Datapath datapath;
  for (const int epoch : epochs) {
    MemoryMap map(board);
    const std::vector<LayerStorage> storage = place_parameters(workload, epoch, map);
    datapath.include(lower_step(workload, board, storage, {epoch, workload.batch, training}, map).commands, board.part);
  }
  return resources_of(board, datapath);
}

void book(const std::optional<TensorName>& name, const ConvertStats& stats, std::vector<TensorProfile>& tensors) {
  if (!name || stats.values == 0) return;
  auto known = std::ranges::find(tensors, *name, &TensorProfile::name);
  if (known == tensors.end()) known = tensors.insert(known, {*name, {}});
  known->stats += stats;
}

}  // namespace

StepRunner::StepRunner(const Workload& workload, const Board& board, const BenchOptions& options,
                       const Connector& connector)
    : workload_(workload),
      resources_(resources_for(workload, board, !options.inference_only)),
      bench_(sc_core::sc_gen_unique_name("bench", true), board, options, connector),
      parameter_map_(board) {
  begin_epoch(1);
}

void StepRunner::begin_epoch(int epoch) {
  epoch_ = epoch;
  steps_.clear();
  parameter_map_ = MemoryMap(bench_.board());
  storage_ = place_parameters(workload_, epoch, parameter_map_);
  bench_.provide(parameter_map_);
}

const Step& StepRunner::step(int64_t samples, bool training) {
  const auto known = steps_.find({samples, training});
  if (known != steps_.end()) return known->second;
  MemoryMap map = parameter_map_;
  Step lowered = lower_step(workload_, bench_.board(), storage_, {epoch_, samples, training}, map);
  bench_.provide(map);
  return steps_[{samples, training}] = std::move(lowered);
}

void StepRunner::run(const Step& step, HostBuffers& buffers, bool traced, Account& account) {
  std::vector<HostCopy> uploads;
  std::vector<HostCopy> downloads;
  if (step.host) {
    uploads = {{step.host->input.span(), buffers.input.data()}, {step.host->labels, buffers.labels.data()}};
    downloads = {{step.host->verdicts, buffers.verdicts.data()}};
  }
  const ProgramRecord& record =
      bench_.run({uploads, step.commands, downloads}, traced ? std::span(step.names) : std::span<const std::string>());

  if (account.parts.empty()) {  // shapes are those of the first step; an epoch's last may be smaller
    for (const Part& part : step.parts) account.parts.push_back({part, {}});
  }
  if (step.host) {
    account.parts.at(step.host->upload_part).usage += record.upload;
    account.parts.at(step.host->download_part).usage += record.download;
  }
  for (size_t i = 0; i < step.labels.size(); ++i) {
    const Step::Label& label = step.labels[i];
    Usage& usage = account.parts.at(label.part).usage;
    usage += record.commands[i].usage;
    usage.useful_macs += label.useful_macs;
    book(label.results, record.commands[i].stats.results, account.tensors);
    book(label.weights, record.commands[i].stats.weights, account.tensors);
  }
}

}  // namespace fxsim
