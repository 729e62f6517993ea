#include "model/memory/dram/storage.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace fxsim {

DramStorage::~DramStorage() { munmap(data_, mapped_bytes_); }

void DramStorage::resize(uint64_t bytes) {
  constexpr uint64_t kHugePageBytes = 2 << 20;
  const uint64_t page_bytes = bytes >= kHugePageBytes ? kHugePageBytes : sysconf(_SC_PAGESIZE);
  const uint64_t wanted_bytes = (bytes + kSlackBytes + page_bytes - 1) / page_bytes * page_bytes;
  if (wanted_bytes < bytes) throw std::bad_alloc();

  if (wanted_bytes != mapped_bytes_) {
    void* mapping = data_ ? mremap(data_, mapped_bytes_, wanted_bytes, MREMAP_MAYMOVE)
                          : mmap(nullptr, wanted_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    if (page_bytes == kHugePageBytes) madvise(mapping, wanted_bytes, MADV_HUGEPAGE);  // a hint: may be refused
    data_ = static_cast<uint8_t*>(mapping);
    mapped_bytes_ = wanted_bytes;
  }
  // What is given up but stays mapped must be zero if the storage grows again.
  if (bytes < size_bytes_) std::memset(data_ + bytes, 0, std::min(size_bytes_, mapped_bytes_) - bytes);
  size_bytes_ = bytes;
}

}  // namespace fxsim
