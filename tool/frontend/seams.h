// --embed makes one file of all the sources. A seam is the directives between two of them, which
// keep their macros and private names apart.
#ifndef GADC_TOOL_FRONTEND_SEAMS_H
#define GADC_TOOL_FRONTEND_SEAMS_H

#include "tool/frontend/program.h"

// seams.c
// Also gives a label to each static that is renamed.
void make_seams(Frontend *frontend);
// A name like `wish` that no source has, which stands for `original`.
const char *fresh_name(Frontend *frontend, const char *wish, const char *original);

// joint_reading.c
// The functions and variables that a unit defines, with those in headers only if it uses them.
CursorList definitions_in_use(Frontend *frontend, const Unit *unit);

#endif
