#include "problem/names.h"

#include <stdio.h>
#include <string.h>

#include "problem/problem.h"

void gad_problem_name(const gad_problem *problem, size_t parameter, char *name, size_t size) {
  size_t count = gad_problem_array_count(problem);
  size_t owner = 0;
  for (; owner < count && parameter >= problem->arrays[owner].length; owner++) {
    parameter -= problem->arrays[owner].length;
  }
  const char *group = owner < count ? problem->arrays[owner].group : "";
  size_t total = 0;
  for (size_t index = 0; owner < count && index < count; index++) {
    size_t length =
        strcmp(problem->arrays[index].group, group) == 0 ? problem->arrays[index].length : 0;
    parameter += index < owner ? length : 0;
    total += length;
  }
  if (total > 1) {
    snprintf(name, size, "%s[%zu]", group, parameter);
  } else {
    snprintf(name, size, "%s", group);
  }
}

void gad_add_names(Text *text, const gad_problem *problem, const size_t *parameters, size_t count,
                   size_t total, const char *conjunction) {
  for (size_t index = 0; index < count; index++) {
    char name[48];
    gad_problem_name(problem, parameters[index], name, sizeof name);
    gad_text_add(text, index == 0 ? "" : index + 1 == total ? conjunction : ", ");
    gad_text_add(text, name);
  }
  if (count < total) {
    gad_text_add(text, conjunction);
    gad_text_add_integer(text, (long long)(total - count));
    gad_text_add(text, " more");
  }
}
