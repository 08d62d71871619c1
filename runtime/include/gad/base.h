// Error codes and the handles that several parts of libgad share.
#ifndef GAD_BASE_H
#define GAD_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define GAD_LINKAGE extern "C"
#else
#define GAD_LINKAGE extern
#endif

#ifdef __GNUC__
#define GAD_API GAD_LINKAGE __attribute__((visibility("default")))
#else
#define GAD_API GAD_LINKAGE
#endif

typedef enum gad_code {
  GAD_OK,
  GAD_ERROR_INVALID,       // A bad argument or option.
  GAD_ERROR_MEMORY,        // An allocation failed.
  GAD_ERROR_CAPACITY,      // A fixed-size table is full.
  GAD_ERROR_CALLBACK,      // A callback returned nonzero or a non-finite number.
  GAD_ERROR_ORDER,         // A phase was ended out of order.
  GAD_ERROR_REDUCER,       // An unknown reducer, or a second one for a name.
  GAD_ERROR_IO,            // A file could not be opened or written.
  GAD_ERROR_COMMUNICATION, // Ranks could not exchange data, or another rank failed.
  GAD_ERROR_DEVICE,        // No GPU, or a call to it failed.
} gad_code;

typedef struct gad_error {
  gad_code code;
  char message[256];
} gad_error;

typedef enum gad_precision { GAD_DOUBLE, GAD_FLOAT } gad_precision;

typedef struct gad_observer gad_observer;
typedef struct gad_recorder gad_recorder;
typedef struct gad_ranks gad_ranks;   // Made by <gad/mpi.h>.
typedef struct gad_device gad_device; // Made by <gad/cuda.h>.

GAD_API const char *gad_code_text(gad_code code);

#endif
