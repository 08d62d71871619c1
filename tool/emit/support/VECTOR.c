typedef ELEMENT TYPE __attribute__((vector_size(WIDTH * COUNT)));
