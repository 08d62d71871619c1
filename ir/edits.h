// The changes that --embed makes to its copy of a source.
#ifndef GADC_IR_EDITS_H
#define GADC_IR_EDITS_H

#include "ir/ir.h"

// The text from `start` to `end`, with the module's edits. One inside another is passed over.
const char *edited_text(const Module *module, const SourceFile *file, size_t start, size_t end);

#endif
