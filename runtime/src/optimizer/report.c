#include "optimizer/report.h"

#include "geometry/frame.h"
#include "recorder/recorder.h"
#include "support/ranks.h"

enum { PIECES_PER_ARRAY = 32 };
enum { GRADIENT_RMS, PARAMETER_RMS, UPDATE_RMS, UPDATE_RATIO, CONSTRAINT_ERROR, MEASURE_COUNT };

static const struct {
  const char *name;
  gad_reducer reducer;
} measures[MEASURE_COUNT] = {
    [GRADIENT_RMS] = {"optimizer/grad-rms", GAD_MEAN},
    [PARAMETER_RMS] = {"optimizer/param-rms", GAD_MEAN},
    [UPDATE_RMS] = {"optimizer/update-rms", GAD_MEAN},
    [UPDATE_RATIO] = {"optimizer/update-ratio", GAD_MAX},
    [CONSTRAINT_ERROR] = {"optimizer/constraint-error", GAD_MAX},
};

// A run of an array to measure or, if it has a name, a number that a user rule supplied.
typedef struct Piece {
  Block *block;
  const char *part; // Null for a whole array.
  size_t offset;
  size_t length;
  const char *name;
  gad_reducer reducer;
} Piece;

typedef struct PieceTotals {
  Totals squares;
  Totals defect;
  double supplied; // Or a float, in its first bytes.
} PieceTotals;

struct Report {
  Piece *pieces;
  size_t count;
  size_t capacity;
  PieceTotals *device_totals; // Gathered on the device, and downloaded together.
  PieceTotals *totals;
};

Report *gad_report_create(gad_optimizer *optimizer) {
  Vectors *vectors = &optimizer->vectors;
  Report *report = gad_new_host(vectors, 1, sizeof *report);
  if (report) {
    bool user_rule = optimizer->options.method == GAD_METHOD_USER;
    report->capacity = optimizer->problem->array_count * (user_rule ? PIECES_PER_ARRAY : 1);
    report->pieces = gad_new_host(vectors, report->capacity, sizeof(Piece));
    report->device_totals = gad_new_device(vectors, report->capacity, sizeof(PieceTotals));
    report->totals = gad_new_host(vectors, report->capacity, sizeof(PieceTotals));
  }
  return report;
}

static gad_code add_piece(Report *report, Piece piece) {
  if (report->count == report->capacity) {
    return GAD_ERROR_CAPACITY;
  }
  if (piece.length > 0) {
    report->pieces[report->count++] = piece;
  }
  return GAD_OK;
}

void gad_report_begin(gad_optimizer *optimizer) {
  Report *report = optimizer->report;
  if (!report) {
    return;
  }
  gad_recorder_discard(optimizer->options.recorder, STAGE_UPDATE);
  report->count = 0;
  for (size_t index = 0; !optimizer->options.rule && index < optimizer->space.block_count;
       index++) {
    Block *block = &optimizer->space.blocks[index];
    add_piece(report, (Piece){.block = block, .length = block->length});
  }
}

gad_code gad_update_diagnostics_part(const gad_update *update, const char *part, size_t offset,
                                     size_t length) {
  if (!update || !update->optimizer || offset > update->length ||
      length > update->length - offset) {
    return GAD_ERROR_INVALID;
  }
  gad_optimizer *optimizer = update->optimizer;
  Piece piece = {.block = &optimizer->space.blocks[update->array],
                 .part = part,
                 .offset = offset,
                 .length = length};
  return optimizer->report ? add_piece(optimizer->report, piece) : GAD_OK;
}

gad_code gad_update_diagnostics(const gad_update *update) {
  return gad_update_diagnostics_part(update, NULL, 0, update ? update->length : 0);
}

gad_code gad_update_record(const gad_update *update, const char *name, const void *value,
                           gad_reducer reducer, const char *part) {
  if (!update || !update->optimizer || !value) {
    return GAD_ERROR_INVALID;
  }
  // Reporting no values checks the name and the reducer now, while the caller can be told.
  gad_code code = (gad_code)gad_record_folded(GAD_PROBE_DIAGNOSTIC, name, 0, 0, reducer, NULL, 0);
  gad_optimizer *optimizer = update->optimizer;
  Report *report = optimizer->report;
  if (code != GAD_OK || !report || !gad_wants(GAD_PROBE_DIAGNOSTIC, name)) {
    return code;
  }
  code = add_piece(report, (Piece){.block = &optimizer->space.blocks[update->array],
                                   .part = part,
                                   .length = 1,
                                   .name = name,
                                   .reducer = reducer});
  if (code == GAD_OK) {
    gad_copy(&optimizer->vectors, 1, &report->device_totals[report->count - 1].supplied, value);
  }
  return code;
}

static void measure_piece(gad_optimizer *optimizer, const Piece *piece, PieceTotals *totals) {
  Vectors *vectors = &optimizer->vectors;
  Block *block = piece->block;
  Operands operands = {.in = {gad_at(vectors, gad_part(block, optimizer->tangent), piece->offset),
                              gad_at(vectors, block->trial, piece->offset),
                              gad_at(vectors, block->point, piece->offset)}};
  vectors->device->map(vectors->device, vectors->precision, KERNEL_UPDATE_SQUARES, &operands,
                       piece->length, &totals->squares);
  if (block->frame) {
    gad_frame_defect(block, &totals->defect);
  }
}

static void record_value(const Piece *piece, const char *name, double value, gad_reducer reducer) {
  const gad_meta meta[] = {{.key = "param", .text = piece->block->group},
                           {.key = "part", .text = piece->part}};
  gad_record(name, value, reducer, meta, piece->part ? 2 : 1);
}

static void record_piece(const Piece *piece, const PieceTotals *totals) {
  if (piece->name) {
    float narrow;
    memcpy(&narrow, &totals->supplied, sizeof narrow);
    bool single = piece->block->vectors->precision == GAD_FLOAT;
    record_value(piece, piece->name, single ? narrow : totals->supplied, piece->reducer);
    return;
  }
  double values[MEASURE_COUNT];
  for (size_t index = GRADIENT_RMS; index <= UPDATE_RMS; index++) {
    values[index] = sqrt(totals->squares.sum[index] / (double)piece->length);
  }
  values[UPDATE_RATIO] = values[UPDATE_RMS] == 0 ? 0 : values[UPDATE_RMS] / values[PARAMETER_RMS];
  values[CONSTRAINT_ERROR] = piece->block->frame ? sqrt(totals->defect.sum[0]) : 0;
  for (size_t index = 0; index < MEASURE_COUNT; index++) {
    record_value(piece, measures[index].name, values[index], measures[index].reducer);
  }
}

// Returns whether there is anything to download.
static bool measure_pieces(gad_optimizer *optimizer, Report *report) {
  bool wanted = false;
  for (size_t index = 0; index < MEASURE_COUNT; index++) {
    wanted = wanted || gad_wants(GAD_PROBE_DIAGNOSTIC, measures[index].name);
  }
  bool any = false;
  for (size_t index = 0; index < report->count; index++) {
    const Piece *piece = &report->pieces[index];
    if (wanted && !piece->name) {
      measure_piece(optimizer, piece, &report->device_totals[index]);
    }
    any = any || wanted || piece->name;
  }
  return any;
}

void gad_report_update(gad_optimizer *optimizer) {
  Report *report = optimizer->report;
  const gad_ranks *ranks = optimizer->options.ranks;
  // Every rank makes the same update, so one speaks for all.
  if (!report || (ranks && ranks->rank != 0)) {
    return;
  }
  gad_recorder_keep(optimizer->options.recorder, STAGE_UPDATE);
  SavedRecording outer = gad_recording_begin(optimizer->options.recorder, STAGE_STEP, NULL);
  if (measure_pieces(optimizer, report)) {
    gad_device *device = optimizer->vectors.device;
    device->download(device, report->totals, report->device_totals,
                     report->count * sizeof(PieceTotals));
    for (size_t index = 0; device->error.code == GAD_OK && index < report->count; index++) {
      record_piece(&report->pieces[index], &report->totals[index]);
    }
  }
  gad_recording_end(outer);
}
