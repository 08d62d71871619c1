// Private to alias analysis: the pointers stored in one member of an object.
#ifndef GADC_ANALYSES_CELL_H
#define GADC_ANALYSES_CELL_H

#include "analyses/alias.h"

typedef struct Cell {
  Place place;
  ObjectList targets;
} Cell;

#endif
