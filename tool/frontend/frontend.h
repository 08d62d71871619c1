// The front end: reads C through libclang and lowers it to IR.
#ifndef GADC_TOOL_FRONTEND_FRONTEND_H
#define GADC_TOOL_FRONTEND_FRONTEND_H

#include "diagnostics/diagnostics.h"
#include "ir/ir.h"

typedef struct Frontend Frontend;

typedef struct {
  StringList files;
  StringList clang_arguments;
  StringList diagnostic_globs;  // Other diagnostics and taps are not lowered.
  const char *build_folder;     // Holds compile_commands.json; may be null.
  const char *generated_header; // The name under which the source may include gadc's output.
  const char *openmp_flag;      // Holds where no other flag speaks of OpenMP; may be null.
  bool embeds;
} FrontendOptions;

// A function defined in the given files, not yet lowered.
typedef struct {
  Function *function;
  FunctionList callees; // What its body calls or names.
} Definition;
typedef LIST(Definition) DefinitionList;

// Parses the files as one program. Null after reporting errors. It needs a thread with a large
// stack, which lowering and every later pass share.
Frontend *frontend_open(Module *module, const FrontendOptions *options, Diagnostics *diagnostics);
void frontend_close(Frontend *frontend);

// In source order, without generated code.
DefinitionList frontend_definitions(const Frontend *frontend);
// Every file read, but the generated header.
StringList frontend_dependencies(const Frontend *frontend);
// Adds the flags for `path`, from -p and from the command line. False after reporting an error.
bool frontend_add_arguments(Frontend *frontend, const char *path, StringList *arguments);

// Gives a body to `function` and to all that it reaches, rules included. Every variable is a
// local, and every loop a `loop`. False after reporting errors.
bool frontend_lower(Frontend *frontend, Function *function);

#endif
