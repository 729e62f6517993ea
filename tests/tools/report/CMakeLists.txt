fxsim_test(report_tests LIBRARIES fxsim_program_support SOURCES report_test.cpp)

if(FXSIM_HEAVY_TESTS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME ReportInChromium COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/page_test.py)
  set_tests_properties(ReportInChromium PROPERTIES LABELS heavy TIMEOUT 300 ENVIRONMENT FXSIM=$<TARGET_FILE:fxsim>)
endif()
