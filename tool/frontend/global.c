// Objects with static storage, and the addresses of functions.
#include <string.h>

#include "tool/frontend/lowering.h"

Global *unnamed_global(Lowering *lowering, const Type *type) {
  Global *global = NEW(lowering->arena, Global);
  *global = (Global){.type = type,
                     .declared = type,
                     .location = lowering->builder.location,
                     .is_defined = true,
                     .is_static = true,
                     .is_local = true};
  APPEND(lowering->arena, lowering->module->globals, global);
  return global;
}

static bool holds_static_function(const Global *global) {
  EACH (index, global->initializers) {
    const Value *value = global->initializers.items[index].value;
    if (value->kind == VALUE_FUNCTION && value->function->is_static) {
      return true;
    }
  }
  return false;
}

// An exported table is the one place where another file can learn a static function's address.
static void note_function_slots(Frontend *frontend, Global *global) {
  EACH (index, global->initializers) {
    Initializer entry = global->initializers.items[index];
    if (entry.value->kind == VALUE_FUNCTION && entry.value->function->is_static) {
      Symbol *target = map_get(&frontend->function_symbols, entry.value->function);
      target->slot =
          (Initializer){.offset = entry.offset, .value = constant_global(frontend->module, global)};
      if (frontend->has_dispatched) { // Some calls have been tested for it without the slot.
        APPEND(frontend->arena, frontend->candidates, target);
      }
    }
  }
}

static void lower_static_initializer(Frontend *frontend, Symbol *symbol) {
  Global *global = symbol->global;
  Node *initializer = tree_of(frontend, symbol) ? initializer_of(symbol->tree) : NULL;
  if (!initializer) {
    return;
  }
  Lowering lowering = lowering_create(frontend, symbol, symbol->tree);
  lowering.is_static_initializer = true;
  initialize_global(&lowering, global, initializer);
  if (global->is_static || frontend->options.embeds) {
    return;
  }
  if (global->is_read_only && !symbol->refusals.count) {
    if (holds_static_function(global)) {
      // The original holds addresses that generated code has no way to recognise.
      global->name = arena_format(frontend->arena, "%s_copy", global->name);
      global->is_static = true;
    }
    return;
  }
  if (holds_static_function(global) && !may_be_written(frontend, symbol)) {
    note_function_slots(frontend, global);
  }
  // It is reached by name, so what it starts as does not matter.
  global->is_read_only = false;
  global->initializers.count = symbol->refusals.count = symbol->references.count = 0;
}

static void create_global(Lowering *lowering, Symbol *symbol) {
  Frontend *frontend = lowering->frontend;
  CXCursor cursor = symbol->cursor;
  CXType type = clang_getCursorType(cursor);
  Global *global = symbol->global =
      unnamed_global(lowering, type_canonical(convert_type(frontend, type)));
  global->name = symbol->name;
  global->declared = declared_type(frontend, type);
  global->location = cursor_location(frontend, cursor);
  global->header = is_in_system_header(cursor) ? header_of(frontend, cursor) : NULL;
  global->is_static = clang_getCursorLinkage(cursor) != CXLinkage_External;
  global->is_local = clang_getCursorLinkage(cursor) == CXLinkage_NoLinkage;
  global->is_defined = symbol->is_defined || global->is_local;
  global->is_thread_local = clang_getCursorTLSKind(cursor) != CXTLS_None;
  global->is_read_only =
      global->is_defined &&
      (is_const_type(type) || (global->is_static && !may_be_written(frontend, symbol)));
  if (global->is_defined) {
    lower_static_initializer(frontend, symbol);
  }
}

Place global_place(Lowering *lowering, CXCursor declaration) {
  Frontend *frontend = lowering->frontend;
  Symbol *symbol = symbol_of(frontend, declaration);
  if (!symbol->global) {
    create_global(lowering, symbol);
  }
  Global *global = symbol->global;
  add_reference(frontend, lowering->symbol, symbol, lowering->builder.location);
  if (global->is_static && !global->is_read_only && !frontend->options.embeds) {
    refuse(lowering, ERROR_MUTABLE_STATIC,
           "pass --embed and build the output in place of this file, or declare it const if "
           "nothing changes it",
           "'%s' is static and may change, so code in another file cannot share it", symbol->name);
  }
  bool is_math_state = !symbol->is_defined && !strcmp(symbol->name, "signgam");
  lowering->symbol->reads_math_state |= is_math_state;
  // Each file sees the object through its own declaration, as Fortran's common blocks need.
  return (Place){.type = convert_type(frontend, clang_getCursorType(declaration)),
                 .address = constant_global(lowering->module, global),
                 .is_volatile = is_math_state};
}

Place function_place(Lowering *lowering, CXCursor declaration) {
  Frontend *frontend = lowering->frontend;
  Symbol *symbol = symbol_of(frontend, declaration);
  Function *function = function_of(frontend, symbol);
  symbol->is_address_taken = true;
  add_candidate(frontend, symbol);
  add_reference(frontend, lowering->symbol, symbol, lowering->builder.location);
  const Type *type = signature_of(frontend, function);
  return (Place){.type = type,
                 .address =
                     constant_function(lowering->module, function, pointer_to(lowering, type))};
}
