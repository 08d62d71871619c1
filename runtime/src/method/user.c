// A rule of the caller's own, applied to each array.
#include "geometry/frame.h"
#include "method/method.h"
#include "optimizer/exchange.h"
#include "recorder/recorder.h"

static void *create(gad_optimizer *optimizer) {
  return gad_new_matrix(&optimizer->vectors, optimizer->options.rule_state_count, optimizer->length)
      .data;
}

static void *state_of(const gad_optimizer *optimizer, void *state, const Block *block) {
  return gad_at(block->vectors, state, block->offset * optimizer->options.rule_state_count);
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  const gad_options *options = &optimizer->options;
  int code = 0;
  gad_zero(&optimizer->vectors, optimizer->length, optimizer->space.direction);
  for (size_t index = 0; code == 0 && index < optimizer->space.block_count; index++) {
    const Block *block = &optimizer->space.blocks[index];
    gad_update update = {.group = block->group,
                         .array = index,
                         .length = block->length,
                         .iteration = optimizer->step_number,
                         .parameter = block->point,
                         .gradient = gad_part(block, optimizer->tangent),
                         .state = state_of(optimizer, state, block),
                         .step = block->direction,
                         .stream = optimizer->vectors.device->stream,
                         .optimizer = optimizer};
    SavedRecording outer = gad_recording_begin(options->recorder, STAGE_UPDATE, block->group);
    code = options->rule(options->rule_context, &update);
    gad_recording_end(outer);
  }
  bool succeeded = options->ranks ? gad_exchange_proposal(optimizer, code)
                                  : code == 0 || gad_stop_for_callback(optimizer, "rule", code);
  return succeeded ? DIRECTION_OWN : DIRECTION_STOPPED;
}

static void transport(gad_optimizer *optimizer, void *state) {
  for (size_t index = 0; index < optimizer->space.block_count; index++) {
    Block *block = &optimizer->space.blocks[index];
    for (size_t which = 0; block->frame && which < optimizer->options.rule_transported_count;
         which++) {
      gad_frame_transport(
          block, gad_at(block->vectors, state_of(optimizer, state, block), which * block->length));
    }
  }
}

const Method gad_user_method = {.name = "user",
                                .search = GAD_SEARCH_STATIC,
                                .create = create,
                                .direct = direct,
                                .transport = transport};
