# Plain C++: no SystemC.
add_library(fxsim_arith
  arith/format.cpp
  arith/lfsr.cpp
)
target_include_directories(fxsim_arith PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(fxsim_arith PUBLIC fmt::fmt PRIVATE hwy::hwy Threads::Threads)

add_subdirectory(memory/dram)

add_library(fxsim_model INTERFACE)
target_link_libraries(fxsim_model INTERFACE fxsim_arith fxsim_dram SystemC::systemc)
