#include "tool/run/program/image.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// A wide gap also catches a long stride. It costs address space only, but each one is a mapping,
// and a process may have only so many.
enum { WIDE_GAP = 16 << 20, MOST_WIDE_GAPS = 256, MOST_GAPS = 4096 };

bool image_open(Image *image) {
  *image = (Image){.descriptor = memfd_create("gadc-arguments", MFD_CLOEXEC)};
  return image->descriptor >= 0;
}

static void unmap(Image *image) {
  if (image->bytes) {
    munmap(image->bytes, image->size);
  }
  image->bytes = NULL;
  image->call = NULL;
}

void image_close(Image *image) {
  unmap(image);
  if (image->descriptor >= 0) {
    close(image->descriptor);
  }
}

static size_t size_of(const Block *block) {
  return block->count * block->element->size;
}

static size_t offset_of(const Image *image, Layer layer, Place place) {
  return place.block->offset + place.offset + layer * image->layer_size;
}

static size_t page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t gap_after(const Arguments *arguments, size_t index) {
  if (!arguments->blocks.items[index]->is_array || index >= MOST_GAPS) {
    return 0;
  }
  return index < MOST_WIDE_GAPS ? WIDE_GAP : page_size();
}

// Returns where the last block's gap ends.
static size_t place_blocks(Arguments *arguments, size_t next) {
  EACH (index, arguments->blocks) {
    Block *block = arguments->blocks.items[index];
    size_t gap = gap_after(arguments, index);
    size_t alignment = block->element->alignment > 0 ? block->element->alignment : 1;
    size_t end = size_rounded_up(next + size_of(block), gap > 0 ? page_size() : alignment);
    block->offset = end - size_of(block);
    next = end + gap;
  }
  return size_rounded_up(next, page_size());
}

static size_t slot_count(const Recipe *recipe) {
  return recipe->entry->request->function->parameters.count + 1;
}

// Sets where each table goes, and returns where they end.
static size_t place_tables(gad_run_call *call, const Arguments *arguments, const Recipe *recipe) {
  size_t slots = LAYER_COUNT * slot_count(recipe) + 1;
  call->slots = size_rounded_up(sizeof *call, sizeof(void *));
  call->links.offset = call->slots + slots * sizeof(void *);
  call->bindings.offset =
      call->links.offset + (slots + LAYER_COUNT * arguments->links.count) * sizeof(gad_run_link);
  call->guards.offset = call->bindings.offset + arguments->bindings.count * sizeof(gad_run_link);
  return call->guards.offset + (LAYER_COUNT * arguments->blocks.count + 1) * sizeof(gad_run_span);
}

static void add_link(const Image *image, gad_run_span *table, size_t offset, size_t target) {
  ((gad_run_link *)(image->bytes + table->offset))[table->count++] = (gad_run_link){offset, target};
}

static void add_guard(const Image *image, size_t offset, size_t size) {
  gad_run_span *table = &image->call->guards;
  ((gad_run_span *)(image->bytes + table->offset))[table->count++] = (gad_run_span){offset, size};
}

// A thunk's table has each layer's parameters and result, and then the extra room.
static void write_tables(const Image *image, const Recipe *recipe) {
  const Arguments *arguments = image->arguments;
  gad_run_call *call = image->call;
  size_t slot = call->slots;
  for (Layer layer = 0; layer < LAYER_COUNT; layer++) {
    for (size_t index = 0; index < slot_count(recipe); index++, slot += sizeof(void *)) {
      Place place = {arguments->blocks.items[index], 0};
      add_link(image, &call->links, slot, offset_of(image, layer, place));
    }
    EACH (index, arguments->links) {
      const Link *link = &arguments->links.items[index];
      add_link(image, &call->links, offset_of(image, layer, link->from),
               offset_of(image, layer, link->to));
    }
    EACH (index, arguments->blocks) {
      Block *block = arguments->blocks.items[index];
      if (gap_after(arguments, index) > 0) {
        add_guard(image, offset_of(image, layer, (Place){block, size_of(block)}),
                  gap_after(arguments, index));
      }
    }
  }
  add_link(image, &call->links, slot, image->extra);
  add_guard(image, image->size - page_size(), page_size());
  EACH (index, arguments->bindings) {
    const Binding *binding = &arguments->bindings.items[index];
    add_link(image, &call->bindings, offset_of(image, LAYER_VALUE, binding->place),
             (size_t)(binding->assignment - recipe->assignments.items));
  }
}

bool image_lay_out(Image *image, Arguments *arguments, const Recipe *recipe, size_t extra_size) {
  unmap(image);
  gad_run_call call = {0};
  size_t start = size_rounded_up(place_tables(&call, arguments, recipe), page_size());
  image->arguments = arguments;
  image->layer_size = place_blocks(arguments, start) - start;
  image->extra_size = size_rounded_up(extra_size, sizeof(double));
  size_t end = start + LAYER_COUNT * image->layer_size + size_rounded_up(extra_size, page_size());
  image->extra = end - image->extra_size;
  call.image_size = image->size = end + page_size();

  // Emptying it first drops the pages of the former layout.
  if (ftruncate(image->descriptor, 0) != 0 ||
      ftruncate(image->descriptor, (off_t)image->size) != 0) {
    return false;
  }
  void *bytes = mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_SHARED, image->descriptor, 0);
  if (bytes == MAP_FAILED) {
    return false;
  }
  image->bytes = bytes;
  image->call = bytes;
  *image->call = call;
  write_tables(image, recipe);
  image_reset(image, LAYER_VALUE);
  return true;
}

void image_reset(const Image *image, Layer layer) {
  EACH (index, image->arguments->blocks) {
    Block *block = image->arguments->blocks.items[index];
    char *bytes = image->bytes + offset_of(image, layer, (Place){block, 0});
    if (layer == LAYER_VALUE) {
      memcpy(bytes, block->bytes, size_of(block));
    } else {
      memset(bytes, 0, size_of(block));
    }
  }
}

gad_run_number image_number(const Image *image, Layer layer, const Number *number) {
  size_t size = number->type->size;
  return (gad_run_number){offset_of(image, layer, number->place),
                          size == sizeof(float)    ? GAD_RUN_FLOAT
                          : size == sizeof(double) ? GAD_RUN_DOUBLE
                                                   : GAD_RUN_LONG_DOUBLE};
}

double image_get(const Image *image, Layer layer, const Number *number) {
  return gad_run_load(image->bytes, image_number(image, layer, number));
}

void image_set(const Image *image, Layer layer, const Number *number, double value) {
  gad_run_store(image->bytes, image_number(image, layer, number), value);
}

bool image_has_changed(const Image *image, const Group *group) {
  EACH (index, group->numbers) {
    Place place = group->numbers.items[index].place;
    if (memcmp(image->bytes + offset_of(image, LAYER_VALUE, place),
               place.block->bytes + place.offset, group->numbers.items[index].type->size) != 0) {
      return true;
    }
  }
  return false;
}

const Block *image_locate(const Image *image, size_t fault, long *element) {
  const Block *nearest = NULL;
  size_t least = WIDE_GAP;
  for (Layer layer = 0; layer < LAYER_COUNT && fault < image->extra; layer++) {
    EACH (index, image->arguments->blocks) {
      Block *block = image->arguments->blocks.items[index];
      size_t start = offset_of(image, layer, (Place){block, 0}), end = start + size_of(block);
      // Reads past an end are far more common than reads before a start.
      size_t distance = fault >= end ? fault - end : 16 * (start - fault);
      if (block->is_array && distance < least) {
        least = distance;
        nearest = block;
        *element = ((long)fault - (long)start) / (long)block->element->size;
      }
    }
  }
  return nearest;
}
