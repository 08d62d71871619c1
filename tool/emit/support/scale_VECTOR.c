/* A zero adjoint contributes nothing, even through an infinite partial. */
static inline TYPE gad_scale_TYPE(TYPE adjoint, TYPE partial) {
  return (TYPE)((adjoint != 0) & (gad_BITS)(adjoint * partial));
}
