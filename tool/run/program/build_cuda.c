#include "tool/run/program/build_cuda.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "diagnostics/embedded.h"
#include "tool/cuda/file.h"
#include "tool/driver/process.h"
#include "tool/driver/text.h"
#include "tool/run/program/toolchain.h"

extern const EmbeddedFile emulation_files[];

// The driver is loaded by name, so that gadc builds and starts without it.
static bool has_gpu(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  void *symbols[] = {driver ? dlsym(driver, "cuInit") : NULL,
                     driver ? dlsym(driver, "cuDeviceGetCount") : NULL};
  int (*start)(unsigned flags);
  int (*count_devices)(int *count);
  memcpy((void *)&start, (void *)&symbols[0], sizeof start);
  memcpy((void *)&count_devices, (void *)&symbols[1], sizeof count_devices);
  int count = 0;
  return start && count_devices && start(0) == 0 && count_devices(&count) == 0 && count > 0;
}

static StringList command_from(const Run *run, const char *variable, const char *usual,
                               const char *flags) {
  const char *given = getenv(variable);
  return command_words(run->arena,
                       arena_format(run->arena, "%s %s", given && *given ? given : usual, flags));
}

static bool write_emulation(const Run *run) {
  for (const EmbeddedFile *file = emulation_files; file->name; file++) {
    if (!build_write_file(run, file->name, file->text)) {
      return false;
    }
  }
  // A few blocks are as good a test as many, and far quicker.
  return build_write_file(run, "emulated.cpp",
                          "#define GAD_CUDA_BLOCKS 3\n#include \"derivative.cu\"\n"
                          "#include \"memory.cpp\"\n#include \"stream.cpp\"\n"
                          "#include \"threads.cpp\"\n");
}

bool add_cuda_library(const Run *run, const Product *product, const EmitOptions *options,
                      StringList *link) {
  Arena *arena = run->arena;
  const char *choice = getenv("GADC_CUDA");
  bool is_chosen = choice && *choice;
  if (is_chosen && !text_equals(choice, "gpu") && !text_equals(choice, "emulation")) {
    return run_error(run, "GADC_CUDA must be 'gpu' or 'emulation', not '%s'", choice);
  }
  bool uses_gpu = is_chosen ? text_equals(choice, "gpu") : has_gpu();
  const char *library = run_path(run, "libderivative.so");
  // --bisect builds many, and says this once. An earlier one may still be in use.
  if (unlink(library) != 0) {
    fprintf(stderr, "gadc: running the CUDA code %s\n",
            uses_gpu    ? "on the GPU"
            : is_chosen ? "in the host emulation"
                        : "in the host emulation, since there is no GPU");
  }
  StringStream code;
  fputs("extern \"C\" void gad_run_refuse(const char *message);\n"
        "#define GAD_ON_ERROR(message) gad_run_refuse(message)\n",
        string_stream_open(&code));
  emit_cuda_source(run->compilation->module, product, options, code.stream);
  if (!build_write_file(run, "derivative.cu", string_stream_close(arena, &code)) ||
      (!uses_gpu && !write_emulation(run))) {
    return false;
  }
  StringList command =
      uses_gpu ? command_from(run, "CUDACXX", "nvcc", "-std=c++17 -arch=native -Xcompiler=-fPIC")
               : command_from(run, "CXX", "c++", "-std=c++17 -O1 -fPIC");
  const char *words[] = {"-w",
                         "-shared",
                         "-I",
                         run->folder,
                         "-o",
                         library,
                         run_path(run, uses_gpu ? "derivative.cu" : "emulated.cpp")};
  for (size_t index = 0; index < sizeof words / sizeof *words; index++) {
    APPEND(arena, command, words[index]);
  }
  APPEND(arena, *link, library);
  return run_compiler(run, command, uses_gpu ? "CUDACXX" : "CXX");
}
