/* A list with one item for each lane. */
#if GAD_LANES == 8
#define GAD_LIST(item) item(0), item(1), item(2), item(3), item(4), item(5), item(6), item(7)
#elif GAD_LANES == 4
#define GAD_LIST(item) item(0), item(1), item(2), item(3)
#else
#define GAD_LIST(item) item(0), item(1)
#endif
