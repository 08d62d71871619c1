static inline _Bool gad_any_TYPE(TYPE mask) {
#if defined GAD_X86_FLOATING && GAD_LANES == 8
  return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined GAD_X86_FLOATING
  return GAD_X86_FLOATING(movemask)((gad_FLOATING)mask) != 0;
#else
  ELEMENT any = 0;
  for (int lane = 0; lane < COUNT; lane++) {
    any |= mask[lane];
  }
  return any != 0;
#endif
}
