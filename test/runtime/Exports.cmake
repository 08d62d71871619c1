# Script mode: fails if either library defines a global symbol that does not start with gad_.
foreach(arguments "--extern-only;${STATIC}" "--dynamic;${SHARED}")
  execute_process(COMMAND "${NM}" --defined-only ${arguments} OUTPUT_VARIABLE listing
                  COMMAND_ERROR_IS_FATAL ANY)
  if(NOT listing MATCHES " T gad_solve\n")
    message(FATAL_ERROR "gad_solve is missing: nm ${arguments}")
  endif()
  string(REGEX MATCHALL " [A-Z] [^\n]+" symbols "${listing}")
  # Names with two leading underscores are the compiler's and the sanitizers'.
  list(FILTER symbols EXCLUDE REGEX "^ . (gad_|__)")
  if(symbols)
    message(FATAL_ERROR "Exported without the prefix: ${symbols}")
  endif()
endforeach()
