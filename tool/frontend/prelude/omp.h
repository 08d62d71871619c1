// OpenMP's interface as a program with one thread sees it: gadc reads its pragmas as serial code.
#ifndef GADC_SERIAL_OMP_H
#define GADC_SERIAL_OMP_H

typedef int omp_lock_t, omp_nest_lock_t;

#define omp_get_thread_num() 0
#define omp_in_parallel() 0
#define omp_get_num_threads() 1
#define omp_get_max_threads() 1
#define omp_get_num_procs() 1
#define omp_set_num_threads(count) ((void)(count))
#define omp_set_dynamic(is_on) ((void)(is_on))
#define omp_set_nested(is_on) ((void)(is_on))
#define omp_init_lock(lock) ((void)(lock))
#define omp_destroy_lock(lock) ((void)(lock))
#define omp_set_lock(lock) ((void)(lock))
#define omp_unset_lock(lock) ((void)(lock))
#define omp_test_lock(lock) ((void)(lock), 1)

double omp_get_wtime(void);
double omp_get_wtick(void);

#endif
