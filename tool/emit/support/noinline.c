#ifdef __GNUC__
#define GAD_NOINLINE __attribute__((noinline))
#else
#define GAD_NOINLINE
#endif
