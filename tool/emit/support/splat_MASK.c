static inline TYPE gad_splat_TYPE(_Bool x) {
  return (TYPE){0} - (ELEMENT)x;
}
