#include "ir/strings.h"

#include <string.h>

bool starts_with(const char *string, const char *prefix) {
  return !strncmp(string, prefix, strlen(prefix));
}

bool starts_with_name(const char *path, const char *name) {
  size_t length = strlen(name);
  return !strncmp(path, name, length) && (!path[length] || path[length] == '.');
}

const char *path_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}
