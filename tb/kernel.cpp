#include "tb/kernel.h"

#include <systemc>

#ifdef __SANITIZE_ADDRESS__
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#endif

namespace fxsim {

#ifdef __SANITIZE_ADDRESS__
namespace {

class StackReminder {
 public:
  StackReminder() {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom_, &size_bytes_);
    pthread_attr_destroy(&attributes);
  }

  ~StackReminder() {
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, bottom_, size_bytes_);
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
  }

 private:
  void* bottom_ = nullptr;
  size_t size_bytes_ = 0;
};

}  // namespace
#endif

void run_kernel() {
#ifdef __SANITIZE_ADDRESS__
  const StackReminder on_leaving;
#endif
  sc_core::sc_start();
}

}  // namespace fxsim
