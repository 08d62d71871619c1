#include "tool/driver/run/fit_report.h"

#include <errno.h>
#include <string.h>

#include "ir/files.h"
#include "tool/driver/path.h"
#include "tool/driver/run/check_report.h"
#include "tool/driver/run/plot.h"
#include "tool/driver/text.h"

enum { MOST_NUMBERS_SHOWN = 100, NUMBERS_PER_LINE = 5 };

// What the program left in the temporary folder; empty if it was not asked for.
typedef struct {
  char *timing, *events, *event_list, *trace, *curve;
  size_t curve_size;
} Reports;

static bool read_report(const Run *run, size_t path, char **text, size_t *size) {
  *text = path ? read_file(run->arena, run->image.bytes + path, size) : "";
  return *text || run_error(run, "cannot read the optimizer's report: %s", strerror(errno));
}

static void print_group(const Run *run, const Group *group) {
  size_t count = group->numbers.count;
  bool is_list = count > 1 || group->numbers.items[0].subscript >= 0;
  int indent = printf("%s = %s", group->name, is_list ? "{" : "");
  for (size_t index = 0; index < count && index < MOST_NUMBERS_SHOWN; index++) {
    const Number *number = &group->numbers.items[index];
    if (index > 0) {
      printf(index % NUMBERS_PER_LINE == 0 ? ",\n%*s" : ",%*s",
             index % NUMBERS_PER_LINE == 0 ? indent : 1, "");
    }
    printf("%.*g", number->type->size == sizeof(float) ? 7 : 10,
           image_get(&run->image, LAYER_VALUE, number));
  }
  if (count > MOST_NUMBERS_SHOWN) {
    printf(", and %zu more, which --json prints", count - MOST_NUMBERS_SHOWN);
  }
  puts(is_list ? "}" : "");
}

static void print_fit(const Run *run, const gad_run_fit *fit, const Reports *reports) {
  printf("%s%s", random_arguments_text(run), reports->events);
  if (fit->events_dropped > 0) {
    printf("and %zu more events\n", fit->events_dropped);
  }
  long evaluations = fit->objective_evaluations + fit->gradient_evaluations;
  printf("%s after %ld iteration%s and %ld evaluation%s: %s\n",
         fit->has_converged ? "converged" : "stopped", fit->iterations,
         plural((size_t)fit->iterations), evaluations, plural((size_t)evaluations), fit->message);
  printf("%s = %.15g (gradient norm %.2g)\n", run->request.function->name, fit->value,
         fit->gradient_norm);
  EACH (index, run->arguments.groups) {
    if (run->arguments.groups.items[index]->is_input) {
      print_group(run, run->arguments.groups.items[index]);
    }
  }
  printf("%s%s", *reports->timing ? "\n" : "", reports->timing);
}

static json_t *point_object(const Run *run) {
  json_t *point = json_object();
  EACH (index, run->arguments.groups) {
    const Group *group = run->arguments.groups.items[index];
    if (!group->is_input) {
      continue;
    }
    json_t *list = json_array();
    EACH (number, group->numbers) {
      json_array_append_new(
          list, json_number(image_get(&run->image, LAYER_VALUE, &group->numbers.items[number])));
    }
    json_object_set_new(point, group->name, list);
  }
  return point;
}

// Each line is an event, a space and a phase.
static json_t *event_array(char *lines) {
  json_t *events = json_array();
  while (lines && *lines) {
    const char *event = strsep(&lines, " ");
    json_array_append_new(events, json_pack("[ss]", strsep(&lines, "\n"), event));
  }
  return events;
}

static void print_fit_json(const Run *run, const gad_run_fit *fit, const Reports *reports) {
  json_t *object =
      json_pack("{sb ss ss so so so sI sI sI}", "converged", fit->has_converged, "reason",
                fit->reason, "message", fit->message, "f", json_number(fit->value), "gradient_norm",
                json_number(fit->gradient_norm), "x", point_object(run), "iterations",
                (json_int_t)fit->iterations, "evaluations",
                (json_int_t)fit->objective_evaluations + fit->gradient_evaluations,
                "hessian_products", (json_int_t)fit->hessian_products);
  if (fit->events_path) {
    json_object_set_new(object, "events", event_array(reports->event_list));
    json_object_set_new(object, "events_dropped", json_integer((json_int_t)fit->events_dropped));
  }
  print_json(object);
  fputs(reports->timing, stderr);
}

bool report_fit(const Run *run, const gad_run_fit *fit, OutputList *files) {
  Reports reports = {0};
  if (!read_report(run, fit->timing_path, &reports.timing, NULL) ||
      !read_report(run, fit->events_path, &reports.events, NULL) ||
      !read_report(run, fit->event_list_path, &reports.event_list, NULL) ||
      !read_report(run, fit->trace_path, &reports.trace, NULL) ||
      !read_report(run, fit->curve_path, &reports.curve, &reports.curve_size)) {
    return false;
  }
  (run->options->run.prints_json ? print_fit_json : print_fit)(run, fit, &reports);
  const MinimizeOptions *options = &run->options->minimize;
  if (options->trace_path) {
    APPEND(run->arena, *files, ((OutputFile){options->trace_path, reports.trace, NULL}));
  }
  if (options->plot_path) {
    StringStream plot;
    plot_convergence(run->request.function->name, (const gad_run_sample *)reports.curve,
                     reports.curve_size / sizeof(gad_run_sample), string_stream_open(&plot));
    const char *text = string_stream_close(run->arena, &plot);
    APPEND(run->arena, *files, ((OutputFile){options->plot_path, text, NULL}));
  }
  return true;
}
