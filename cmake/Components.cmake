# Helpers for the compiler's folders, each of which is one static library.

# gadc_component(NAME [libraries...]): the library gadc_NAME, from the .c files of this folder.
function(gadc_component name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(gadc_${name} STATIC ${sources})
  target_link_libraries(gadc_${name} PUBLIC gadc_settings ${ARGN})
endfunction()

# gadc_embed(TARGET TABLE PATTERN): defines `const EmbeddedFile TABLE[]` from the matching files.
function(gadc_embed target table pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  string(REPLACE ";" "|" joined "${files}")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake")
  add_custom_command(
    OUTPUT ${table}.c
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${joined}" -DNAME=${table} -DOUTPUT=${table}.c -P "${script}"
    DEPENDS ${files} "${script}"
    VERBATIM)
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${table}.c")
endfunction()

# gadc_require_library(NAME HEADER h LIBRARY l PACKAGE p): the imported target gadc::NAME, or an
# error that names the package to install.
function(gadc_require_library name)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "HEADER;LIBRARY;PACKAGE" "")
  if(TARGET gadc::${name})
    return()
  endif()
  find_path(GAD_${name}_INCLUDE_DIR ${the_HEADER})
  find_library(GAD_${name}_LIBRARY ${the_LIBRARY})
  if(NOT GAD_${name}_INCLUDE_DIR OR NOT GAD_${name}_LIBRARY)
    message(FATAL_ERROR "gadc needs ${name}. On Debian and Ubuntu, install ${the_PACKAGE}.")
  endif()
  add_library(gadc::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(gadc::${name} INTERFACE "${GAD_${name}_INCLUDE_DIR}")
  target_link_libraries(gadc::${name} INTERFACE "${GAD_${name}_LIBRARY}")
endfunction()
