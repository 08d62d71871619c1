// Lays arguments out in the memory that gadc shares with the running program.
//
// Every block ends where an untouchable gap begins, so a read past an array is caught and named.
// Each layer repeats the same layout, which gives every number its twins.
#ifndef GADC_TOOL_RUN_PROGRAM_IMAGE_H
#define GADC_TOOL_RUN_PROGRAM_IMAGE_H

#include "tool/run/program/arguments.h"
#include "tool/run/runner/protocol.h"

typedef enum { LAYER_VALUE, LAYER_ADJOINT, LAYER_TANGENT, LAYER_PRODUCT, LAYER_COUNT } Layer;

typedef struct {
  int descriptor;
  char *bytes;
  size_t size;
  gad_run_call *call;
  const Arguments *arguments;
  size_t layer_size;
  size_t extra, extra_size; // Room for a matrix, for lengths or for a fit.
} Image;

// These two are false, with errno set, on failure.
bool image_open(Image *image);
bool image_lay_out(Image *image, Arguments *arguments, const Recipe *recipe, size_t extra_size);
void image_close(Image *image);

// Puts back the arguments' values, or zeroes a layer of twins.
void image_reset(const Image *image, Layer layer);
gad_run_number image_number(const Image *image, Layer layer, const Number *number);
double image_get(const Image *image, Layer layer, const Number *number);
void image_set(const Image *image, Layer layer, const Number *number, double value);
// Whether the last call changed any of the group's numbers.
bool image_has_changed(const Image *image, const Group *group);

// The block that a fault is nearest to, and the element of it that was touched. Null if none is.
const Block *image_locate(const Image *image, size_t fault, long *element);

#endif
