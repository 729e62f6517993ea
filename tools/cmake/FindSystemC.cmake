# Defines SystemC::systemc. The library links only to code that claims the C++ standard it was built with
# (Debian: C++17), so that standard is found by trial and passed on as SC_CPLUSPLUS.
find_path(SystemC_INCLUDE_DIR systemc HINTS ENV SYSTEMC_HOME PATH_SUFFIXES include)
find_library(SystemC_LIBRARY systemc HINTS ENV SYSTEMC_HOME PATH_SUFFIXES lib lib64 lib-linux64)

if(SystemC_INCLUDE_DIR AND SystemC_LIBRARY AND NOT SystemC_CPLUSPLUS)
  foreach(standard 201703L 202002L 201402L 201103L)
    try_compile(SystemC_LINKS
      SOURCE_FROM_CONTENT probe.cpp "#include <systemc>\nint sc_main(int, char**) { return 0; }\nint main() {}\n"
      NO_CACHE
      CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${SystemC_INCLUDE_DIR}
      COMPILE_DEFINITIONS -DSC_CPLUSPLUS=${standard}
      LINK_LIBRARIES ${SystemC_LIBRARY})
    if(SystemC_LINKS)
      set(SystemC_CPLUSPLUS ${standard} CACHE STRING "The C++ standard that SystemC was built with")
      break()
    endif()
  endforeach()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(SystemC
  REQUIRED_VARS SystemC_LIBRARY SystemC_INCLUDE_DIR SystemC_CPLUSPLUS
  REASON_FAILURE_MESSAGE "Install libsystemc-dev, or set SYSTEMC_HOME to a SystemC built as C++11 to C++20.")

if(SystemC_FOUND AND NOT TARGET SystemC::systemc)
  add_library(SystemC::systemc UNKNOWN IMPORTED)
  set_target_properties(SystemC::systemc PROPERTIES
    IMPORTED_LOCATION ${SystemC_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${SystemC_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS "SC_CPLUSPLUS=${SystemC_CPLUSPLUS};SC_INCLUDE_DYNAMIC_PROCESSES")
endif()
