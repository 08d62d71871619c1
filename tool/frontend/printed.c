// Reads from a function's printed text what libclang's tree leaves out. The nth keyword of a kind
// in the text belongs to the nth node of that kind.
#include <string.h>

#include "tool/frontend/lowering.h"

static const char *trimmed(Arena *arena, const char *start, const char *end) {
  start += strspn(start, " \n");
  while (end > start && (end[-1] == ' ' || end[-1] == '\n')) {
    end--;
  }
  char *text = arena_allocate(arena, (size_t)(end > start ? end - start : 0) + 1);
  return end > start ? memcpy(text, start, (size_t)(end - start)) : text;
}

StringList split_group(Arena *arena, const char *text, char separator) {
  StringList parts = {0};
  const char *start = text + 1;
  int depth = 0;
  for (const char *next = start; *next && depth >= 0; next = past_token(next)) {
    depth += (strchr("([{", *next) != NULL) - (strchr(")]}", *next) != NULL);
    if (depth < 0 || (!depth && *next == separator)) {
      APPEND(arena, parts, trimmed(arena, start, next));
      start = next + 1;
    }
  }
  return parts;
}

static bool declares_variable_type(Arena *arena, const Node *node, const char *name) {
  if (node->kind == CXCursor_TypedefDecl && !strcmp(spelling_of(arena, node->cursor), name)) {
    return canonical_type_of(node->cursor).kind == CXType_VariableArray;
  }
  for (size_t index = 0; !clang_isExpression(node->kind) && index < node->children.count; index++) {
    if (declares_variable_type(arena, CHILD(node, index), name)) {
      return true;
    }
  }
  return false;
}

static bool has_variable_length(const Lowering *lowering, const char *type) {
  for (const char *bracket = strchr(type, '['); bracket; bracket = strchr(bracket + 1, '[')) {
    if (bracket[1 + strspn(bracket + 1, "0123456789")] != ']') {
      return true;
    }
  }
  const char *bracket = strchr(type, '[');
  return bracket && declares_variable_type(lowering->arena, lowering->root,
                                           trimmed(lowering->arena, type, bracket));
}

static StringList find_keyword(const Lowering *lowering, const char *text, const char *keyword) {
  Arena *arena = lowering->arena;
  StringList groups = {0};
  for (const char *end; *text; text = end) {
    end = past_token(text);
    if ((size_t)(end - text) != strlen(keyword) || !starts_with(text, keyword)) {
      continue;
    }
    // Clang prints a space after sizeof only before an expression.
    if (strcmp(keyword, "sizeof") != 0 ||
        (*end == '(' && has_variable_length(lowering, split_group(arena, end, ';').items[0]))) {
      APPEND(arena, groups, end + strcspn(end, "("));
    }
  }
  return groups;
}

static bool is_sizeof_written_array(const Node *node) {
  int64_t size;
  return node->children.count > 1 && !evaluate_integer(node, &size);
}

// Libclang lists some expressions twice.
static void find_nodes(Lowering *lowering, Node *node, enum CXCursorKind kind, Map *seen,
                       NodeList *nodes) {
  if (node->kind == kind && (kind != CXCursor_UnaryExpr || is_sizeof_written_array(node)) &&
      map_add(seen, cursor_key(&lowering->frontend->keys, node->cursor))) {
    APPEND(lowering->arena, *nodes, node);
  }
  EACH (index, node->children) {
    find_nodes(lowering, CHILD(node, index), kind, seen, nodes);
  }
}

static void match_text(Lowering *lowering) {
  static const struct {
    enum CXCursorKind kind;
    const char *keyword;
  } constructs[] = {{CXCursor_ForStmt, "for"},
                    {CXCursor_GCCAsmStmt, "asm"},
                    {CXCursor_GenericSelectionExpr, "_Generic"},
                    {CXCursor_UnaryExpr, "sizeof"}};
  const char *text = printed_text(lowering->arena, lowering->root->cursor, true);
  for (size_t which = 0; which < sizeof constructs / sizeof *constructs; which++) {
    StringList groups = find_keyword(lowering, text, constructs[which].keyword);
    NodeList nodes = {0};
    find_nodes(lowering, lowering->root, constructs[which].kind, &(Map){.arena = lowering->arena},
               &nodes);
    for (size_t index = 0; groups.count == nodes.count && index < nodes.count; index++) {
      map_put(&lowering->printed, cursor_key(&lowering->frontend->keys, nodes.items[index]->cursor),
              groups.items[index]);
    }
  }
}

StringList printed_parts(Lowering *lowering, const Node *node, char separator) {
  if (!lowering->has_printed) {
    lowering->has_printed = true;
    match_text(lowering);
  }
  const char *group =
      map_get(&lowering->printed, cursor_key(&lowering->frontend->keys, node->cursor));
  return group && *group ? split_group(lowering->arena, group, separator) : (StringList){0};
}

typedef struct {
  Arena *arena;
  const char *name, *meaning;
} TypedefSearch;

static enum CXChildVisitResult find_typedef(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  TypedefSearch *search = data;
  if (cursor.kind == CXCursor_TypedefDecl &&
      !strcmp(spelling_of(search->arena, cursor), search->name)) {
    search->meaning = take_string(search->arena, clang_getTypeSpelling(canonical_type_of(cursor)));
  }
  return cursor.kind == CXCursor_CompoundStmt || cursor.kind == CXCursor_DeclStmt
             ? CXChildVisit_Recurse
             : CXChildVisit_Continue;
}

// A type's text up to any colon, with its typedefs expanded and no spaces.
static const char *plain_spelling(Lowering *lowering, const char *text, bool expands) {
  Arena *arena = lowering->arena;
  const char *plain = "";
  for (const char *end; *text && *text != ':'; text = end) {
    end = past_token(text);
    TypedefSearch search = {arena, trimmed(arena, text, end), NULL};
    bool is_tag =
        ends_with(plain, "struct") || ends_with(plain, "union") || ends_with(plain, "enum");
    if (expands && is_identifier_character(*text) && !is_tag &&
        !is_one_of(search.name, "const volatile void char short int long signed unsigned float "
                                "double _Complex _Bool struct union enum default")) {
      CXCursor root = lowering->root->cursor;
      clang_visitChildren(clang_getTranslationUnitCursor(clang_Cursor_getTranslationUnit(root)),
                          find_typedef, &search);
      clang_visitChildren(root, find_typedef, &search);
    }
    plain = arena_format(arena, "%s%s", plain,
                         search.meaning ? plain_spelling(lowering, search.meaning, false)
                                        : search.name);
  }
  return plain;
}

static Node *choice_by_label(Lowering *lowering, const Node *node, NodeList arms) {
  Arena *arena = lowering->arena;
  CXType type = canonical_type_of(CHILD(node, 0)->cursor);
  const char *subject = take_string(arena, clang_getTypeSpelling(type));
  if (is_array_type(type)) { // A parameter that was written as one.
    subject = arena_format(arena, "%.*s*", (int)strcspn(subject, "["), subject);
  }
  subject = plain_spelling(lowering, subject, false);
  const char *integer =
      type.kind == CXType_Enum ? type_canonical(convert_type(lowering->frontend, type))->name : "";
  StringList parts = printed_parts(lowering, node, ',');
  Node *choice = NULL;
  for (size_t index = 1; parts.count == arms.count && index < parts.count; index++) {
    const char *label = plain_spelling(lowering, parts.items[index], true);
    if (!strcmp(label, subject) ||
        !strcmp(label, !strcmp(integer, "unsigned") ? "unsignedint" : integer)) {
      return arms.items[index];
    }
    choice = !strcmp(label, "default") ? arms.items[index] : choice;
  }
  return choice;
}

Node *generic_choice(Lowering *lowering, Node *node) {
  NodeList arms = expression_children(lowering->arena, node);
  Node *choice = NULL;
  size_t count = 0;
  for (size_t index = 1; index < arms.count; index++) {
    if (clang_equalTypes(canonical_type_of(arms.items[index]->cursor),
                         canonical_type_of(node->cursor))) {
      choice = arms.items[index];
      count++;
    }
  }
  return count == 1 ? choice : choice_by_label(lowering, node, arms);
}
