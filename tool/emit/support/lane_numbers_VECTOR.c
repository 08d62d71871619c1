static inline TYPE gad_lane_numbers_TYPE(void) {
#define GAD_AT(lane) lane
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
