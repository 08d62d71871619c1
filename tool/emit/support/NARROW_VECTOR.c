/* A full vector of floats may round otherwise than half of one, so this takes the full one. */
static inline TYPE gad_FUNCTION_TYPE(PARAMETERS(TYPE #)) {
  gad_WHOLE all = gad_FUNCTION_WHOLE(PARAMETERS(gad_repeated_TYPE(#)));
#define GAD_AT(lane) all[lane]
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
