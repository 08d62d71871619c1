// Finds the statics that code with no body can reach by calling back into the given files, as a
// library's integrator does when its integrand reads a parameter from one.
#include <string.h>

#include "tool/frontend/program.h"

typedef struct {
  Map seen;
  Exposure exposure;
} Walk;

static void expose(Walk *walk, const Symbol *symbol) {
  if (!map_add(&walk->seen, symbol)) {
    return;
  }
  if (symbol->global && symbol->global->is_static && !symbol->global->is_read_only) {
    symbol->global->exposure = walk->exposure;
  }
  EACH (index, symbol->named) {
    expose(walk, symbol->named.items[index]);
  }
}

// Whatever leads to a root is its caller, and is not called from within it.
static void pass_over_callers(const Frontend *frontend, FunctionList roots, Map *seen) {
  EACH (index, roots) {
    map_add(seen, map_get(&frontend->function_symbols, roots.items[index]));
  }
  for (bool changed = true; changed;) {
    changed = false;
    EACH (index, frontend->defined) {
      const Symbol *symbol = frontend->defined.items[index];
      EACH (position, symbol->named) {
        changed |= map_has(seen, symbol->named.items[position]) && map_add(seen, symbol);
      }
    }
  }
}

static bool is_exported(const Symbol *symbol) {
  return clang_getCursorLinkage(symbol->cursor) == CXLinkage_External &&
         strcmp(symbol->name, "main") != 0;
}

void frontend_find_exposure(Frontend *frontend, FunctionList roots) {
  Walk walk = {.seen = {.arena = frontend->arena}};
  pass_over_callers(frontend, roots, &walk.seen);
  // Pointers first, since any code can call through one.
  for (int by_name = 0; by_name < 2; by_name++) {
    EACH (index, frontend->defined) {
      const Symbol *symbol = frontend->defined.items[index];
      if (by_name ? is_exported(symbol) : symbol->is_address_taken) {
        walk.exposure = (Exposure){symbol->name, by_name};
        expose(&walk, symbol);
      }
    }
  }
}
