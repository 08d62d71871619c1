static inline gad_doubles gad_from_ullong_doubles(gad_ullongs x) {
  return gad_from_ulong_doubles((gad_ulongs)x);
}
