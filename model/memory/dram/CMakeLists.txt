add_library(fxsim_dram STATIC
  controller.cpp
  counters.cpp
  device.cpp
  first_ready_scheduler.cpp
  in_order_scheduler.cpp
  scheduler.cpp
  speed_grade.cpp
  storage.cpp
)
target_link_libraries(fxsim_dram PUBLIC fxsim_arith SystemC::systemc)
