GAD_INLINE gad_doubles gad_from_ulong_doubles(gad_ulongs x) {
  return gad_from_ullong_doubles(__builtin_convertvector(x, gad_ullongs));
}
