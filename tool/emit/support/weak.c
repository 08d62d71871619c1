/* Another file that was generated from the same function defines the same. */
#if defined __GNUC__ && (defined _WIN32 || defined __CYGWIN__)
#define GAD_WEAK(name)                                                                             \
  __asm__(".section .text$" #name ",\"x\"\n.linkonce discard\n.text");                             \
  __attribute__((section(".text$" #name)))
#elif defined __GNUC__
#define GAD_WEAK(name) __attribute__((weak))
#else
#define GAD_WEAK(name)
#endif
