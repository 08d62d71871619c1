/* No call passes a vector that fits no register, or on 32-bit x86 one that would clobber the x87.
 */
#if GAD_LANES > GAD_WIDEST || defined __i386__
#define GAD_INLINE static inline __attribute__((always_inline))
#else
#define GAD_INLINE static inline
#endif
