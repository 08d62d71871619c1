// Initialisers. Libclang shows them as they were written, so C11 6.7.9's placement is done here.
#include <stdlib.h>
#include <string.h>

#include "tool/frontend/lowering.h"

// A part of the object being initialised.
typedef struct Slot {
  const struct Slot *parent;
  const Type *type;
  const Member *member; // Null for an array's element.
  size_t index, last;   // Among its siblings. They differ for `[index ... last]`.
  size_t offset;
} Slot;

typedef struct {
  const Slot *slot;
  Node *node;      // Null if the slot has `constant`, or else goes back to zero.
  Value *constant; // A character of a string.
} Item;

typedef struct {
  Lowering *lowering;
  LIST(Item) items;
  bool has_designators;
} Plan;

static bool has_parts(const Type *type) {
  return type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD;
}

// Null past the end.
static Slot *part_of(Plan *plan, const Slot *whole, size_t index) {
  const Type *type = whole->type;
  const MemberList *members = members_of(plan->lowering->frontend, type);
  if (members ? index >= members->count : type->length && index >= type->length) {
    return NULL;
  }
  const Member *member = members ? &members->items[index] : NULL;
  Slot *slot = NEW(plan->lowering->arena, Slot);
  *slot = (Slot){
      whole,  member ? member->type : type->element,
      member, index,
      index,  whole->offset + (member ? member->bit_offset / 8 : index * type->element->size)};
  return slot;
}

static const Slot *next_slot(Plan *plan, const Slot *slot, const Slot *braced) {
  for (; slot && slot != braced; slot = slot->parent) {
    const Slot *next =
        slot->parent->type->is_union ? NULL : part_of(plan, slot->parent, slot->last + 1);
    if (next) {
      return next;
    }
  }
  return NULL;
}

static void add_item(Plan *plan, const Slot *slot, Node *node, Value *constant) {
  APPEND(plan->lowering->arena, plan->items, ((Item){slot, node, constant}));
}

static bool is_string_for(const Slot *slot, Node *node) {
  return slot->type->kind == TYPE_ARRAY && slot->type->element->kind == TYPE_INTEGER &&
         without_wrappers(node)->kind == CXCursor_StringLiteral;
}

// Whether the `...` of a GNU range lies between two indices.
static bool is_range(Lowering *lowering, const Node *low, const Node *high) {
  CXFile files[2];
  unsigned start;
  unsigned end;
  clang_getSpellingLocation(clang_getRangeStart(clang_getCursorExtent(low->cursor)), &files[0],
                            NULL, NULL, &start);
  clang_getFileLocation(clang_getRangeStart(clang_getCursorExtent(high->cursor)), &files[1], NULL,
                        NULL, &end);
  unsigned written;
  clang_getFileLocation(clang_getRangeStart(clang_getCursorExtent(low->cursor)), NULL, NULL, NULL,
                        &written);
  bool is_from_macro = written == end;
  const SourceFile *source = map_get(&lowering->frontend->sources, files[!is_from_macro]);
  const char *text = source ? source->text + (is_from_macro ? start : written) : "";
  const char *dots = memchr(text, '.', strcspn(text, "]"));
  return dots && starts_with(dots, "...");
}

static const Slot *designated_member(Plan *plan, const Slot *slot, const char *name) {
  Frontend *frontend = plan->lowering->frontend;
  if (!*name || strchr(name, '(')) {
    return slot;
  }
  const Member *member = find_member(frontend, slot->type, name);
  slot = member ? part_of(plan, slot, (size_t)(member - members_of(frontend, slot->type)->items))
                : NULL;
  return slot && !*member->name ? designated_member(plan, slot, name) : slot;
}

static const Slot *designated_slot(Plan *plan, const Slot *slot, const Node *designation) {
  size_t count = designation->children.count - 1;
  for (size_t position = 0; slot && position < count; position++) {
    const Node *step = CHILD(designation, position);
    int64_t index = 0;
    if (step->kind == CXCursor_MemberRef) {
      slot = designated_member(plan, slot, spelling_of(plan->lowering->arena, step->cursor));
      continue;
    }
    evaluate_integer(step, &index);
    Slot *element = part_of(plan, slot, (size_t)index);
    const Node *next = CHILD(designation, position + 1);
    if (element && position + 1 < count && next->kind != CXCursor_MemberRef &&
        (element->type->kind != TYPE_ARRAY || is_range(plan->lowering, step, next))) {
      evaluate_integer(next, &index);
      element->last = (size_t)index;
      position++;
    }
    slot = element;
  }
  return slot;
}

static bool is_designation(const Node *node) {
  return node->kind == CXCursor_UnexposedExpr && node->children.count > 1 &&
         clang_getCursorType(node->cursor).kind == CXType_Void;
}

static const Slot *plan_value(Plan *plan, const Slot *slot, Node *node);

static void plan_list(Plan *plan, const Slot *braced, const Node *list) {
  if (braced->type->kind == TYPE_COMPLEX && list->children.count > 1) {
    refuse_construct(plan->lowering, CHILD(list, 0), "a complex number written as a list",
                     "write it as CMPLX(re, im)");
  }
  bool is_whole =
      !has_parts(braced->type) || (list->children.count && is_string_for(braced, CHILD(list, 0)));
  const Slot *slot = is_whole ? braced : part_of(plan, braced, 0);
  EACH (index, list->children) {
    Node *node = CHILD(list, index);
    if (is_designation(node)) {
      plan->has_designators = true;
      slot = designated_slot(plan, braced, node);
      node = last_child(node);
    }
    slot = slot ? next_slot(plan, plan_value(plan, slot, node), braced) : NULL;
  }
}

// Returns the slot that took the value, which is deeper than `slot` where braces were left out.
static const Slot *plan_value(Plan *plan, const Slot *slot, Node *node) {
  bool is_list = node->kind == CXCursor_InitListExpr;
  if (is_list || is_string_for(slot, node)) {
    if (plan->has_designators) {
      add_item(plan, slot, NULL, NULL); // It may replace earlier values.
    }
    ValueList characters =
        is_list ? (ValueList){0} : string_characters(plan->lowering, without_wrappers(node));
    for (size_t index = 0; index < characters.count && part_of(plan, slot, index); index++) {
      add_item(plan, part_of(plan, slot, index), NULL, characters.items[index]);
    }
    if (is_list) {
      plan_list(plan, slot, node);
    }
    return slot;
  }
  if (slot->type->kind == TYPE_ARRAY &&
      without_wrappers(node)->kind == CXCursor_CompoundLiteralExpr &&
      type_of(plan->lowering, node) == slot->type) {
    return plan_value(plan, slot, last_child(without_wrappers(node)));
  }
  const Slot *first = has_parts(slot->type) && type_of(plan->lowering, node) != slot->type
                          ? part_of(plan, slot, 0)
                          : NULL;
  if (first) {
    return plan_value(plan, first, node);
  }
  add_item(plan, slot, node, NULL);
  return slot;
}

static Plan plan_initializer(Lowering *lowering, const Type *type, Node *initializer) {
  Plan plan = {.lowering = lowering};
  Slot *whole = NEW(lowering->arena, Slot);
  whole->type = type;
  plan_value(&plan, whole, initializer);
  return plan;
}

// How many places a slot stands for, given the ranges that lead to it.
static size_t repeat_count(const Slot *slot) {
  return slot ? (slot->last - slot->index + 1) * repeat_count(slot->parent) : 1;
}

static Place place_of(Lowering *lowering, Place whole, const Slot *slot, size_t repeat) {
  if (!slot->parent) {
    return whole;
  }
  size_t width = slot->last - slot->index + 1;
  Place parent = place_of(lowering, whole, slot->parent, repeat / width);
  return slot->member
             ? member_place(lowering, parent, slot->member)
             : place_at(advance(lowering, load_place(lowering, parent),
                                long_constant(lowering, (int64_t)(slot->index + repeat % width))));
}

static size_t offset_of(const Slot *slot, size_t repeat) {
  size_t offset = slot->offset;
  for (; slot; slot = slot->parent) {
    size_t width = slot->last - slot->index + 1;
    offset += repeat % width * slot->type->size;
    repeat /= width;
  }
  return offset;
}

// Its bytes that are not padding; more than it has if they cannot be counted so.
static size_t filled_size(const Type *type) {
  if (type->kind == TYPE_ARRAY) {
    return type->length * filled_size(type->element);
  }
  size_t size =
      type->kind == TYPE_RECORD && !type->is_union && !type->has_bit_fields ? 0 : type->size;
  EACH (index, type->fields) {
    size += filled_size(type->fields.items[index]->type);
  }
  return size;
}

static bool covers_all(const Plan *plan, const Type *type) {
  size_t covered = 0;
  size_t end = 0;
  EACH (index, plan->items) {
    const Item *item = &plan->items.items[index];
    if (item->slot->offset < end || (item->slot->member && !item->slot->member->field)) {
      return false;
    }
    if (item->node || item->constant) {
      covered += filled_size(item->slot->type);
      end = item->slot->offset + item->slot->type->size;
    }
  }
  return covered == filled_size(type) && !is_variable_array(type);
}

static void clear_place(Lowering *lowering, Place place) {
  if (!has_parts(place.type)) {
    store_place(lowering, place, zero_of(lowering, place.type));
    return;
  }
  Value *zero = build_number(&lowering->builder, &type_int, 0);
  build_instruction(&lowering->builder, OP_FILL, NULL, place.address, zero,
                    size_in_bytes(lowering, place.type));
}

static Operand item_value(Lowering *lowering, const Item *item) {
  if (item->node) {
    return lower_value(lowering, item->node);
  }
  return item->constant ? scalar(item->constant) : (Operand){0};
}

static size_t first_bit(const Slot *slot) {
  return 8 * slot->offset + (slot->member ? slot->member->bit_offset % 8 : 0);
}

static size_t end_bit(const Slot *slot) {
  bool is_bit_field = slot->member && !slot->member->field;
  return first_bit(slot) + (is_bit_field ? slot->member->bit_width : 8 * slot->type->size);
}

// Compilers compute the values in the order of their places, and none that a later one replaces.
static void sort_by_place(Plan *plan) {
  EACH (index, plan->items) {
    if (repeat_count(plan->items.items[index].slot) > 1) {
      return;
    }
  }
  Item *items = plan->items.items;
  size_t count = 0;
  EACH (index, plan->items) {
    Item item = items[index];
    size_t place = count, end = count;
    while (place && first_bit(items[place - 1].slot) >= first_bit(item.slot)) {
      place--;
    }
    // What holds it stays ahead of it.
    while (place < count && first_bit(items[place].slot) == first_bit(item.slot) &&
           end_bit(items[place].slot) > end_bit(item.slot)) {
      place++;
    }
    while (end > place && first_bit(items[end - 1].slot) >= end_bit(item.slot)) {
      end--;
    }
    memmove(&items[place + 1], &items[end], (count - end) * sizeof *items);
    items[place] = item;
    count += 1 + place - end;
  }
  plan->items.count = count;
}

void initialize_local(Lowering *lowering, Place place, Node *initializer) {
  Plan plan = plan_initializer(lowering, place.type, initializer);
  if (plan.has_designators) {
    sort_by_place(&plan);
  }
  if (!covers_all(&plan, place.type)) {
    clear_place(lowering, place);
  }
  size_t end = 0; // Of what has been stored.
  EACH (index, plan.items) {
    const Item *item = &plan.items.items[index];
    Operand value = item_value(lowering, item);
    for (size_t repeat = 0; repeat < repeat_count(item->slot); repeat++) {
      size_t offset = offset_of(item->slot, repeat);
      if (value.type) {
        store_place(lowering, place_of(lowering, place, item->slot, repeat), value);
        end = end > offset + item->slot->type->size ? end : offset + item->slot->type->size;
      } else if (offset < end) {
        clear_place(lowering, place_of(lowering, place, item->slot, repeat));
      }
    }
  }
}

Value *constant_base(Value *address, int64_t *offset) {
  const Instruction *step = address->definition;
  if (!step) {
    return value_is_constant(address) ? address : NULL;
  }
  if (step->opcode == OP_FIELD) {
    *offset += (int64_t)step->field->offset;
  } else if (step->opcode == OP_ELEMENT && OPERAND(step, 1)->kind == VALUE_INTEGER) {
    *offset += OPERAND(step, 1)->integer * (int64_t)address->type->element->size;
  } else if (step->opcode != OP_CONVERT || address->type->kind != TYPE_POINTER) {
    return NULL;
  }
  return constant_base(OPERAND(step, 0), offset);
}

// A global's value, built up by offset so that later items replace earlier ones.
typedef struct {
  Lowering *lowering;
  Global *global;
  size_t end;
} Image;

// Takes out what lies in a range of bytes, and returns the last of it.
static Value *erase(Image *image, size_t offset, size_t size) {
  Value *erased = NULL;
  if (offset < image->end) {
    Global *global = image->global;
    size_t kept = 0;
    EACH (index, global->initializers) {
      Initializer entry = global->initializers.items[index];
      if (entry.offset + entry.value->type->size <= offset || entry.offset >= offset + size) {
        global->initializers.items[kept++] = entry;
      } else {
        erased = entry.value;
      }
    }
    global->initializers.count = kept;
  }
  return erased;
}

static void put(Image *image, Initializer entry) {
  size_t size = entry.value->type->size;
  erase(image, entry.offset, size);
  image->end = image->end > entry.offset + size ? image->end : entry.offset + size;
  APPEND(image->lowering->arena, image->global->initializers, entry);
}

static void put_bits(Image *image, size_t offset, const Member *member, uint64_t bits) {
  for (unsigned position = 0; position < member->bit_width; position++) {
    size_t bit = member->bit_offset % 8 + position;
    const Value *old = erase(image, offset + bit / 8, 1);
    uint64_t byte = old && old->kind == VALUE_INTEGER ? (uint64_t)old->integer : 0;
    byte = (byte & ~(UINT64_C(1) << bit % 8)) | (bits >> position & 1) << bit % 8;
    put(image,
        (Initializer){offset + bit / 8,
                      constant_integer(image->lowering->module, &type_unsigned_char, (int64_t)byte),
                      0});
  }
}

// Clang folds more than the builder does, such as the value of a const variable.
static Value *evaluated(Lowering *lowering, const Node *node, const Type *type) {
  int64_t integer;
  if (type->kind != TYPE_FLOAT) {
    return evaluate_integer(node, &integer) ? constant_integer(lowering->module, type, integer)
                                            : NULL;
  }
  CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
  bool is_real = result && clang_EvalResult_getKind(result) == CXEval_Float;
  Value *value =
      is_real ? constant_float(lowering->module, type, clang_EvalResult_getAsDouble(result)) : NULL;
  clang_EvalResult_dispose(result);
  return value;
}

static bool put_value(Image *image, const Item *item, size_t offset, Operand operand) {
  int64_t addend = 0;
  Value *value = constant_base(operand.value, &addend);
  if (operand.type->kind == TYPE_RECORD) { // A compound literal, or another constant.
    const Global *source = value && value->kind == VALUE_GLOBAL && !addend ? value->global : NULL;
    erase(image, offset, operand.type->size);
    for (size_t index = 0; source && index < source->initializers.count; index++) {
      Initializer entry = source->initializers.items[index];
      entry.offset += offset;
      if (entry.offset < offset + operand.type->size) {
        put(image, entry);
      }
    }
    return source != NULL;
  }
  value = value ? value : evaluated(image->lowering, item->node, type_canonical(operand.type));
  if (!value || (operand.imaginary && !value_is_constant(operand.imaginary))) {
    return false;
  }
  if (value->kind == VALUE_INTEGER && operand.type->kind == TYPE_POINTER) {
    value = constant_integer(image->lowering->module, operand.value->type, value->integer + addend);
    addend = 0;
  }
  if (item->slot->member && !item->slot->member->field) {
    put_bits(image, offset, item->slot->member, (uint64_t)value->integer);
  } else {
    put(image, (Initializer){offset, value, addend});
  }
  if (operand.imaginary) {
    put(image, (Initializer){offset + value->type->size, operand.imaginary, 0});
  }
  return true;
}

static int compare_offsets(const void *a, const void *b) {
  size_t first = ((const Initializer *)a)->offset;
  size_t second = ((const Initializer *)b)->offset;
  return (first > second) - (first < second);
}

void initialize_global(Lowering *lowering, Global *global, Node *initializer) {
  Plan plan = plan_initializer(lowering, global->type, initializer);
  Image image = {.lowering = lowering, .global = global};
  EACH (index, plan.items) {
    const Item *item = &plan.items.items[index];
    Operand value = item_value(lowering, item);
    for (size_t repeat = 0; repeat < repeat_count(item->slot); repeat++) {
      size_t offset = offset_of(item->slot, repeat);
      if (!value.type) {
        erase(&image, offset, item->slot->type->size);
      } else if (!put_value(&image, item, offset, convert(lowering, value, item->slot->type))) {
        move_to(lowering, item->node);
        refuse_construct(lowering, item->node, "this constant", "write its value as a literal");
      }
    }
  }
  if (image.end > global->type->size) {
    refuse_construct(lowering, initializer, "an initialised flexible array member",
                     "give the member a length");
  }
  if (global->initializers.count) {
    qsort(global->initializers.items, global->initializers.count, sizeof(Initializer),
          compare_offsets);
  }
}
