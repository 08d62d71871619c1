gad_require_library(gad_lbfgs HEADER lbfgs.h NAMES lbfgs PACKAGE liblbfgs-dev)
gad_require_library(gad_nlopt HEADER nlopt.h NAMES nlopt PACKAGE libnlopt-dev)

add_library(gad_bench_support STATIC count.c fits.c problems.c solvers.c)
gad_compile_strictly(gad_bench_support)
gad_use_library(gad_bench_support gad_lbfgs)
gad_use_library(gad_bench_support gad_nlopt)
target_link_libraries(gad_bench_support PUBLIC gad::runtime)

foreach(name evaluations large observers variety)
  add_executable(bench_${name} ${name}.c)
  gad_compile_strictly(bench_${name})
  target_link_libraries(bench_${name} PRIVATE gad_bench_support)
endforeach()

gad_require_library(gad_gsl HEADER gsl/gsl_multifit_nlinear.h NAMES gsl PACKAGE libgsl-dev)
gad_require_library(gad_cminpack HEADER cminpack-1/cminpack.h NAMES cminpack PACKAGE libcminpack-dev)
add_executable(bench_residuals residuals.c)
gad_compile_strictly(bench_residuals)
target_link_libraries(bench_residuals PUBLIC gad_bench_support)
# The BLAS comes first, so that GSL does not fall back on its own.
foreach(library gad_blas gad_gsl gad_cminpack)
  gad_use_library(bench_residuals ${library})
endforeach()
