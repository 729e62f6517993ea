# Training in floating point, without the model. OpenBLAS is not linked: blas.cpp loads it when it is needed.
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)

add_library(fxsim_baseline STATIC
  blas.cpp
  float_engine.cpp
  gemm_stages.cpp
  loops.cpp
  vector_stages.cpp
)
# The compiler vectorises a loop that compares floats only if it may assume that they do not trap.
set_source_files_properties(loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "$<$<NOT:$<BOOL:${FXSIM_SANITIZE}>>:-O3>;-fno-trapping-math")
target_include_directories(fxsim_baseline SYSTEM PRIVATE ${CBLAS_INCLUDE_DIR})
target_link_libraries(fxsim_baseline PUBLIC fxsim_training PRIVATE ${CMAKE_DL_LIBS})
