static inline TYPE gad_FUNCTION_TYPE(gad_OTHER x) {
#define GAD_AT(lane) (ELEMENT) x[lane]
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
