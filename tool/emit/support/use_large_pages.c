#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* Faulting in a long tape a small page at a time can take longer than filling it. */
#if defined __linux__ && defined __GNUC__ && (defined __x86_64__ || defined __aarch64__)
int gad_advise(void *start, size_t bytes, int advice) __asm__("madvise");

static void gad_use_large_pages(char *start, size_t bytes) {
  const int huge_page_advice = 14, saved_errno = errno;
  const size_t page = (size_t)2 << 20, skipped = -(uintptr_t)start % page;
  gad_advise(start + skipped, (bytes - skipped) / page * page, huge_page_advice);
  errno = saved_errno;
}
#else
#define gad_use_large_pages(start, bytes) ((void)0)
#endif
