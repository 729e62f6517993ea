#pragma once

#include <filesystem>

namespace fxsim {

// The folder of `train --out`, held by this process alone for as long as the object lives.
class RunFolder {
 public:
  // Makes the folder if need be. Throws InputError if another run holds it, or if it holds a run and `resume` is false.
  RunFolder(const std::filesystem::path& path, bool resume);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  std::filesystem::path checkpoint() const { return path_ / "checkpoint.fxsim"; }
  std::filesystem::path result() const { return path_ / "result.json"; }
  std::filesystem::path weights() const { return path_ / "weights"; }

 private:
  void claim(bool resume) const;

  std::filesystem::path path_;
  bool created_ = false;
  int descriptor_ = -1;
};

}  // namespace fxsim
