// A sweep of a tiny network, for tests that run the program.
#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include "tests/support/program.h"
#include "tools/sweep/process.h"

namespace fxsim {

inline constexpr const char* kTinyWorkload =
    "layers: [{type: dense, outputs: 12}, relu, {type: dense, outputs: 10}]\nbatch: 20\nepochs: 2\n";

class Study : public InputFolder {
 public:
  explicit Study(const std::string& sweep, const std::string& out_name = "out") : out_(path() / out_name) {
    write("tiny.yaml", kTinyWorkload);
    edit(sweep);
  }

  void edit(const std::string& sweep) const {
    write("sweep.yaml", "workload: tiny.yaml\ndata: " + data_.path().string() + '\n' + sweep);
  }

  const std::filesystem::path& out() const { return out_; }
  Words command() const { return {"sweep", path() / "sweep.yaml", "--out", out_}; }
  Words alone(const std::string& subcommand) const {
    return Words{subcommand, path() / "tiny.yaml"} + (subcommand == "train" ? Words{"--data", data_.path()} : Words{});
  }

  nlohmann::json results() const { return nlohmann::json::parse(contents_of(out_ / "results.json")); }
  std::string tables() const {
    return contents_of(out_ / "results.csv") + contents_of(out_ / "summary.csv") + contents_of(out_ / "results.json");
  }
  std::filesystem::path folder(size_t point) const {
    return out_ / results().at("points").at(point).at("folder").get<std::string>();
  }
  nlohmann::json result(size_t point) const {
    return nlohmann::json::parse(contents_of(folder(point) / "result.json"));
  }

  // For training, that is after its first epoch.
  void wait_for_result(size_t point) const {
    wait_until([&] { return exists(out_ / "results.json") && exists(folder(point) / "result.json"); });
  }
  // Whether a training process holds the point's folder.
  bool is_running(size_t point) const {
    const Descriptor directory(open(folder(point).c_str(), O_RDONLY));
    return flock(directory.number(), LOCK_EX | LOCK_NB) != 0;
  }

 private:
  TinyMnist data_;
  std::filesystem::path out_;
};

inline nlohmann::json without_wall_time(nlohmann::json result) {
  result.erase("simulator");
  return result;
}

// Of a sweep in a fresh folder, with nothing in its way.
inline std::string unbroken_tables(const std::string& sweep) {
  const Study study(sweep);
  fxsim_json(study.command());
  return study.tables();
}

}  // namespace fxsim
