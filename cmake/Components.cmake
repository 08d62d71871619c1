# Helpers for the compiler's folders, each of which is one static library.

# gadc_component(NAME [libraries...]): the library gadc_NAME, from the .c files of this folder.
function(gadc_component name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(gadc_${name} STATIC ${sources})
  target_link_libraries(gadc_${name} PUBLIC gadc_settings ${ARGN})
endfunction()

# gadc_embed(TARGET TABLE PATTERN): defines `const EmbeddedFile TABLE[]` from the matching files.
function(gadc_embed target table pattern)
  file(GLOB files CONFIGURE_DEPENDS "${pattern}")
  string(REPLACE ";" "|" joined "${files}")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake")
  add_custom_command(
    OUTPUT ${table}.c
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${joined}" -DNAME=${table} -DOUTPUT=${table}.c -P "${script}"
    DEPENDS ${files} "${script}"
    VERBATIM)
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${table}.c")
endfunction()
