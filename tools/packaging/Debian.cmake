# `cpack` makes a Debian package of each component. dpkg-shlibdeps names the libraries that are linked.

# The maintainer is whoever builds the packages, unless -DCPACK_PACKAGE_CONTACT="NAME <ADDRESS>" says otherwise.
if(NOT CPACK_PACKAGE_CONTACT)
  foreach(key name email)
    execute_process(COMMAND git config user.${key} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                    OUTPUT_VARIABLE git_${key} OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endforeach()
  if(git_name AND git_email)
    set(CPACK_PACKAGE_CONTACT "${git_name} <${git_email}>")
  else()
    set(CPACK_PACKAGE_CONTACT "Local build <root@localhost>")
  endif()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_COMPONENTS_ALL program library development)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME fxsim)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS libopenblas0)  # loaded with dlopen, which dpkg-shlibdeps cannot see
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "ca-certificates, dataset-fashion-mnist")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "bash-completion, slurm-client")
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "One run gives accuracy, cycles and energy for the same bits.
This package holds the program and its manual.")

get_target_property(soversion fxsim_shared SOVERSION)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libfxsim${soversion})
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "This package holds the accelerator model as a shared library.")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libfxsim-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libfxsim${soversion} (= ${PROJECT_VERSION}), libsystemc-dev")
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "This package holds the header, the CMake package and an example, for binding
the accelerator into another SystemC platform.")

include(CPack)
