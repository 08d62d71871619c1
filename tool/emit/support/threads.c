// Threads, and what the source may ask about its own.

// piece: thread_number
#ifdef _OPENMP
int omp_get_thread_num(void);
#endif

static inline int gad_thread_number(void) {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}

// piece: is_in_team
#ifdef _OPENMP
int omp_get_num_threads(void);
#endif

static inline int gad_is_in_team(void) {
#ifdef _OPENMP
  return omp_get_num_threads() > 1;
#else
  return 0;
#endif
}

// piece: most_threads
#ifdef _OPENMP
int omp_get_max_threads(void);
#endif

static inline int gad_most_threads(int shares) {
#ifdef _OPENMP
  int offered = omp_get_max_threads();
#else
  int offered = 1;
#endif
  return shares < offered ? shares : offered;
}

// piece: team_size
int omp_get_max_threads(void);
int omp_get_thread_limit(void);
int omp_get_active_level(void);
int omp_get_max_active_levels(void);

/* The threads that a parallel region of the source gets, inside `depth` others. */
static int gad_team_size(int wanted, int depth) {
  if (omp_get_active_level() + depth >= omp_get_max_active_levels()) {
    return 1;
  }
  wanted = wanted > 0 ? wanted : omp_get_max_threads();
  return wanted < omp_get_thread_limit() ? wanted : omp_get_thread_limit();
}

// piece: share_count
#include <limits.h>
#include <stdint.h>

/* One share for each thread, while each gets `least` iterations. A long loop has up to four for
   each, so that a thread that is held up, or has the dearer iterations, can take fewer. */
static inline int gad_share_count(int64_t iterations, int64_t least, int is_uneven) {
  int64_t wanted = iterations / least;
  int threads = gad_most_threads(wanted < 1 ? 1 : wanted < INT_MAX ? (int)wanted : INT_MAX);
  int64_t rounds = threads > 1 ? wanted / threads / (is_uneven ? 1 : 4) : 1;
  return threads * (rounds < 1 ? 1 : rounds < 4 ? (int)rounds : 4);
}

// piece: schedule_chunk
#include <stdint.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* The chunk of `schedule(runtime)`, or 0 if each thread gets one even share. */
static inline int64_t gad_schedule_chunk(void) {
  int chunk = 0;
#ifdef _OPENMP
  omp_sched_t kind;
  omp_get_schedule(&kind, &chunk);
#endif
  return chunk;
}

// piece: on_threads
// silence: -Wclobbered

/* Without OpenMP, the one share runs where it is. */
#ifdef _OPENMP
#define GAD_PRAGMA(text) _Pragma(#text)
#define GAD_ON_THREADS(shares)                                                                     \
  GAD_PRAGMA(omp parallel for schedule(dynamic) num_threads(gad_most_threads(shares)))
#else
#define GAD_ON_THREADS(shares)
#endif

// piece: fork
#include <errno.h>
#include <stdlib.h>
// field: void *team;
// field: int team_size;
// free: gad_free_team(context);

static void gad_free_team(gad_context *context) {
  for (int thread = 0; thread < context->team_size; thread++) {
    gad_free_all((gad_context *)context->team + thread);
  }
  free(context->team);
  context->team = NULL;
  context->team_size = 0;
}

/* Gives each thread a context of its own, for its memory and its failure. */
static gad_context *gad_fork(gad_context *context, int shares) {
  int threads = gad_most_threads(shares);
  if (context->team_size < threads) {
    gad_free_team(context);
    if (!(context->team = calloc((size_t)threads, sizeof *context))) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    context->team_size = threads;
  }
  return context->team;
}

// piece: join
/* Fails if any thread did. */
static void gad_join(gad_context *context) {
  const gad_context *team = context->team;
  for (int thread = 0; thread < context->team_size; thread++) {
    if (team[thread].error) {
      gad_fail(context, team[thread].error, team[thread].message);
    }
  }
}

// piece: take_turn
/* The source guards shared data against other threads. Its derivative does so by running for one
   thread at a time. */
#ifdef _OPENMP
__attribute__((weak)) char gad_is_taken;
static inline void gad_end_turn(char **is_taken) {
  __atomic_clear(*is_taken, __ATOMIC_RELEASE);
}
#define GAD_TAKE_TURN()                                                                            \
  __attribute__((cleanup(gad_end_turn))) char *gad_turn = &gad_is_taken;                           \
  while (__atomic_test_and_set(gad_turn, __ATOMIC_ACQUIRE)) {                                      \
  }                                                                                                \
  (void)0
#else
#define GAD_TAKE_TURN() (void)0
#endif

// piece: address_in_thread
#include <stdint.h>

#ifndef _OPENMP
#error "compile this file with -fopenmp, as the source is"
#endif

/* The address that a thread-local variable has in one thread of a team. */
#define gad_address_in_thread(address, thread, threads)                                            \
  __extension__({                                                                                  \
    uintptr_t gad_found = 0;                                                                       \
    const int gad_wanted = (thread), gad_threads = (threads);                                      \
    _Pragma("omp parallel num_threads(gad_threads)") if (gad_thread_number() == gad_wanted) {      \
      gad_found = (uintptr_t)(address);                                                            \
    }                                                                                              \
    gad_found;                                                                                     \
  })
