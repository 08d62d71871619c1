/* Names the intrinsic for these lanes, if there is one. */
#if defined __x86_64__ && WIDTH * COUNT >= 16
#include <immintrin.h>
#if WIDTH * COUNT == 64
#define GAD_X86_TYPE(name) _mm512_##name##_PACKED
#elif WIDTH * COUNT == 32
#define GAD_X86_TYPE(name) _mm256_##name##_PACKED
#else
#define GAD_X86_TYPE(name) _mm_##name##_PACKED
#endif
#endif
