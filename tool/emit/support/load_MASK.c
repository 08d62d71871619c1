static inline TYPE gad_load_TYPE(const _Bool *address) {
#define GAD_AT(lane) -address[lane]
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
