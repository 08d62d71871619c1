#include <math.h>

/* The release of glibc whose vector maths can be called, or 0. Linking with -lm is enough. */
#if defined __x86_64__ && defined __GLIBC__ && __GLIBC__ == 2
#define GAD_GLIBC __GLIBC_MINOR__
#else
#define GAD_GLIBC 0
#endif
#define GAD_QUOTE(text) #text
#define GAD_TEXT(macro) GAD_QUOTE(macro)
