// SCALE-Sim topology tables.
#include "tests/fuzz/imported_network.h"
#include "workloads/import/scalesim.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fxsim;
  accepts([&] { check_imported(import_scalesim({reinterpret_cast<const char*>(data), size}, "f.csv")); });
  return 0;
}
