/* Rounded by itself, and never fused with a sum, since its last bit may decide something. */
static inline TYPE gad_product_TYPE(TYPE x, TYPE y) {
  TYPE product = x * y;
#if defined __x86_64__ && WIDTH * COUNT >= 16 && WIDTH * COUNT <= 8 * GAD_WIDEST
  __asm__("" : "+v"(product));
#else
  __asm__("" : "+m"(product));
#endif
  return product;
}
