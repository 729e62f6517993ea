add_library(fxsim_sweep STATIC
  folder.cpp
  local_runner.cpp
  plan.cpp
  process.cpp
  results.cpp
  slurm_runner.cpp
  sweep.cpp
  sweep_file.cpp
  tables.cpp
)
file(GLOB sweeps CONFIGURE_DEPENDS ../sweeps/*.yaml)
fxsim_embed(fxsim_sweep embedded_sweeps ${sweeps})
target_link_libraries(fxsim_sweep PUBLIC fxsim_cli PRIVATE fxsim_training)
# Nearly all of the compile time is the JSON library's, which one unit pays once.
set_target_properties(fxsim_sweep PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
