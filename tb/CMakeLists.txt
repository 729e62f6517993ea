add_library(fxsim_dram_trace STATIC dram_trace.cpp)
target_link_libraries(fxsim_dram_trace PUBLIC fxsim_dram fxsim_config)
add_subdirectory(config)
add_subdirectory(embed)

add_library(fxsim_tb bench.cpp gemm_problem.cpp host.cpp kernel.cpp memory_map.cpp recorder.cpp timeline.cpp
            waveform.cpp)
target_link_libraries(fxsim_tb PUBLIC fxsim_model fxsim_config fxsim_dram_trace)
