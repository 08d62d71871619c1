/* d times the slope of t = tanh(x). Far out, 1 - t * t would have lost its digits. */
static inline TYPE gad_tanh_slope_TYPE(TYPE d, TYPE x, TYPE t) {
  TYPE slope = 1 - t * t;
  gad_MASK is_flat = BITS_AS_MASK(~gad_exceeds_TYPE(slope, WIDTH == 4 ? 0x1p-4f : 0x1p-10f));
  if (__builtin_expect(!gad_any_MASK(is_flat), 1)) {
    return gad_scale_TYPE(d, slope);
  }
  TYPE tail = gad_exp_TYPE(-gad_fabs_TYPE(x));
  TYPE root = 2 * tail / (1 + tail * tail);
  return gad_times_TYPE(gad_times_TYPE(d, root), root);
}
