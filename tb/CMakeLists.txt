add_library(fxsim_dram_trace STATIC dram_trace.cpp)
target_link_libraries(fxsim_dram_trace PUBLIC fxsim_dram fxsim_config)
add_subdirectory(config)
