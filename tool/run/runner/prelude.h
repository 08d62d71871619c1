// Goes ahead of the user's source and of the generated code. It includes nothing, so that the
// source's own feature macros still come first.
void gad_run_refuse(const char *message);
#undef GAD_ON_ERROR
#define GAD_ON_ERROR(message) gad_run_refuse(message)

// Nothing calls it under this name, so the linker drops it, with all that only it needs.
#define main gad_run_unused_main
