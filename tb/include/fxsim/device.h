// fxsim's accelerator as a part for your own SystemC platform. This header is the whole public interface, and is
// valid C++17. Whatever refuses its arguments throws std::runtime_error, and changes nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

namespace fxsim::embed {

// Two's complement QIL.FL, of 2 to 24 bits: a word w stands for w / 2^fl. `il` includes the sign.
struct Format {
  int il = 2;
  int fl = 14;
};

enum class Rounding { kStochastic, kNearest, kNearestEven, kTruncate };

// A matrix in your memory, laid out as Device::pack() does.
struct Matrix {
  uint64_t address = 0;
  int64_t rows = 0;
  int64_t cols = 0;
  Format format = {};
};

// The bytes that it takes from its address on: 1, 2 or 4 for each word, with no gaps.
size_t size_bytes(const Matrix& matrix);

// out = Convert(a b + bias), summed exactly and rounded once. `out` overlaps none of the others.
struct Gemm {
  Matrix a = {};                    // M x K
  Matrix b = {};                    // K x N
  Matrix out = {};                  // M x N
  std::optional<Matrix> bias = {};  // 1 x N, in b's format
  Rounding rounding = Rounding::kStochastic;
  bool relu = false;
};

// What one GEMM cost, from the clock edge at which it began to the one after its last write was answered.
struct Report {
  int64_t cycles = 0;
  int64_t memory_stall_cycles = 0;  // those among them that were neither the array's nor the controller's
  int64_t read_bytes = 0;
  int64_t written_bytes = 0;
  int64_t wrapped_sums = 0;  // results whose sum overflowed the accumulator
  double fpga_joules = 0;    // your memory is not in it
};

struct DeviceConfig {
  std::string board = "paper";        // a built-in board or a YAML file, as for --board
  std::vector<std::string> set = {};  // "KEY=VALUE" changes, as for --set
  uint64_t seed = 1;                  // of the rounders
  int threads = 1;                    // of the host; they change no bit and no cycle
};

//     run(), submit() --> +--------+ --> read_port
//                         | Device |
//         interrupt() <-- +--------+ --> write_port
//
// GEMMs run one after the other, in the order of the calls, so each may read what an earlier one wrote.
class Device : public sc_core::sc_module {
 public:
  explicit Device(const sc_core::sc_module_name& name, const DeviceConfig& config = {});
  ~Device() override;

  // Base-protocol initiators, to be bound to one memory. They use nb_transport_fw, and never DMI.
  tlm::tlm_initiator_socket<> read_port{"read_port"};
  tlm::tlm_initiator_socket<> write_port{"write_port"};

  // Between words, row by row, and the size_bytes() bytes at the matrix's address. These hold strips as wide as the
  // array, one after the other, each row by row, in the host's byte order:
  //
  //     0  1  2 | 6  7        2 x 5 on an array of 3 columns
  //     3  4  5 | 8  9
  std::vector<uint8_t> pack(const Matrix& matrix, const std::vector<int32_t>& words) const;
  std::vector<int32_t> unpack(const Matrix& matrix, const std::vector<uint8_t>& bytes) const;

  // Waits until the result is in memory. For thread processes; it raises no interrupt.
  Report run(const Gemm& gemm);

  // Queues a GEMM and returns at once. For any process, or before the simulation starts.
  void submit(const Gemm& gemm);
  // High while a submitted GEMM is done and its report is not yet collected.
  const sc_core::sc_signal_in_if<bool>& interrupt() const;
  // The oldest such report, if there is one.
  std::optional<Report> collect();

  sc_core::sc_time clock_period() const;

 private:
  class Core;
  std::unique_ptr<Core> core_;
};

}  // namespace fxsim::embed
