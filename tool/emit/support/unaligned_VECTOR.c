typedef ELEMENT gad_unaligned_TYPE __attribute__((vector_size(WIDTH * COUNT), aligned(WIDTH)));
