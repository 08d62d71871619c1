// silence: -Wpsabi
// silence: -Wstringop-overflow
/* The doubles in the target's widest vector. On Windows, GCC aligns the stack for only two. */
#if !defined __AVX__ || (defined _WIN64 && !defined __clang__)
#define GAD_WIDEST 2
#elif defined __AVX512F__
#define GAD_WIDEST 8
#else
#define GAD_WIDEST 4
#endif
#ifndef GAD_LANES
#define GAD_LANES GAD_WIDEST
#elif GAD_LANES != 2 && GAD_LANES != 4 && GAD_LANES != 8
#error "GAD_LANES must be 2, 4 or 8"
#endif

/* GCC may widen each number for the x87, and refuse to mix it with a vector. */
#if __FLT_EVAL_METHOD__ == 2 && !defined __clang__
#pragma GCC optimize("excess-precision=fast")
#endif

/* GCC 12 can move a load ahead of a store, where it splits a vector that fits no register. */
#if GAD_LANES > GAD_WIDEST && !defined __clang__
#pragma GCC optimize("no-strict-aliasing")
#endif
