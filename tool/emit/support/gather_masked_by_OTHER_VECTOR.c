static inline TYPE gad_FUNCTION_TYPE(const STORED *base, gad_OTHER at, gad_MASK mask) {
#define GAD_AT(lane) mask[lane] ? FROM_MEMORY(base[(long)at[lane]]) : 0
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
