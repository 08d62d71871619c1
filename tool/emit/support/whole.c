/* A whole number as an int, clamped far beyond any useful exponent or order. */
static inline int gad_whole(long double number) {
  return number > 1e9 ? 1000000000 : number > -1e9 ? (int)number : -1000000000;
}
