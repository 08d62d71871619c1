#define GAD_UNROLLED _Pragma("GCC unroll 16")
