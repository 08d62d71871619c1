typedef TYPE gad_unaligned_TYPE __attribute__((aligned(_Alignof(ELEMENT))));
