#include "workloads/network/network_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/error.h"
#include "tb/io/csv.h"
#include "tb/io/file.h"
#include "tb/io/text.h"
#include "workloads/import/onnx.h"
#include "workloads/import/scalesim.h"
#include "workloads/network/fields.h"
#include "workloads/network/layer_list.h"

namespace fxsim {
namespace {

bool has_suffix(std::string_view path, std::string_view suffix) { return lower_case(path).ends_with(suffix); }

bool is_table_file(std::string_view path) {
  return has_suffix(path, ".csv") || has_suffix(path, ".tsv") || has_suffix(path, ".txt");
}

// From the folder of the file that names it.
std::filesystem::path network_path(const Node& setting) {
  if (!is_network_file(setting.text()))
    setting.fail(
        fmt::format("{} is of no known kind: name an .onnx, .csv, .tsv or .txt file", in_quotes(setting.text())));
  return std::filesystem::path(setting.where.file ? *setting.where.file : "").parent_path() / setting.text();
}

ImportedNetwork read_network(const Node& setting, const Node* input, const Node* sha256) {
  const std::filesystem::path path = network_path(setting);
  std::optional<MapShape> shape;
  if (input) shape_field("input", shape.emplace()).read(*input);
  ImportedNetwork network = is_table_file(path.string()) ? import_scalesim(read_file(path, kMaxCsvBytes), path.string())
                                                         : import_onnx(read_file(path, kMaxOnnxBytes), path, shape);
  if (sha256 && lower_case(sha256->text()) != network.sha256 && network.weights_fault.empty()) {
    throw InputError(fmt::format("{} is not the file that network_sha256 stands for: set network to that file's path",
                                 printable(path.string())));
  }
  return network;
}

void place_at(Node& node, const Location& where) {
  node.where = where;
  for (Node& child : node.children) place_at(child, where);
}

// The network replaces the layers and the input of any base.
void replace_layers(Settings& settings, const Node& setting, const ImportedNetwork& network) {
  MapShape input = network.input;
  Settings imported = {shape_field("input", input).write().named("input"),
                       write_layers(network.layers).named("layers")};
  for (Node& node : imported) place_at(node, setting.where);
  std::erase_if(settings, [](const Node& node) { return node.key == "input" || node.key == "layers"; });
  const auto at = std::find_if(settings.rbegin(), settings.rend(), [](const Node& n) { return n.key == "network"; });
  settings.insert(at.base(), imported.begin(), imported.end());
  if (network.batch) settings.insert(settings.begin(), Node::of_literal(std::to_string(*network.batch)).named("batch"));
}

// Empty if the file's weights fit the layers, which later settings may have changed.
std::string weights_misfit(const ImportedNetwork& network, const Workload& workload) {
  for (size_t i = 0; i < workload.layers.size(); ++i) {
    const Layer& now = workload.layers[i];
    const Layer& was = network.layers[std::min(i, network.layers.size() - 1)];
    const bool same_weights = now.type == was.type && now.fan_in() == was.fan_in() && now.bias == was.bias &&
                              now.output.channels == was.output.channels && now.window.y.kernel == was.window.y.kernel;
    const bool fits = same_weights || (!now.has_weights() && !was.has_weights());
    if (fits && workload.layers.size() == network.layers.size()) continue;
    return fmt::format("{}: its weights do not fit layer '{}' as it is now: undo the change",
                       printable(workload.network.path), now.name);
  }
  return "";
}

void note_saturated_weights(const Parameters<float>& parameters, Workload& workload) {
  for (size_t i = 0; i < parameters.size() && workload.numbers == NumberSystem::kFixed; ++i) {
    const Format format = formats_at(workload, 1, i).weights;
    const auto beyond = [limit = -format.value_of(format.min_word())](float value) { return std::abs(value) > limit; };
    const auto count =
        std::ranges::count_if(parameters[i].weights, beyond) + std::ranges::count_if(parameters[i].bias, beyond);
    if (count == 0) continue;
    workload.network.notes.push_back(
        fmt::format("{} of the file's parameters for layer '{}' saturate in {}: give formats.weights more integer bits",
                    count, workload.layers[i].name, to_string(format)));
  }
}

}  // namespace

bool is_network_file(std::string_view path) { return has_suffix(path, ".onnx") || is_table_file(path); }

Fields network_fields(NetworkFile& file) {
  const auto echo = [&file](std::string_view text) {
    return file.path.empty() || text.empty() ? Node{} : Node::of_text(text);
  };
  return {{"network", [&file](const Node& node) { file.path = std::filesystem::absolute(network_path(node)).string(); },
           [&file, echo] { return echo(file.path); }},
          {"network_sha256", [&file](const Node& node) { file.sha256 = lower_case(node.text()); },
           [&file, echo] { return echo(file.sha256); }},
          {"init.weights",
           [&file](const Node& node) {
             file.use_weights = node.choice({"file", "random"}) == 0;
           },
           [&file, echo] { return echo(file.use_weights ? "file" : "random"); }}};
}

std::optional<ImportedNetwork> expand_network(Settings& settings) {
  const Node* named = find_setting(settings, "network");
  if (!named) return std::nullopt;
  const Node setting = *named;
  const Node* layers = find_setting(settings, "layers");
  const Node* sha256 = find_setting(settings, "network_sha256");
  const Node* input = find_setting(settings, "input");
  const bool side_by_side = layers && layers->where.file == setting.where.file;

  if (layers && sha256 && layers->where.file == sha256->where.file) {
    try {
      return read_network(setting, input, sha256);
    } catch (const InputError& error) {
      if (!side_by_side) throw;
      ImportedNetwork gone;
      gone.weights_fault = error.what();
      return gone;
    }
  }
  if (side_by_side) setting.fail("stands in place of 'layers': keep one of the two");
  if (layers && layers > named) {
    std::erase_if(settings, [](const Node& node) { return node.key.starts_with("network"); });
    return std::nullopt;
  }
  if (input && input < named && input->where.file != setting.where.file) input = nullptr;
  ImportedNetwork network = read_network(setting, input, sha256);
  replace_layers(settings, setting, network);
  return network;
}

void adopt_network(ImportedNetwork network, Workload& workload) {
  NetworkFile& file = workload.network;
  if (file.sha256.empty()) file.sha256 = network.sha256;
  file.notes = std::move(network.notes);
  if (!network.weights && network.weights_fault.empty()) file.use_weights = false;
  if (!file.use_weights) return;
  file.weights_fault = network.weights ? weights_misfit(network, workload) : network.weights_fault;
  if (!network.weights || !file.weights_fault.empty()) return;
  note_saturated_weights(*network.weights, workload);
  workload.given_weights = std::move(network.weights);
}

}  // namespace fxsim
