// Applies each `#pragma gad` to what follows it.
#include <stdlib.h>
#include <string.h>

#include "ir/formula.h"
#include "tool/frontend/lowering.h"
#include "tool/frontend/openmp.h"
#include "tool/frontend/pragma_sites.h"

static void refuse_pragma(const Pragma *pragma, const char *message, const char *advice) {
  report_error(pragma->frontend->diagnostics, ERROR_PRAGMA, pragma->location, "%s", message);
  report_note(pragma->frontend->diagnostics, pragma->location, "%s", advice);
}

// Reads `(a, b)`, which has to end the pragma. Empty if it is malformed.
static StringList read_list(const Pragma *pragma, const char *text) {
  text = past_blanks(text);
  StringList items = *text == '(' && ends_with(text, ")")
                         ? split_group(pragma->frontend->arena, text, ',')
                         : (StringList){0};
  EACH (index, items) {
    if (!*items.items[index]) {
      return (StringList){0};
    }
  }
  return items;
}

static bool apply_checkpoint(const Pragma *pragma, const char *text) {
  unsigned long snapshots = 0;
  if (accept_token(&text, "snapshots")) {
    StringList items = read_list(pragma, text);
    char *end = "?";
    snapshots = items.count == 1 ? strtoul(items.items[0], &end, 10) : 0;
    text = snapshots && snapshots < INT32_MAX ? end : "?";
  }
  const Node *loop = site_of(pragma).next;
  while (loop && (loop->kind == CXCursor_UnexposedStmt || loop->kind == CXCursor_LabelStmt)) {
    loop = last_child(loop);
  }
  if (loop && (loop->kind == CXCursor_ForStmt || loop->kind == CXCursor_WhileStmt ||
               loop->kind == CXCursor_DoStmt)) {
    map_put_number(&pragma->frontend->checkpoints, loop, snapshots + 1);
  } else {
    refuse_pragma(pragma, "'#pragma gad checkpoint' is not followed by a loop",
                  "put it just before a for, while or do");
  }
  return !*past_blanks(text);
}

static bool apply_switches(Symbol *symbol, StringList names, bool enables) {
  EACH (index, names) {
    unsigned bits = strcmp(names.items[index], "all") ? 0 : ANALYSIS_ALL;
    for (unsigned bit = 0; analysis_names[bit]; bit++) {
      bits |= (unsigned)!strcmp(names.items[index], analysis_names[bit]) << bit;
    }
    if (!bits) {
      return false;
    }
    symbol->enabled = (unsigned char)(enables ? symbol->enabled | bits : symbol->enabled & ~bits);
    symbol->disabled =
        (unsigned char)(enables ? symbol->disabled & ~bits : symbol->disabled | bits);
  }
  return names.count > 0;
}

// The number of parameters, if `declaration` has none of this name.
static size_t parameter_position(Arena *arena, CXCursor declaration, const Function *function,
                                 const char *name) {
  unsigned position = 0;
  while (position < function->parameters.count &&
         strcmp(spelling_of(arena, clang_Cursor_getArgument(declaration, position)), name) != 0) {
    position++;
  }
  return position;
}

// A length may name the parameters as the declaration under the pragma does. It is kept in the
// names of the definition, if there is one. Null if it cannot be computed from them.
static const char *read_length(const Pragma *pragma, CXCursor declaration, const Function *function,
                               const char *text) {
  Frontend *frontend = pragma->frontend;
  const char *length = "";
  for (const char *end; *text; text = end) {
    end = past_token(text);
    const char *word = arena_format(frontend->arena, "%.*s", (int)(end - text), text);
    size_t position = parameter_position(frontend->arena, declaration, function, word);
    bool is_member = ends_with(length, ".") || ends_with(length, "->");
    length = arena_format(frontend->arena, "%s%s", length,
                          is_member || position == function->parameters.count
                              ? word
                              : function->parameters.items[position].name);
  }
  Region scratch = {0};
  EACH (index, function->parameters) {
    const Type *type = type_canonical(function->parameters.items[index].declared);
    region_add_argument(
        frontend->module, &scratch,
        type_is_aggregate(type) ? type_pointer(&frontend->module->types, type) : type, NULL);
  }
  return formula_build(&(Builder){.module = frontend->module, .region = &scratch}, length,
                       &type_long, look_up_parameter,
                       &(ParameterScope){function, scratch.arguments.items})
             ? length
             : NULL;
}

// The names are those of the declaration that the pragma stands before.
static bool apply_writes(const Pragma *pragma, CXCursor declaration, Function *function,
                         StringList items) {
  Arena *arena = pragma->frontend->arena;
  function->has_writes = true;
  EACH (index, items) {
    const char *item = items.items[index];
    const char *name = arena_format(arena, "%.*s", (int)strcspn(item, " ["), item);
    const char *bracket = strchr(item, '[');
    size_t position = parameter_position(arena, declaration, function, name);
    if (position == function->parameters.count ||
        type_canonical(function->parameters.items[position].declared)->kind != TYPE_POINTER) {
      refuse_pragma(
          pragma,
          arena_format(arena, "'%s' has no pointer parameter called '%s'", function->name, name),
          "name the parameters in the prototype that follows");
    } else if (bracket && !ends_with(bracket, "]")) {
      return false;
    } else {
      const char *given = bracket ? split_group(arena, bracket, ';').items[0] : NULL;
      const char *length =
          given ? read_length(pragma, declaration, function, expand_macros(pragma, given)) : "";
      function->parameters.items[position].written_text = length;
      if (!length) {
        refuse_pragma(
            pragma, arena_format(arena, "gadc cannot compute the length '%s' of '%s'", given, name),
            "use integer parameters, their members, numbers, + - * / and brackets");
      }
    }
  }
  return true;
}

// False if the pragma is malformed.
static bool apply_to_function(const Pragma *pragma, const char *text, CXCursor declaration) {
  Symbol *symbol = symbol_of(pragma->frontend, declaration);
  Function *function = function_of(pragma->frontend, symbol);
  if (accept_token(&text, "gradient")) {
    function->is_marked = true;
    if (accept_token(&text, "wrt")) {
      function->marked_wrt = read_list(pragma, text);
      return function->marked_wrt.count > 0;
    }
  } else if (accept_token(&text, "constant")) {
    function->is_constant = true;
  } else if (accept_token(&text, "writes")) {
    StringList items = read_list(pragma, text);
    bool names_nothing = accept_token(&text, "(") && accept_token(&text, ")");
    return (items.count || names_nothing) && apply_writes(pragma, declaration, function, items);
  } else {
    bool enables = accept_token(&text, "enable");
    return (enables || accept_token(&text, "disable")) &&
           apply_switches(symbol, read_list(pragma, text), enables);
  }
  return !*past_blanks(text);
}

static void apply_pragma(const Pragma *pragma) {
  const char *text = pragma->text;
  CXCursor declaration = declaration_after(pragma);
  bool is_well_formed = true;
  if (accept_token(&text, "checkpoint")) {
    is_well_formed = apply_checkpoint(pragma, text);
  } else if (declaration.kind == CXCursor_FunctionDecl) {
    is_well_formed = apply_to_function(pragma, text, declaration);
  } else {
    refuse_pragma(
        pragma, "this pragma is not followed by a function",
        "put it just before the function, at file scope; only 'checkpoint' goes before a loop");
  }
  if (!is_well_formed) {
    refuse_pragma(
        pragma,
        arena_format(pragma->frontend->arena, "gadc does not know '#pragma gad %s'",
                     past_blanks(pragma->text)),
        "the forms are: gradient [wrt(a, b)], constant, writes(out[n]), checkpoint [snapshots(N)], "
        "and disable(...) or enable(...) with tbr, activity, useful, loop or all");
  }
}

void apply_pragmas(Frontend *frontend, const Unit *unit) {
  PragmaList pragmas = find_pragmas(frontend, unit);
  EACH (index, pragmas) {
    const Pragma *pragma = &pragmas.items[index];
    if (!strcmp(pragma->family, "gad")) {
      apply_pragma(pragma);
    } else if (!strcmp(pragma->family, "omp")) {
      apply_openmp_pragma(pragma);
    }
  }
}

void find_weak_names(Frontend *frontend, Unit *unit) {
  PragmaList pragmas = find_pragmas(frontend, unit);
  unit->weak_names.arena = frontend->arena;
  EACH (index, pragmas) {
    const char *text = pragmas.items[index].text;
    if (!strcmp(pragmas.items[index].family, "weak")) {
      map_add(&unit->weak_names,
              name_key(&frontend->keys,
                       arena_format(frontend->arena, "%.*s", (int)strcspn(text, " ="), text)));
    }
  }
}
