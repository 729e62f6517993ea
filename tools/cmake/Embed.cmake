# fxsim_embed(TARGET FUNCTION FILE...) compiles files into TARGET, behind
#   const std::map<std::string_view, std::string_view>& fxsim::FUNCTION();
# which maps each file's name, without folder and last suffix, to its bytes.
function(fxsim_embed target function)
  set(arrays "")
  set(entries "")
  set(index 0)
  foreach(file ${ARGN})
    get_filename_component(path ${file} ABSOLUTE)
    get_filename_component(name ${file} NAME_WLE)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
    string(APPEND arrays "constexpr char kFile${index}[] = \"${bytes}\";\n")
    string(APPEND entries "      {\"${name}\", {kFile${index}, sizeof kFile${index} - 1}},\n")
    math(EXPR index "${index} + 1")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <map>
#include <string_view>
namespace fxsim {
@arrays@
const std::map<std::string_view, std::string_view>& @function@() {
  static const std::map<std::string_view, std::string_view> files = {
@entries@  };
  return files;
}
}
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
