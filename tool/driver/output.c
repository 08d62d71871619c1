#include "tool/driver/output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/files.h"
#include "tool/driver/path.h"
#include "tool/driver/text.h"

bool output_is_stream(const char *path) {
  struct stat facts;
  return text_equals(path, "-") || text_equals(path, "/dev/stdout") ||
         (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode));
}

// Why the file at this place in the list may not be written, or null.
static const char *objection(Arena *arena, OutputList files, size_t place, StringList inputs) {
  const OutputFile *file = &files.items[place];
  if (output_is_stream(file->path)) {
    return NULL;
  }
  const char *resolved = path_resolve(arena, file->path);
  if (!resolved) {
    return "its folder does not exist";
  }
  for (size_t other = 0; other < place; other++) {
    if (text_equals(resolved, path_resolve(arena, files.items[other].path))) {
      return "it is named for two outputs";
    }
  }
  struct stat facts;
  if (stat(file->path, &facts) != 0) {
    return access(path_folder(arena, resolved), W_OK) == 0 ? NULL : strerror(errno);
  }
  if (S_ISDIR(facts.st_mode)) {
    return "it is a folder";
  }
  EACH (index, inputs) {
    if (path_is_same_file(file->path, inputs.items[index])) {
      return "it is an input; choose another name";
    }
  }
  if (file->mark && facts.st_size > 0 && !file_starts_with(file->path, file->mark)) {
    return "gadc did not write the file that is there; move it, or choose another name with -o";
  }
  return access(file->path, W_OK) == 0 ? NULL : strerror(errno);
}

static bool refuse(Diagnostics *diagnostics, const char *path, const char *reason) {
  report_error(diagnostics, 0, (Location){0}, "cannot write '%s': %s", path, reason);
  return false;
}

bool outputs_check(Arena *arena, OutputList files, StringList inputs, Diagnostics *diagnostics) {
  EACH (index, files) {
    const char *reason = objection(arena, files, index, inputs);
    if (reason) {
      return refuse(diagnostics, files.items[index].path, reason);
    }
  }
  return true;
}

static bool write_and_close(FILE *stream, const char *text) {
  if (!stream) {
    return false;
  }
  bool is_written = fputs(text, stream) >= 0;
  return fclose(stream) == 0 && is_written;
}

static bool write_stream(const OutputFile *file) {
  if (text_equals(file->path, "-")) {
    return fputs(file->text, stdout) >= 0 && fflush(stdout) == 0;
  }
  return write_and_close(fopen(file->path, "a"), file->text);
}

static mode_t permissions_for(const char *path) {
  struct stat facts;
  if (stat(path, &facts) == 0) {
    return facts.st_mode & 0777;
  }
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

// Writes the text beside `destination`, and sets `*draft` as soon as there is a file to remove.
static bool write_draft(Arena *arena, const char *destination, const char *text,
                        const char **draft) {
  char *path = arena_format(arena, "%s/.gadc-XXXXXX", path_folder(arena, destination));
  int descriptor = mkstemp(path);
  if (descriptor < 0) {
    return false;
  }
  *draft = path;
  fchmod(descriptor, permissions_for(destination)); // Some file systems have no permissions.
  return write_and_close(fdopen(descriptor, "w"), text);
}

// Nothing is renamed until every draft is complete, so a full disk changes nothing.
static bool replace_files(Arena *arena, OutputList files, const char **drafts,
                          Diagnostics *diagnostics) {
  EACH (index, files) {
    const OutputFile *file = &files.items[index];
    if (!output_is_stream(file->path) &&
        !write_draft(arena, path_resolve(arena, file->path), file->text, &drafts[index])) {
      return refuse(diagnostics, file->path, strerror(errno));
    }
  }
  EACH (index, files) {
    const char *path = files.items[index].path;
    if (drafts[index] && rename(drafts[index], path_resolve(arena, path)) != 0) {
      return refuse(diagnostics, path, strerror(errno));
    }
    drafts[index] = NULL;
  }
  return true;
}

bool outputs_write(Arena *arena, OutputList files, StringList inputs, Diagnostics *diagnostics) {
  if (!outputs_check(arena, files, inputs, diagnostics)) {
    return false;
  }
  EACH (index, files) {
    if (output_is_stream(files.items[index].path) && !write_stream(&files.items[index])) {
      return refuse(diagnostics, files.items[index].path, strerror(errno));
    }
  }
  // An interrupt waits, so that it leaves neither drafts nor half of the set.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  const char **drafts = NEW_ARRAY(arena, const char *, files.count + 1);
  bool is_written = replace_files(arena, files, drafts, diagnostics);
  EACH (index, files) {
    if (drafts[index]) {
      unlink(drafts[index]);
    }
  }
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return is_written;
}
