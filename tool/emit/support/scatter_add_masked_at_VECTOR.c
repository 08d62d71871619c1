/* A lane that does not run writes to a spare place instead, which is quicker than a branch. */
static inline void gad_FUNCTION_TYPE(gad_ADDRESSES at, intptr_t offset, TYPE x, gad_MASK mask) {
  STORED spare[COUNT] = {0};
  gad_ADDRESSES idle = gad_spaced_ADDRESSES(spare, sizeof *spare);
  gad_scatter_add_at_TYPE(gad_select_ADDRESSES(mask, at + (uintptr_t)offset * sizeof *spare, idle),
                          0, x);
}
