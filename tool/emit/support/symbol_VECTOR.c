#if WIDTH * COUNT == 64 && defined __AVX512F__
#define GAD_SYMBOL_TYPE(name) __asm__("_ZGVeN" GAD_TEXT(COUNT) name)
#elif WIDTH * COUNT == 32 && defined __AVX2__
#define GAD_SYMBOL_TYPE(name) __asm__("_ZGVdN" GAD_TEXT(COUNT) name)
#elif WIDTH * COUNT == 32 && defined __AVX__
#define GAD_SYMBOL_TYPE(name) __asm__("_ZGVcN" GAD_TEXT(COUNT) name)
#elif WIDTH * COUNT == 16
#define GAD_SYMBOL_TYPE(name) __asm__("_ZGVbN" GAD_TEXT(COUNT) name)
#endif
