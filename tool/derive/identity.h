// Refuses a function that could tell a static from the copy that generated code has of it.
#ifndef GADC_TOOL_DERIVE_IDENTITY_H
#define GADC_TOOL_DERIVE_IDENTITY_H

#include "tool/decisions.h"

// `root` is normalized. False after reporting an error.
bool check_identities(const Context *context, Function *root);

#endif
