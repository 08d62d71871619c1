/* A lane that does not run reads a zero instead, which is quicker than a branch. */
static inline TYPE gad_FUNCTION_TYPE(gad_ADDRESSES at, intptr_t offset, gad_MASK mask) {
  static const STORED zero = 0;
  gad_ADDRESSES idle = gad_splat_ADDRESSES((uintptr_t)&zero);
  return gad_gather_at_TYPE(gad_select_ADDRESSES(mask, at + (uintptr_t)offset * sizeof zero, idle),
                            0);
}
