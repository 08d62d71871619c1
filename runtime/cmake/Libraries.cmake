# Helpers for libgad, its tests and its benchmarks.

# gad_require_library(NAME HEADER h NAMES libraries... PACKAGE p): sets NAME_INCLUDE_DIR and
# NAME_LIBRARY, or fails with the package to install.
function(gad_require_library name)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "HEADER;PACKAGE" "NAMES")
  find_path(${name}_INCLUDE_DIR ${the_HEADER} PATH_SUFFIXES openblas)
  find_library(${name}_LIBRARY NAMES ${the_NAMES})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "Cannot find ${the_HEADER} or its library. "
                        "On Debian and Ubuntu, install ${the_PACKAGE}.")
  endif()
endfunction()

# gad_use_library(TARGET NAME): links what gad_require_library found.
function(gad_use_library target name)
  target_include_directories(${target} SYSTEM PUBLIC "${${name}_INCLUDE_DIR}")
  target_link_libraries(${target} PUBLIC "${${name}_LIBRARY}")
endfunction()

# gad_compile_strictly(TARGET): C11 with POSIX, and all warnings.
function(gad_compile_strictly target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
  target_compile_definitions(${target} PRIVATE _POSIX_C_SOURCE=200809L)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;$<$<BOOL:${GAD_WERROR}>:-Werror>>")
endfunction()

# gad_compile_privately(TARGET): the same, for code that sees libgad's internal headers.
function(gad_compile_privately target)
  get_filename_component(runtime "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" DIRECTORY)
  gad_compile_strictly(${target})
  target_include_directories(${target} PRIVATE "${runtime}/include" "${runtime}/src")
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
endfunction()
