fxsim_test(sweep_tests LIBRARIES fxsim_sweep fxsim_program_support SOURCES
  local_test.cpp
  plan_test.cpp
  results_test.cpp
)
target_compile_definitions(sweep_tests PRIVATE FXSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_target_properties(sweep_tests PROPERTIES UNITY_BUILD ON)

if(FXSIM_HEAVY_TESTS)
  fxsim_test(slurm_tests LABEL heavy LIBRARIES fxsim_sweep fxsim_program_support SOURCES slurm_test.cpp)
endif()
