/* Names the intrinsic for these lanes, if the target has one. */
#if defined __x86_64__ && WIDTH * COUNT == 64 && defined __AVX512F__
#include <immintrin.h>
#define GAD_X86_TYPE(name) _mm512_##name##_PACKED
#elif defined __x86_64__ && WIDTH * COUNT == 32 && defined __AVX__
#include <immintrin.h>
#define GAD_X86_TYPE(name) _mm256_##name##_PACKED
#elif defined __x86_64__ && WIDTH * COUNT == 16
#ifdef __AVX__
#include <immintrin.h>
#else
#include <smmintrin.h> /* Far quicker to compile. */
#endif
#define GAD_X86_TYPE(name) _mm_##name##_PACKED
#endif
