// Renders messages as a SARIF 2.1.0 log, for editors and code scanners.
#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/catalogue.h"
#include "diagnostics/glyph.h"
#include "diagnostics/message.h"
#include "diagnostics/source_line.h"

static const char schema[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

static json_t *text_object(const char *text) {
  char *printable = printable_copy(text); // JSON cannot hold bytes that are not UTF-8.
  json_t *object = json_pack("{ss}", "text", printable);
  free(printable);
  return object;
}

static json_t *uri_of(const char *path) {
  char *uri = require_memory(malloc(3 * strlen(path) + sizeof "file://"));
  char *next = stpcpy(uri, path[0] == '/' ? "file://" : "");
  for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++) {
    bool is_plain = (*byte < 0x80 && isalnum(*byte)) || strchr("/-._~", *byte);
    next += sprintf(next, is_plain ? "%c" : "%%%02X", *byte);
  }
  json_t *string = json_string(uri);
  free(uri);
  return string;
}

static unsigned code_point_column(Location location) {
  SourceLine line;
  if (!source_line_find(location, &line)) {
    return location.column > 0 ? location.column : 1;
  }
  unsigned column = 1;
  for (const char *text = line.start; text < line.caret; text += glyph_at(text, line.end).size) {
    column++;
  }
  return column;
}

static json_t *location_object(Location location) {
  if (!location.file) {
    return json_object();
  }
  json_t *physical = json_pack("{s{so}}", "artifactLocation", "uri", uri_of(location.file->path));
  if (location.line > 0) {
    json_object_set_new(physical, "region",
                        json_pack("{sIsI}", "startLine", (json_int_t)location.line, "startColumn",
                                  (json_int_t)code_point_column(location)));
  }
  return json_pack("{so}", "physicalLocation", physical);
}

static void add_related(json_t *related, Location location, const char *text) {
  json_t *object = location_object(location);
  json_object_set_new(object, "id", json_integer((json_int_t)json_array_size(related)));
  json_object_set_new(object, "message", text_object(text));
  json_array_append_new(related, object);
}

static json_t *related_locations(const Message *message) {
  json_t *related = json_array();
  for (const Note *note = message->notes; note; note = note->next) {
    add_related(related, note->location, note->text);
  }
  for (const CallSite *site = message->location.inlined_at; site;
       site = site->location.inlined_at) {
    char *text = NULL;
    int size = asprintf(&text, "in '%s', called here", site->callee ? site->callee : "a function");
    add_related(related, site->location, require_memory(size < 0 ? NULL : text));
    free(text);
  }
  return related;
}

static json_t *rule_name(int code) {
  return json_sprintf("GAD%04d", code);
}

static json_t *result_object(const Message *message) {
  const char *level = message->analysis ? "note" : message->is_warning ? "warning" : "error";
  json_t *result = json_pack("{ssso}", "level", level, "message", text_object(message->text));
  if (message->code != 0) {
    json_object_set_new(result, "ruleId", rule_name(message->code));
  }
  if (message->location.file) {
    json_object_set_new(result, "locations", json_pack("[o]", location_object(message->location)));
  }
  json_object_set_new(result, "relatedLocations", related_locations(message));
  if (message->analysis) {
    json_object_set_new(result, "properties", json_pack("{ss}", "analysis", message->analysis));
  }
  return result;
}

static void add_rule(json_t *rules, int code) {
  json_t *name = rule_name(code);
  for (size_t index = 0; index < json_array_size(rules); index++) {
    if (json_equal(json_object_get(json_array_get(rules, index), "id"), name)) {
      json_decref(name);
      return;
    }
  }
  json_t *rule = json_pack("{so}", "id", name);
  const char *entry = catalogue_entry(code);
  if (entry) {
    size_t size = 0;
    const char *title = catalogue_title(entry, &size);
    json_object_set_new(rule, "shortDescription", json_pack("{ss%}", "text", title, size));
    json_object_set_new(rule, "help", json_pack("{ssss}", "text", entry, "markdown", entry));
  }
  json_array_append_new(rules, rule);
}

// One for each line.
static json_t *notifications(const char *output) {
  json_t *list = json_array();
  char *copy = require_memory(strdup(output));
  for (char *rest = copy; rest && *rest;) {
    json_array_append_new(
        list, json_pack("{ssso}", "level", "note", "message", text_object(strsep(&rest, "\n"))));
  }
  free(copy);
  return list;
}

void render_sarif(const Message *messages, size_t count, const char *output, FILE *stream) {
  bool has_errors = false;
  json_t *results = json_array();
  json_t *rules = json_array();
  for (size_t index = 0; index < count; index++) {
    json_array_append_new(results, result_object(&messages[index]));
    has_errors |= !messages[index].analysis;
    if (messages[index].code != 0) {
      add_rule(rules, messages[index].code);
    }
  }
  json_t *tool =
      json_pack("{s{ssssso}}", "driver", "name", "gadc", "version", GADC_VERSION, "rules", rules);
  json_t *run =
      json_pack("{sossso}", "tool", tool, "columnKind", "unicodeCodePoints", "results", results);
  if (output) {
    json_object_set_new(run, "invocations",
                        json_pack("[{sbso}]", "executionSuccessful", !has_errors,
                                  "toolExecutionNotifications", notifications(output)));
  }
  json_t *log = json_pack("{sssss[o]}", "$schema", schema, "version", "2.1.0", "runs", run);
  json_dumpf(require_memory(log), stream, JSON_INDENT(2));
  fputc('\n', stream);
  json_decref(log);
}
