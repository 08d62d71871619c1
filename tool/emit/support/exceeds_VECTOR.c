/* True where x is NaN or its size is over the limit. Comparing their bits raises no exception. */
static inline gad_BITS gad_exceeds_TYPE(TYPE x, ELEMENT limit) {
  return (gad_BITS)gad_fabs_TYPE(x) > (gad_BITS)gad_splat_TYPE(limit);
}
