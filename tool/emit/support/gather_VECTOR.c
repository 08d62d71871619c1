static inline TYPE gad_gather_TYPE(const STORED *base, intptr_t stride) {
#define GAD_AT(lane) FROM_MEMORY(base[(lane) * stride])
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
