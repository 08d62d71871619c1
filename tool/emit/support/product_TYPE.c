/* Rounded by itself, and never fused with a sum, since its last bit may decide something. */
static inline TYPE gad_product_TYPE(TYPE x, TYPE y) {
#if defined __GNUC__ && defined __x86_64__
  TYPE product = x * y;
  __asm__("" : "+x"(product));
#else
  volatile TYPE product = x * y;
#endif
  return product;
}
