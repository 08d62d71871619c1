// The arguments that Clang parses a file with.
#include <clang-c/CXCompilationDatabase.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool/frontend/program.h"

static const char *library_folder(Arena *arena) {
  Dl_info library;
  char path[PATH_MAX];
  if (!dladdr(dlsym(RTLD_DEFAULT, "clang_getClangVersion"), &library) ||
      !realpath(library.dli_fname, path)) {
    return ".";
  }
  return arena_format(arena, "%.*s", (int)(strrchr(path, '/') - path), path);
}

const char *find_resource_folder(Arena *arena) {
  const char *chosen = getenv("GADC_RESOURCE_DIR");
  if (chosen) {
    return chosen;
  }
  const char *version = take_string(arena, clang_getClangVersion());
  long major = strtol(version + strcspn(version, "0123456789"), NULL, 10);
  const char *beside = library_folder(arena);
  const char *folders[] = {
      arena_format(arena, "%s/clang/%ld", beside, major),
      arena_format(arena, "%s/../lib/clang/%ld", beside, major),
      arena_format(arena, "/usr/lib/llvm-%ld/lib/clang/%ld", major, major),
  };
  for (size_t index = 0; index < sizeof folders / sizeof *folders; index++) {
    if (access(arena_format(arena, "%s/include/stddef.h", folders[index]), R_OK) == 0) {
      return folders[index];
    }
  }
  return NULL;
}

static const char *resolved(Arena *arena, const char *folder, const char *path) {
  return path[0] == '/' ? path : arena_format(arena, "%s/%s", folder, path);
}

static bool same_file(const char *a, const char *b) {
  char first[PATH_MAX];
  char second[PATH_MAX];
  return realpath(a, first) && realpath(b, second) && !strcmp(first, second);
}

// The option that `argument` starts with, among those that take a value.
static const char *valued_option(const char *argument) {
  static const char *const options[] = {"-I",       "-isystem", "-iquote",   "-idirafter",
                                        "-include", "-imacros", "-isysroot", "--sysroot",
                                        "-D",       "-U"};
  for (size_t index = 0; index < sizeof options / sizeof *options; index++) {
    if (starts_with(argument, options[index]) && !starts_with(argument, "-include-")) {
      return options[index];
    }
  }
  return NULL;
}

// Keeps what changes the meaning of the source. The rest may be for GCC alone, or write files.
static void add_build_arguments(Arena *arena, CXCompileCommand command, const char *folder,
                                StringList *arguments) {
  unsigned count = clang_CompileCommand_getNumArgs(command);
  for (unsigned index = 1; index < count; index++) {
    const char *argument = take_string(arena, clang_CompileCommand_getArg(command, index));
    const char *option = valued_option(argument);
    if (option) {
      const char *value = argument + strlen(option);
      if (!*value && ++index < count) {
        value = take_string(arena, clang_CompileCommand_getArg(command, index));
      }
      if (!is_one_of(option, "-D -U")) {
        const char *path = resolved(arena, folder, value + (*value == '='));
        value = access(path, F_OK) == 0 ? path : value;
      }
      APPEND(arena, *arguments, option);
      APPEND(arena, *arguments, value);
    } else if (starts_with(argument, "-std=") || starts_with(argument, "-fopenmp") ||
               is_one_of(argument, "-ansi -pthread -funsigned-char -fsigned-char -fshort-enums "
                                   "-fms-extensions -fgnu89-inline -fno-openmp")) {
      APPEND(arena, *arguments, argument);
    } else if (is_one_of(argument, "-Xclang -Xlinker -Xassembler -o -MF -MT")) {
      index++;
    }
  }
}

// libclang invents a command for a file that is not listed, so the entries are matched here.
static bool add_listed_arguments(Arena *arena, CXCompilationDatabase database, const char *path,
                                 StringList *arguments) {
  CXCompileCommands commands = clang_CompilationDatabase_getAllCompileCommands(database);
  bool is_listed = false;
  for (unsigned index = 0; !is_listed && index < clang_CompileCommands_getSize(commands); index++) {
    CXCompileCommand command = clang_CompileCommands_getCommand(commands, index);
    const char *folder = take_string(arena, clang_CompileCommand_getDirectory(command));
    const char *file = take_string(arena, clang_CompileCommand_getFilename(command));
    is_listed = same_file(resolved(arena, folder, file), path);
    if (is_listed) {
      add_build_arguments(arena, command, folder, arguments);
    }
  }
  clang_CompileCommands_dispose(commands);
  return is_listed;
}

static bool add_database_arguments(Frontend *frontend, const char *path, StringList *arguments) {
  Arena *arena = frontend->arena;
  const char *folder = frontend->options.build_folder;
  if (ends_with(folder, "compile_commands.json")) {
    int length = (int)(strlen(folder) - strlen("compile_commands.json"));
    folder = arena_format(arena, "%.*s.", length, folder);
  }
  const char *listing = arena_format(arena, "%s/compile_commands.json", folder);
  CXCompilationDatabase_Error error;
  CXCompilationDatabase database =
      access(listing, R_OK) == 0 ? clang_CompilationDatabase_fromDirectory(folder, &error) : NULL;
  if (!database) {
    report_error(frontend->diagnostics, ERROR_BUILD_DATABASE, (Location){0},
                 "cannot read '%s'; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or give "
                 "gadc the -I and -D flags instead of -p",
                 listing);
    return false;
  }
  bool is_listed = add_listed_arguments(arena, database, path, arguments);
  clang_CompilationDatabase_dispose(database);
  if (!is_listed) {
    report_error(frontend->diagnostics, ERROR_BUILD_DATABASE, (Location){0},
                 "'%s' has no entry for '%s'; add the file to the build, or give gadc the -I and "
                 "-D flags instead of -p",
                 listing, path);
  }
  return is_listed;
}

bool frontend_add_arguments(Frontend *frontend, const char *path, StringList *arguments) {
  if (frontend->options.build_folder && !add_database_arguments(frontend, path, arguments)) {
    return false;
  }
  EACH (index, frontend->options.clang_arguments) {
    const char *argument = frontend->options.clang_arguments.items[index];
    // -w would hide gadc's pragmas, and optimising swaps the C library's functions for wrappers.
    if (!starts_with(argument, "-Werror") &&
        !is_one_of(argument, "-w -O -O1 -O2 -O3 -Os -Og -Oz -Ofast")) {
      APPEND(frontend->arena, *arguments, argument);
    }
  }
  const char *openmp =
      frontend->options.build_folder ? "-fno-openmp" : frontend->options.openmp_flag;
  EACH (index, *arguments) {
    if (is_one_of(arguments->items[index], "-fopenmp -fno-openmp") ||
        starts_with(arguments->items[index], "-fopenmp=")) {
      openmp = NULL;
    }
  }
  if (openmp) {
    APPEND(frontend->arena, *arguments, openmp);
  }
  return true;
}
