/* Never less than a side. The C library takes the lanes whose squares would be out of range. */
static inline TYPE gad_hypot_TYPE(TYPE x, TYPE y) {
  const ELEMENT most = WIDTH == 8 ? 0x1p500 : 0x1p60, least = WIDTH == 8 ? 0x1p-480 : 0x1p-50;
  gad_MASK is_odd =
      gad_exceeds_TYPE(x, most) | gad_exceeds_TYPE(y, most) |
      (~(gad_exceeds_TYPE(x, least) | gad_exceeds_TYPE(y, least)) & ((x != 0) | (y != 0)));
  TYPE a = gad_keep_TYPE(~is_odd, x), b = gad_keep_TYPE(~is_odd, y);
  TYPE usual = gad_sqrt_TYPE(gad_product_TYPE(a, a) + gad_product_TYPE(b, b));
  return gad_any_MASK(is_odd) ? gad_select_TYPE(is_odd, gad_exact_hypot_TYPE(x, y), usual) : usual;
}
