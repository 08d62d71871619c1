// The memory of one call: how it is opened, kept, given back, and left on a failure.

// piece: noinline
#ifdef __GNUC__
#define GAD_NOINLINE __attribute__((noinline))
#else
#define GAD_NOINLINE
#endif

// piece: weak
/* Another file that was generated from the same function defines the same. */
#if defined __GNUC__ && (defined _WIN32 || defined __CYGWIN__)
#define GAD_WEAK(name)                                                                             \
  __asm__(".section .text$" #name ",\"x\"\n.linkonce discard\n.text");                             \
  __attribute__((section(".text$" #name)))
#elif defined __GNUC__
#define GAD_WEAK(name) __attribute__((weak))
#else
#define GAD_WEAK(name)
#endif

// piece: on_error
#include <stdio.h>

#ifndef GAD_ON_ERROR
#define GAD_ON_ERROR(message) fprintf(stderr, "gadc: %s\n", message)
#endif

// piece: fail
#include <errno.h>
#include <setjmp.h>
// field: int error;
// field: const char *message;
// field: jmp_buf escape;
// silence: -Wunused-function

static _Noreturn void gad_fail(gad_context *context, int error, const char *message) {
  context->error = error;
  context->message = message;
  longjmp(context->escape, 1);
}

static void gad_finish(gad_context *context);
static void gad_free_all(gad_context *context);

// piece: give_up
#include <errno.h>

static void gad_give_up(gad_context *context) {
  int error = context->error;
  const char *message = context->message;
  gad_finish(context);
  gad_free_all(context);
  (void)message;
  GAD_ON_ERROR(message);
  errno = error;
}

// piece: part
/* A workspace holds a list of these, one from each generated file that has used it. */
typedef struct gad_part {
  struct gad_part *next;
  void (*release)(struct gad_part *part);
} gad_part;

// piece: open
#include <errno.h>
#include <stdlib.h>

typedef struct {
  gad_part part;
  gad_context context;
} gad_own_part;

static void gad_release_own_part(gad_part *part) {
  gad_free_all(&((gad_own_part *)part)->context);
  free(part);
}

/* Finds this file's context in a workspace, or adds it. */
static gad_context *gad_open(void **state) {
  gad_part *part = *state;
  while (part && part->release != gad_release_own_part) {
    part = part->next;
  }
  if (!part) {
    part = calloc(1, sizeof(gad_own_part));
    if (!part) {
      GAD_ON_ERROR("out of memory");
      errno = ENOMEM;
      return NULL;
    }
    *part = (gad_part){*state, gad_release_own_part};
    *state = part;
  }
  return &((gad_own_part *)part)->context;
}

// piece: close
static void gad_close(void **state) {
  while (*state) {
    gad_part *part = *state;
    *state = part->next;
    part->release(part);
  }
}

// piece: grown
#include <stdlib.h>

/* Returns `items`, moved if need be so that it has room for `count` of them. */
static void *gad_grown(gad_context *context, void *items, size_t *room, size_t count, size_t size) {
  if (count > *room) {
    items = count <= (size_t)-1 / 4 / size ? realloc(items, 2 * count * size) : NULL;
    if (!items) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    *room = 2 * count;
  }
  return items;
}
