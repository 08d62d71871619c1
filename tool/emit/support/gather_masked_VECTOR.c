static inline TYPE gad_gather_masked_TYPE(const STORED *base, long stride, gad_MASK mask) {
#define GAD_AT(lane) mask[lane] ? FROM_MEMORY(base[(lane) * stride]) : 0
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
