/* Few processors convert these in lanes. Each half becomes the low bits of a large double, exactly,
   so only the last addition rounds. */
GAD_INLINE gad_doubles gad_from_ullong_doubles(gad_ullongs x) {
#if defined __clang__ || defined __AVX512DQ__ || defined __ASSOCIATIVE_MATH__ ||                   \
    defined __FAST_MATH__ || __FLT_EVAL_METHOD__ != 0
  return __builtin_convertvector(x, gad_doubles);
#else
  gad_doubles high = (gad_doubles)(x >> 32 | 0x4530000000000000);
  gad_doubles low = (gad_doubles)((x & 0xffffffff) | 0x4330000000000000);
  return (high - (0x1p84 + 0x1p52)) + low;
#endif
}
