/* Lanes hold pointers as integers, so this may read a pointer as one. */
static inline TYPE gad_gather_at_TYPE(gad_ADDRESSES at, intptr_t offset) {
  typedef const STORED __attribute__((may_alias)) item;
#define GAD_AT(lane) FROM_MEMORY(((item *)at[lane])[offset])
  return (TYPE){LIST_OF(GAD_AT)};
#undef GAD_AT
}
