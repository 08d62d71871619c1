#ifdef __GLIBC__
size_t malloc_usable_size(void *);
#endif

static size_t gad_size_of(gad_context *context, const void *block) {
  const gad_sizes *sizes = &context->sizes;
  const gad_note *note = sizes->count ? gad_find_note(sizes, (uintptr_t)block) : NULL;
  if (!block || (note && note->block)) {
    return block ? note->bytes : 0;
  }
#ifdef __GLIBC__
  return malloc_usable_size((void *)block);
#else
  gad_fail(context, EINVAL, "the size of a block allocated elsewhere is unknown");
#endif
}
