// silence: -Wpsabi

/* The widest vector of doubles that the target has, and a list with one item for each lane. */
#if defined __AVX512F__
#define GAD_LANES 8
#define GAD_LIST(item) item(0), item(1), item(2), item(3), item(4), item(5), item(6), item(7)
#elif defined __AVX__
#define GAD_LANES 4
#define GAD_LIST(item) item(0), item(1), item(2), item(3)
#else
#define GAD_LANES 2
#define GAD_LIST(item) item(0), item(1)
#endif
