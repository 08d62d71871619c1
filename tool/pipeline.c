#include "tool/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "ir/print.h"
#include "ir/verify.h"
#include "tool/cuda/cuda.h"
#include "tool/derive/derive.h"
#include "tool/derive/identity.h"
#include "tool/entry/entry.h"
#include "tool/entry/members.h"
#include "tool/parallel/parallel.h"
#include "tool/probes/probes.h"
#include "tool/remarks/remarks.h"
#include "tool/simplify/byte_moves.h"
#include "tool/simplify/byte_tracing.h"
#include "tool/simplify/caches.h"
#include "tool/simplify/simplify.h"

const char *const pipeline_passes[] = {"lower",    "normalize", "loops", "derive",
                                       "simplify", "parallel",  NULL};

// Broken IR would become a wrong number, so every pass is verified in every build.
static void finish_pass(const Context *context, const char *pass, Function *root) {
  const Settings *settings = context->settings;
  bool dumps = settings->dump_pass && context->entry &&
               (!strcmp(settings->dump_pass, pass) || !strcmp(settings->dump_pass, "all"));
  Arena arena = {0};
  FunctionList functions = functions_reached(&arena, root);
  if (dumps) {
    fprintf(settings->dump_stream, "; %s, after %s\n", context->entry->name, pass);
  }
  EACH (index, functions) {
    if (dumps && functions.items[index]->body) {
      print_function(functions.items[index], settings->dump_stream);
    }
    if (!verify_function(functions.items[index], stderr)) {
      fflush(NULL);
      fprintf(stderr, "gadc: internal error: the pass '%s' made the invalid IR described above\n",
              pass);
      abort();
    }
  }
  arena_release(&arena);
}

static Function *prepare(const Context *context, const Request *request, RuleKind rules) {
  Function *function = inline_program(context->module, request->function, rules);
  probes_prepare(context, function);
  copy_aggregate_parameters(context->module, function);
  // From here on it is gadc's own, and may lose its C signature.
  function->parameters.count = 0;
  function->declared_result = &type_void;
  function->is_noinline = false;
  tidy(context->module, function);
  copy_byte_moves(context->module, function, context->settings->may_alias);
  normalize(context, function);
  finish_pass(context, "normalize", function);
  return function;
}

static bool is_differentiable(const Context *context, Function *function, InputList inputs) {
  Arena arena = {0};
  bool is_possible = check_differentiable(facts_gather(&arena, context, function, inputs));
  arena_release(&arena);
  return is_possible;
}

static bool make_kernels(Context *context, const Signature *signature) {
  const Entry *entry = context->entry;
  ledger_close(context, entry->function);
  if (!cuda_lower(context, signature)) {
    return false;
  }
  EACH (index, entry->cuda->kernels) {
    finish_pass(context, "parallel", entry->cuda->kernels.items[index]->function);
  }
  finish_pass(context, "parallel", entry->function);
  return true;
}

static bool run_mode(Context *context, const Signature *signature) {
  Module *module = context->module;
  Entry *entry = context->entry;
  finish_pass(context, "lower", entry->request->function);
  RuleKind rules = entry->mode == MODE_VALUE ? RULES_NONE : RULES_KEPT;
  Function *function = prepare(context, entry->request, rules);
  InputList inputs = entry->mode == MODE_VALUE
                         ? (InputList){0}
                         : signature_inputs(module->arena, signature, function);
  open_caches(module, function, inputs);
  if (!probes_suit_target(context, function) || !trace_bytes(context, function, inputs) ||
      !detach_unchosen_members(context, function, inputs) ||
      !is_differentiable(context, function, inputs)) {
    return false;
  }
  context->ledger = ledger_open(context, function);
  simplify_loops(context, function, inputs);
  survey_serial_loops(context, function, inputs);
  remark_on_escapes(context, function, inputs);
  finish_pass(context, "loops", function);
  if (!entry_build(context, signature, entry, function)) {
    return false;
  }
  finish_pass(context, "derive", entry->function);
  entry->function = inline_program(module, entry->function, RULES_NONE);
  drop_derivative_marks(entry->function);
  entry->function = probes_lower(context, entry->function);
  tighten_loops(context, entry->function);
  entry_check_arguments(context, signature, entry);
  finish_pass(context, "simplify", entry->function);
  if (context->settings->targets_cuda) {
    return make_kernels(context, signature);
  }
  parallelize(context, entry->function);
  ledger_close(context, entry->function);
  outline_threads(module, entry->function);
  finish_pass(context, "parallel", entry->function);
  return true;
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
                     .decided = &(Map){.arena = module->arena}};
  finish_pass(&context, "lower", request->function);
  Signature signature;
  Function *function = prepare(&context, request, RULES_NONE);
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
