/* The same for floats. It is a plain number, since it becomes part of some names. */
#if GAD_LANES == 8
#define GAD_WIDE_LANES 16
#elif GAD_LANES == 4
#define GAD_WIDE_LANES 8
#else
#define GAD_WIDE_LANES 4
#endif
