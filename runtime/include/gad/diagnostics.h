// Probes that can stay in the source for good. Each macro yields its value unchanged.
//
//   GAD_DIAGNOSTIC(name, value, reducer, key, value, ...)  records when selected and sampled
//   GAD_METRIC(name, value, reducer, key, value, ...)      always records
//   GAD_TAP(x, callback)                                   hands x's adjoint to the callback
//   GAD_TAP_ARRAY(pointer, length, callback)               the same for an array
//
// Metadata is up to 8 pairs of a string key and an integer or string. Under gadc the macros are
// markers for the compiler. With -DGAD_RECORD they record through libgad, taps aside. Otherwise
// they record nothing, and need only this header.
#ifndef GAD_DIAGNOSTICS_H
#define GAD_DIAGNOSTICS_H

#include <stddef.h>

// Zero is left out, so that a forgotten reducer is an error rather than a mean.
typedef enum gad_reducer { GAD_MEAN = 1, GAD_MIN, GAD_MAX, GAD_SUM } gad_reducer;

typedef enum gad_probe_kind { GAD_PROBE_DIAGNOSTIC, GAD_PROBE_METRIC } gad_probe_kind;

typedef struct gad_meta {
  const char *key;
  const char *text; // Null when the value is `integer`.
  long long integer;
} gad_meta;

#define GAD_MAX_META 8

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

// The calls behind the macros, and all that generated code needs. They use the calling thread's
// current recorder, do nothing without one, never allocate, and return a gad_code.
//
// For each selected probe, a generated function:
//   1. asks gad_wants (or gad_wants_tap, for a probe inside a tap) once, on entry;
//   2. if so, folds the probe's values as it likes, with any NaN making the result NaN;
//   3. passes each series' result to gad_record_folded, from the thread that called it.
// Where metadata varies inside a loop it can instead pass each value, with a count of 1.

// Whether a value reported now under this name would be kept.
int gad_wants(gad_probe_kind kind, const char *name);
// The same for a diagnostic inside a tap, which never fires in an evaluation pass.
int gad_wants_tap(const char *name);

// Reports `count` values at once: their minimum, their maximum, or for GAD_MEAN and GAD_SUM their
// sum. A count of 0 reports nothing.
int gad_record_folded(gad_probe_kind kind, const char *name, double folded,
                      unsigned long long count, gad_reducer reducer, const gad_meta *meta,
                      size_t meta_count);
// One value of a diagnostic, or of a metric.
int gad_record(const char *name, double value, gad_reducer reducer, const gad_meta *meta,
               size_t meta_count);
int gad_record_metric(const char *name, double value, gad_reducer reducer, const gad_meta *meta,
                      size_t meta_count);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#define GAD_FIRST_(first, ...) first

#ifdef __GADC__

// Never defined: gadc replaces each call with its `value` or `pointer` argument, and the cast
// around it restores that argument's type. The variadic part is the reducer and then the metadata,
// or a tap's callback. It is variadic so that gadc, not Clang, reports what is missing.
double gad_marker_diagnostic(const char *name, double value, ...);
double gad_marker_metric(const char *name, double value, ...);
double gad_marker_tap(double value, ...);
void *gad_marker_tap_array(const void *pointer, size_t length, ...);

#define GAD_DIAGNOSTIC(name, ...)                                                                  \
  ((__typeof__(+(GAD_FIRST_(__VA_ARGS__, 0))))gad_marker_diagnostic(name, __VA_ARGS__))
#define GAD_METRIC(name, ...)                                                                      \
  ((__typeof__(+(GAD_FIRST_(__VA_ARGS__, 0))))gad_marker_metric(name, __VA_ARGS__))
#define GAD_TAP(x, callback) ((__typeof__(+(x)))gad_marker_tap(x, callback))
#define GAD_TAP_ARRAY(pointer, length, callback)                                                   \
  ((__typeof__(&*(pointer)))gad_marker_tap_array(pointer, length, callback))

#else

// A probe may be a statement or part of an expression. Passing its value through a function keeps
// the first from being an unused-value warning, and gad_mention_ does the same for the arguments
// that only the probe uses.
static inline int gad_mention_(int first, ...) {
  return first;
}

#ifdef __cplusplus
template <typename Value> static inline Value gad_yield_(Value value) {
  return value;
}
#define GAD_YIELD_(value) gad_yield_(+(value))
#define GAD_YIELD_POINTER_(pointer) gad_yield_(pointer)
#else
#define GAD_SCALAR_TYPES_(X)                                                                       \
  X(float, float)                                                                                  \
  X(double, double)                                                                                \
  X(long double, long_double)                                                                      \
  X(int, int)                                                                                      \
  X(unsigned, unsigned)                                                                            \
  X(long, long)                                                                                    \
  X(unsigned long, unsigned_long)                                                                  \
  X(long long, long_long)                                                                          \
  X(unsigned long long, unsigned_long_long)
#define GAD_POINTER_TYPES_(X)                                                                      \
  X(float *, floats)                                                                               \
  X(const float *, const_floats)                                                                   \
  X(double *, doubles)                                                                             \
  X(const double *, const_doubles)                                                                 \
  X(long double *, long_doubles)                                                                   \
  X(const long double *, const_long_doubles)
// NOLINTBEGIN(bugprone-macro-parentheses): a type name cannot be parenthesised.
#define GAD_DEFINE_YIELD_(type, suffix)                                                            \
  static inline type gad_yield_##suffix##_(type value) {                                           \
    return value;                                                                                  \
  }
#define GAD_CASE_YIELD_(type, suffix) , type : gad_yield_##suffix##_
#define GAD_CASE_REPORT_(type, suffix) , type : gad_report_##suffix##_
// NOLINTEND(bugprone-macro-parentheses)
GAD_SCALAR_TYPES_(GAD_DEFINE_YIELD_)
GAD_POINTER_TYPES_(GAD_DEFINE_YIELD_)
#define GAD_YIELD_(value) _Generic(+(value)GAD_SCALAR_TYPES_(GAD_CASE_YIELD_))(value)
#define GAD_YIELD_POINTER_(pointer) _Generic((pointer)GAD_POINTER_TYPES_(GAD_CASE_YIELD_))(pointer)
#endif

#define GAD_TAP(x, callback) ((void)(callback), GAD_YIELD_(x))
#define GAD_TAP_ARRAY(pointer, length, callback)                                                   \
  ((void)(callback), (void)(0 && gad_mention_(0, length)), GAD_YIELD_POINTER_(pointer))

#ifndef GAD_RECORD

#define GAD_DIAGNOSTIC(name, value, ...)                                                           \
  ((void)(0 && gad_mention_(0, name, __VA_ARGS__)), GAD_YIELD_(value))
#define GAD_METRIC(name, value, ...) GAD_DIAGNOSTIC(name, value, __VA_ARGS__)

#elif defined(__cplusplus)
#error "GAD_RECORD works in C only; from C++, call gad_record"
#else

#define GAD_DEFINE_REPORT_(type, suffix)                                                           \
  static inline type gad_report_##suffix##_(gad_probe_kind kind, const char *name, type value,     \
                                            gad_reducer reducer, const gad_meta *meta,             \
                                            size_t meta_count) {                                   \
    gad_record_folded(kind, name, (double)value, 1, reducer, meta, meta_count);                    \
    return value;                                                                                  \
  }
GAD_SCALAR_TYPES_(GAD_DEFINE_REPORT_)

static inline gad_meta gad_meta_text_(const char *key, const char *text) {
  return (gad_meta){key, text ? text : "", 0};
}

static inline gad_meta gad_meta_integer_(const char *key, long long integer) {
  return (gad_meta){key, NULL, integer};
}

#define GAD_PAIRS_1_(key, value)                                                                   \
  _Generic((value),                                                                                \
      char *: gad_meta_text_,                                                                      \
      const char *: gad_meta_text_,                                                                \
      default: gad_meta_integer_)(key, value)
#define GAD_PAIRS_2_(key, value, ...) GAD_PAIRS_1_(key, value), GAD_PAIRS_1_(__VA_ARGS__)
#define GAD_PAIRS_3_(key, value, ...) GAD_PAIRS_1_(key, value), GAD_PAIRS_2_(__VA_ARGS__)
#define GAD_PAIRS_4_(key, value, ...) GAD_PAIRS_1_(key, value), GAD_PAIRS_3_(__VA_ARGS__)
#define GAD_PAIRS_5_(key, value, ...) GAD_PAIRS_1_(key, value), GAD_PAIRS_4_(__VA_ARGS__)
#define GAD_PAIRS_6_(key, value, ...) GAD_PAIRS_1_(key, value), GAD_PAIRS_5_(__VA_ARGS__)
#define GAD_PAIRS_7_(key, value, ...) GAD_PAIRS_1_(key, value), GAD_PAIRS_6_(__VA_ARGS__)
#define GAD_PAIRS_8_(key, value, ...) GAD_PAIRS_1_(key, value), GAD_PAIRS_7_(__VA_ARGS__)

// Turns "reducer, key, value, ..." into "reducer, array of gad_meta, count".
#define GAD_WITH_0_(count, reducer) reducer, NULL, 0
#define GAD_WITH_N_(count, reducer, ...)                                                           \
  reducer, (const gad_meta[]){GAD_PAIRS_##count##_(__VA_ARGS__)}, count
#define GAD_ODD_(...) gad_metadata_needs_a_value_for_each_key, NULL, 0
#define GAD_PICK_(r, k1, v1, k2, v2, k3, v3, k4, v4, k5, v5, k6, v6, k7, v7, k8, v8, chosen, ...)  \
  chosen
#define GAD_FORM_(...)                                                                             \
  GAD_PICK_(__VA_ARGS__, GAD_WITH_N_, GAD_ODD_, GAD_WITH_N_, GAD_ODD_, GAD_WITH_N_, GAD_ODD_,      \
            GAD_WITH_N_, GAD_ODD_, GAD_WITH_N_, GAD_ODD_, GAD_WITH_N_, GAD_ODD_, GAD_WITH_N_,      \
            GAD_ODD_, GAD_WITH_N_, GAD_ODD_, GAD_WITH_0_, 0)
#define GAD_COUNT_(...) GAD_PICK_(__VA_ARGS__, 8, 0, 7, 0, 6, 0, 5, 0, 4, 0, 3, 0, 2, 0, 1, 0, 0, 0)
#define GAD_APPLY_(form, ...) form(__VA_ARGS__)
#define GAD_TAIL_(...) GAD_APPLY_(GAD_FORM_(__VA_ARGS__), GAD_COUNT_(__VA_ARGS__), __VA_ARGS__)

// The value appears in both arms so that, when it is unused, only the recording arm computes it.
#define GAD_PROBE_(kind, name, value, ...)                                                         \
  (gad_wants(kind, name) ? _Generic(+(value)GAD_SCALAR_TYPES_(GAD_CASE_REPORT_))(                  \
                               kind, name, value, GAD_TAIL_(__VA_ARGS__))                          \
                         : GAD_YIELD_(value))
#define GAD_DIAGNOSTIC(name, value, ...) GAD_PROBE_(GAD_PROBE_DIAGNOSTIC, name, value, __VA_ARGS__)
#define GAD_METRIC(name, value, ...) GAD_PROBE_(GAD_PROBE_METRIC, name, value, __VA_ARGS__)

#endif
#endif
#endif
