// Makes a function compute again what it would take from a cache.
#ifndef GADC_TOOL_SIMPLIFY_CACHES_H
#define GADC_TOOL_SIMPLIFY_CACHES_H

#include "analyses/activity.h"

// `root` is normalized.
void open_caches(Module *module, Function *root, InputList inputs);

#endif
