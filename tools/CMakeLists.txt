add_library(fxsim_cli STATIC
  cli/options.cpp
  cli/progress.cpp
  cli/result_json.cpp
  cli/summary.cpp
  cli/table.cpp
)
target_compile_definitions(fxsim_cli PUBLIC FXSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(fxsim_cli PUBLIC fxsim_training fxsim_data Boost::program_options nlohmann_json::nlohmann_json)

add_subdirectory(sweep)

add_subdirectory(report)

add_executable(fxsim
  cli/data.cpp
  cli/dram.cpp
  cli/estimate.cpp
  cli/eval.cpp
  cli/gemm.cpp
  cli/main.cpp
  cli/report.cpp
  cli/sweep.cpp
  cli/train.cpp
  cli/training_run.cpp
  cli/workload_setup.cpp
)
target_link_libraries(fxsim PRIVATE fxsim_baseline fxsim_cli fxsim_fetch fxsim_sweep fxsim_report)
set_target_properties(fxsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(kernel_benchmark benchmark/kernel_benchmark.cpp)
target_link_libraries(kernel_benchmark PRIVATE fxsim_baseline)

add_subdirectory(packaging)
