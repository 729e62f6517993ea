find_package(GTest REQUIRED)
include(GoogleTest)

add_library(fxsim_test_main OBJECT support/main.cpp)
target_link_libraries(fxsim_test_main PUBLIC GTest::gmock SystemC::systemc fxsim_arith)

# fxsim_test(NAME SOURCES file... LIBRARIES target... [LABEL label]). SystemC elaborates once in a process, so CTest
# starts each case in a process of its own.
function(fxsim_test name)
  cmake_parse_arguments(ARG "" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
  if(NOT ARG_LABEL)
    set(ARG_LABEL quick)
  endif()
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE fxsim_test_main ${ARG_LIBRARIES})
  if(NOT FXSIM_SANITIZE)
    target_compile_options(${name} PRIVATE -O1)  # test code takes longer to optimise than to run
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300 LABELS ${ARG_LABEL})
endfunction()

add_library(fxsim_program_support STATIC support/program.cpp)
target_link_libraries(fxsim_program_support PUBLIC GTest::gmock nlohmann_json::nlohmann_json fxsim_arith)
target_compile_definitions(fxsim_program_support PUBLIC FXSIM_PROGRAM="$<TARGET_FILE:fxsim>")
add_dependencies(fxsim_program_support fxsim)

fxsim_test(arith_tests LIBRARIES fxsim_arith SOURCES
  model/arith/balance_test.cpp
  model/arith/convert_test.cpp
  model/arith/format_test.cpp
  model/arith/lfsr_test.cpp
  model/arith/sparse_test.cpp
)

fxsim_test(clocked_tests LIBRARIES fxsim_training SOURCES
  model/array/clocked/clocked_array_test.cpp
  model/array/clocked/training_test.cpp
  tb/waveform_test.cpp
)

if(FXSIM_HEAVY_TESTS)
  add_subdirectory(tb/rtl)
  add_subdirectory(tools/packaging)
endif()

fxsim_test(embed_tests LIBRARIES fxsim_device fxsim_tb SOURCES tb/embed/device_test.cpp)

fxsim_test(dram_tests LIBRARIES fxsim_dram_trace SOURCES
  model/memory/dram/controller_test.cpp
  model/memory/dram/jedec_checker.cpp
  model/memory/dram/scheduler_test.cpp
  model/memory/dram/storage_test.cpp
  model/memory/dram/timing_test.cpp
  model/memory/dram/validation_test.cpp
  tb/dram_trace_test.cpp
)

fxsim_test(config_tests LIBRARIES fxsim_network SOURCES
  tb/config/board_file_test.cpp
  tb/config/tree_test.cpp
  tb/io/file_test.cpp
  tb/io/text_test.cpp
  workloads/network/run_config_test.cpp
  workloads/network/workload_file_test.cpp
)
target_compile_definitions(config_tests PRIVATE FXSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
fxsim_test(data_tests LIBRARIES fxsim_fetch LibArchive::LibArchive ZLIB::ZLIB Threads::Threads SOURCES
  tools/cli/data_test.cpp
  workloads/data/dataset_test.cpp
  workloads/data/fetch_test.cpp
  workloads/data/npy_test.cpp
  workloads/data/sample_files.cpp
)
target_compile_definitions(data_tests PRIVATE FXSIM_PROGRAM="$<TARGET_FILE:fxsim>")
add_dependencies(data_tests fxsim)

add_subdirectory(fuzz)

fxsim_test(baseline_tests LIBRARIES fxsim_baseline SOURCES
  workloads/baseline/float_engine_test.cpp
  workloads/baseline/half_test.cpp
)

fxsim_test(import_tests LIBRARIES fxsim_network fxsim_onnx_proto fxsim_program_support SOURCES
  workloads/import/imported_runs_test.cpp
  workloads/import/onnx_test.cpp
  workloads/import/scalesim_test.cpp
)

fxsim_test(naive_trainer_tests LIBRARIES fxsim_training SOURCES
  workloads/naive/chosen_trials_test.cpp
  workloads/naive/comparison.cpp
  workloads/naive/machine.cpp
  workloads/naive/numbers.cpp
  workloads/naive/random_trials_test.cpp
  workloads/naive/trainer.cpp
)

add_subdirectory(tools/report)

fxsim_test(model_tests LIBRARIES fxsim_training SOURCES
  model/control/tiling_test.cpp
  model/cost/cost_test.cpp
  tb/gemm_timing_test.cpp
  tb/gemm_values_test.cpp
  tb/protocol_test.cpp
  tb/value_path_test.cpp
  workloads/training/invariance_test.cpp
)

fxsim_test(cli_tests LIBRARIES fxsim_program_support fxsim_data SOURCES
  tools/cli/resume_test.cpp
  tools/cli/train_test.cpp
  tools/cli/usage_test.cpp
)
target_compile_definitions(cli_tests PRIVATE FXSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(tools/sweep)
