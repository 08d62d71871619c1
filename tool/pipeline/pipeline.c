#include "tool/pipeline/pipeline.h"

#include <string.h>

#include "tool/derive/identity.h"
#include "tool/pipeline/analysis_dumps.h"
#include "tool/pipeline/passes.h"

StringList pipeline_dump_names(Arena *arena) {
  StringList names = {0};
  APPEND(arena, names, "lower");
  for (const Pass *pass = passes; pass->name; pass++) {
    APPEND(arena, names, pass->name);
    if (!pass[1].name || strcmp(pass[1].stage, pass->stage) != 0) {
      APPEND(arena, names, pass->stage);
    }
  }
  for (size_t index = 0; analysis_dump_name(index); index++) {
    APPEND(arena, names, analysis_dump_name(index));
  }
  return names;
}

static void normalize_again(const Context *context, Function *function) {
  Context copy = *context;
  Settings settings = *context->settings;
  settings.dump_pass = NULL;
  copy.settings = &settings;
  run_passes(&(Work){.context = &copy, .function = function}, "tidy", "normalize");
}

static bool run_mode(Context *context, const Signature *signature) {
  Work work = {
      .context = context, .signature = signature, .function = context->entry->request->function};
  finish_step(&work, "lower", true);
  return run_passes(&work, "inline", "parallel");
}

static Entry *create_entry(Module *module, const Request *request, Mode mode) {
  static const char *const suffixes[MODE_COUNT] = {"grad",     "pullback", "tangent", "hvp",
                                                   "jacobian", "hessian",  "value"};
  Entry *entry = NEW(module->arena, Entry);
  *entry = (Entry){.request = request,
                   .mode = mode,
                   .name = arena_format(module->arena, "%s_%s", request->name, suffixes[mode])};
  return entry;
}

// Kernels are admitted by their final code, where an analysis may have removed an obstacle or
// revealed one. So that no switch changes the answer, it must be yes with all on and with all off.
static bool suits_gpu_either_way(const Context *context, const Signature *signature, Mode mode) {
  static const unsigned extremes[] = {ANALYSIS_ALL, 0};
  for (size_t index = 0; index < 2; index++) {
    Settings settings = *context->settings;
    if (settings.analyses == extremes[index]) {
      continue;
    }
    settings.analyses = extremes[index];
    settings.remarks = 0;
    settings.dump_pass = NULL;
    Context trial = {.module = context->module,
                     .settings = &settings,
                     .diagnostics = context->diagnostics,
                     .product = &(Product){0},
                     .entry = create_entry(context->module, signature->request, mode),
                     .is_quiet = true,
                     .is_trial = true,
                     .normalize = normalize_again,
                     .decided = &(Map){.arena = context->module->arena}};
    if (!run_mode(&trial, signature)) {
      return false;
    }
  }
  return true;
}

bool pipeline_run(Module *module, const Request *request, const Settings *settings,
                  Diagnostics *diagnostics, Product *product) {
  Context context = {.module = module,
                     .settings = settings,
                     .diagnostics = diagnostics,
                     .product = product,
                     .normalize = normalize_again,
                     .decided = &(Map){.arena = module->arena}};
  Work plain = {.context = &context, .function = request->function};
  finish_step(&plain, "lower", true);
  run_passes(&plain, "inline", "normalize");
  Function *function = plain.function;
  Signature signature;
  if (!check_identities(&context, function) ||
      !signature_decide(&context, request, function, &signature) ||
      !signature_find_lengths(&context, function, &signature)) {
    return false;
  }
  for (Mode mode = 0; mode < MODE_COUNT; mode++) {
    if (!(request->modes & 1U << mode)) {
      continue;
    }
    context.entry = create_entry(module, request, mode);
    if ((settings->targets_cuda && !suits_gpu_either_way(&context, &signature, mode)) ||
        !run_mode(&context, &signature)) {
      return false;
    }
    APPEND(module->arena, product->entries, context.entry);
    context.is_quiet = true;
  }
  // Functions whose address is taken are emitted as they were lowered.
  tidy(module, request->function);
  return true;
}
