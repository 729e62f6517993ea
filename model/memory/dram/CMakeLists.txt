add_library(fxsim_dram STATIC
  counters.cpp
  speed_grade.cpp
  storage.cpp
)
target_link_libraries(fxsim_dram PUBLIC fxsim_arith SystemC::systemc)
