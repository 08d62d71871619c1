add_subdirectory("${PROJECT_SOURCE_DIR}/examples/optimizing" programs)
get_directory_property(programs DIRECTORY "${PROJECT_SOURCE_DIR}/examples/optimizing"
                       BUILDSYSTEM_TARGETS)
foreach(program IN LISTS programs)
  gad_compile_strictly(${program})
endforeach()

gadc_python_tests(examples)
if(TARGET gad::mpi)
  find_package(MPI REQUIRED COMPONENTS C)
  include(../runtime/LocalRanks.cmake)
  set_property(TEST examples/sharded APPEND PROPERTY ENVIRONMENT ${local_ranks}
               "GAD_MPIEXEC=${MPIEXEC_EXECUTABLE}")
else()
  set_property(TEST examples/sharded PROPERTY DISABLED ON)
endif()
