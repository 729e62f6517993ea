// IDX, .npy and CIFAR-10, plain, gzipped and in archives.
#include <algorithm>

#include "tests/fuzz/fuzz.h"
#include "workloads/data/archive.h"
#include "workloads/data/parts.h"

namespace fxsim {
namespace {

class MemoryStream : public ByteStream {
 public:
  explicit MemoryStream(std::span<const uint8_t> bytes) : ByteStream("f", bytes.size()), rest_(bytes) {}

 private:
  size_t produce(std::span<uint8_t> bytes) override {
    const size_t count = std::min(bytes.size(), rest_.size());
    std::copy_n(rest_.begin(), count, bytes.begin());
    rest_ = rest_.subspan(count);
    return count;
  }

  std::span<const uint8_t> rest_;
};

void read_as(DataPart::Content content, ByteStream& stream) {
  const MapShape shape = content == DataPart::Content::kRecords ? MapShape{3, 32, 32} : MapShape{2, 1, 3};
  const Samples samples = read_part(stream, content, {"npy", {}, shape, 10});
  require((samples.bytes.size() + samples.reals.size()) % shape.size() == 0, "samples are whole");
  for (const int32_t label : samples.labels) require(label >= 0 && label < 10, "labels are in range");
}

}  // namespace
}  // namespace fxsim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace fxsim;
  for (const auto content : {DataPart::Content::kSamples, DataPart::Content::kLabels, DataPart::Content::kRecords}) {
    accepts([&] {
      const auto stream = gunzipped(std::make_unique<MemoryStream>(std::span(data, size)));
      if (!is_archive(*stream)) return read_as(content, *stream);
      for_each_member(*stream, [&](const std::string& path, std::unique_ptr<ByteStream> member) {
        if (part_named(DataLayout::kArrays, path)) read_as(content, *gunzipped(std::move(member)));
      });
    });
  }
  return 0;
}
