static inline TYPE gad_exchange_TYPE(TYPE x, int distance) {
#define GAD_AT(lane) x[((lane) ^ distance) % COUNT]
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}

static inline ELEMENT gad_sum_TYPE(TYPE x) {
  x = COUNT > 8 ? x + gad_exchange_TYPE(x, 8) : x;
  x = COUNT > 4 ? x + gad_exchange_TYPE(x, 4) : x;
  x = COUNT > 2 ? x + gad_exchange_TYPE(x, 2) : x;
  return x[0] + x[1];
}
