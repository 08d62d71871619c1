/* A lane that does not run reads a zero instead, which is quicker than a branch. */
static inline TYPE gad_FUNCTION_TYPE(gad_ADDRESSES at, long offset, gad_MASK mask) {
  static const STORED zero = 0;
  gad_ADDRESSES idle = gad_splat_ADDRESSES((unsigned long)&zero);
  return gad_gather_at_TYPE(
      gad_select_ADDRESSES(mask, at + (unsigned long)offset * sizeof zero, idle), 0);
}
