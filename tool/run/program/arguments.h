// A function's arguments, built from --at as blocks of bytes that point to one another.
#ifndef GADC_TOOL_RUN_PROGRAM_ARGUMENTS_H
#define GADC_TOOL_RUN_PROGRAM_ARGUMENTS_H

#include "tool/request.h"
#include "tool/run/input/literal.h"

// One parameter's value, or what one pointer points to.
typedef struct {
  const char *path; // Of the pointer. The rows of a table `a` are all "a[]".
  size_t parameter; // The result counts as one more.
  const Type *element;
  size_t count;
  char *bytes;
  bool is_listed; // The user gave each element.
  bool is_array;  // A pointer leads to it.
  size_t offset;  // In the image, once there is one.
} Block;

typedef struct {
  Block *block;
  size_t offset;
} Place;

typedef struct {
  Place from, to;
} Link;

// A value that the source names, which only the running program knows.
typedef struct {
  Place place;
  const Assignment *assignment;
  const Type *type;
} Binding;

typedef struct Group Group;

// One floating scalar.
typedef struct {
  Place place;
  const Type *type;
  const Group *group;
  const char *path;   // With the subscript below, its name.
  long subscript;     // Negative if it has none.
  const char *member; // Its path without subscripts.
  size_t position;    // Among all numbers, in the order of declaration.
} Number;

// The numbers of one parameter or member, in order.
struct Group {
  const char *name;
  size_t parameter;
  bool is_input, is_written, is_random;
  LIST(Number) numbers;
};
typedef LIST(Group *) GroupList;

// How many elements the pointers at a path lead to.
typedef struct {
  const char *path;
  size_t count;
} Extent;
typedef LIST(Extent) ExtentList;

typedef struct {
  const Entry *entry; // Says which parameters are inputs, and which are written.
  AssignmentList assignments;
  ExtentList extents; // They cut lists short. Without one, an array has one element or its list.
  unsigned long seed;
} Recipe;

typedef struct {
  Arena arena;
  LIST(Block *) blocks; // The parameters' come first, then the result's.
  LIST(Link) links;
  LIST(Binding) bindings;
  GroupList groups;
  StringList paths;          // All that --at could set.
  StringList null_paths;     // Pointers that are null for want of a value.
  const Assignment *overlap; // Makes written memory reachable through two arguments.
} Arguments;

// Replaces `*arguments`, which starts zeroed. False after reporting errors.
bool arguments_build(Arguments *arguments, const Recipe *recipe, Diagnostics *diagnostics);
void arguments_release(Arguments *arguments);

const char *number_name(Arena *arena, const Number *number);
const EntryParameter *original_parameter(const Entry *entry, size_t source);

// Uniform in [0, 1), and decided by these three alone.
double random_number(unsigned long seed, const char *stream, size_t index);

#endif
