add_executable(bench_sharded_fit sharded_fit.c)
gad_compile_strictly(bench_sharded_fit)
target_link_libraries(bench_sharded_fit PRIVATE gad::mpi)
