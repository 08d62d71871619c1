#include <stdio.h>

#ifndef GAD_ON_ERROR
#define GAD_ON_ERROR(message) fprintf(stderr, "gadc: %s\n", message)
#endif
