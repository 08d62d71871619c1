static inline TYPE gad_splat_TYPE(ELEMENT x) {
  return x - (TYPE){0};
}
