GAD_INLINE gad_wide_floats gad_repeated_floats(gad_floats x) {
#define GAD_AT(lane) x[(lane) % GAD_LANES]
  return (gad_wide_floats){GAD_WIDE_LIST(GAD_AT)};
#undef GAD_AT
}
