static inline TYPE gad_FUNCTION_TYPE(const STORED *base, gad_OTHER at) {
#define GAD_AT(lane) FROM_MEMORY(base[(intptr_t)at[lane]])
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
