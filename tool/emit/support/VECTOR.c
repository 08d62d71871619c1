#include <stdint.h>
typedef ELEMENT TYPE __attribute__((vector_size(sizeof(ELEMENT) * COUNT)));
