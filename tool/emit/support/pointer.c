typedef void *gad_pointer;
