#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/catalogue.h"
#include "diagnostics/diagnostics.h"

static SourceFile source(const char *text) {
  return (SourceFile){"a.c", text, strlen(text)};
}

static Location at(const SourceFile *file, unsigned line, unsigned column) {
  return (Location){file, line, column, NULL};
}

// Destroys the collection. The caller frees the text.
static char *rendered(Diagnostics *diagnostics, DiagnosticsFormat format) {
  // Static, since GCC 12 takes the result for a pointer to this variable.
  static char *text;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  diagnostics_render(diagnostics, format, stream);
  fclose(stream);
  diagnostics_destroy(diagnostics);
  return text;
}

static void expect_text(Diagnostics *diagnostics, const char *expected) {
  char *text = rendered(diagnostics, DIAGNOSTICS_TEXT);
  assert_string_equal(text, expected);
  free(text);
}

// The two lines after the heading.
static void expect_quote(const char *code, unsigned line, unsigned column, const char *expected) {
  SourceFile file = source(code);
  Diagnostics *diagnostics = diagnostics_create();
  report_error(diagnostics, 0, at(&file, line, column), "here");
  char *text = rendered(diagnostics, DIAGNOSTICS_TEXT);
  assert_string_equal(strchr(text, '\n') + 1, expected);
  free(text);
}

static void remark_has_three_parts(void **state) {
  (void)state;
  SourceFile file = source("while (k)\n  k--;\n");
  Diagnostics *diagnostics = diagnostics_create();
  report_remark(diagnostics, 1001, "loop", at(&file, 1, 1), "this loop counts");
  report_note(diagnostics, at(&file, 2, 3), "'%s' changes", "k");
  report_note(diagnostics, at(&file, 1, 1), "fix it");
  assert_int_equal(diagnostics_error_count(diagnostics), 0);
  expect_text(diagnostics, "a.c:1:1: remark: this loop counts [-Rgad-analysis=loop]\n"
                           "    1 | while (k)\n"
                           "      | ^\n"
                           "a.c:2:3: note: 'k' changes\n"
                           "    2 |   k--;\n"
                           "      |   ^\n"
                           "a.c:1:1: note: fix it (GAD1001)\n"
                           "    1 | while (k)\n"
                           "      | ^\n");
}

static void caret_follows_display_columns(void **state) {
  (void)state;
  expect_quote("a\tb", 1, 3, "    1 | a       b\n      |         ^\n");
  expect_quote("\xC3\xA9 = b", 1, 6, "    1 | \xC3\xA9 = b\n      |     ^\n");
  expect_quote("\xE6\x95\xB0=b", 1, 5, "    1 | \xE6\x95\xB0=b\n      |    ^\n");
  expect_quote("\xEF\xBB\xBFint x;", 1, 8, "    1 | int x;\n      |     ^\n");
  expect_quote("a\r\nb c\r\n", 2, 3, "    2 | b c\n      |   ^\n");
  expect_quote("a\rb c", 2, 3, "    2 | b c\n      |   ^\n");
  expect_quote("ab", 1, 99, "    1 | ab\n      |   ^\n");
  expect_quote("ab", 7, 1, "");
}

static void unprintable_bytes_are_spelled_out(void **state) {
  (void)state;
  expect_quote("\033[2J x", 1, 6, "    1 | <U+001B>[2J x\n      |             ^\n");
  expect_quote("\xE9 x", 1, 3, "    1 | <E9> x\n      |      ^\n");
  expect_quote("\xE2\x80\xA8x", 1, 4, "    1 | <U+2028>x\n      |         ^\n");
  SourceFile file = {"two\nlines.c", NULL, 0};
  Diagnostics *diagnostics = diagnostics_create();
  report_error(diagnostics, 0, at(&file, 1, 2), "a %s", "bell\a");
  expect_text(diagnostics, "two<U+000A>lines.c:1:2: error: a bell<U+0007>\n");
}

static void huge_line_is_cut_around_the_caret(void **state) {
  (void)state;
  static char line[100000];
  memset(line, '-', sizeof line - 1);
  line[50000] = 'X';
  SourceFile file = source(line);
  Diagnostics *diagnostics = diagnostics_create();
  report_error(diagnostics, 0, at(&file, 1, 50001), "here");
  char *text = rendered(diagnostics, DIAGNOSTICS_TEXT);
  const char *quote = strchr(text, '\n') + 1, *carets = strchr(quote, '\n') + 1;
  assert_true(strlen(text) < 400);
  assert_int_equal(strchr(quote, 'X') - quote, strchr(carets, '^') - carets);
  free(text);
}

static void messages_are_sorted_and_written_once(void **state) {
  (void)state;
  SourceFile file = {"a.c", NULL, 0};
  CallSite outer = {at(&file, 30, 1), "middle"};
  CallSite inner = {{&file, 20, 1, &outer}, "leaf"};
  Diagnostics *diagnostics = diagnostics_create();
  report_error(diagnostics, 2001, (Location){&file, 9, 1, &inner}, "late");
  report_error(diagnostics, 0, at(&file, 2, 1), "early");
  report_error(diagnostics, 2001, (Location){&file, 9, 1, &outer}, "late");
  expect_text(diagnostics, "a.c:2:1: error: early\n"
                           "a.c:9:1: error: late (GAD2001)\n"
                           "a.c:20:1: note: in 'leaf', called here\n"
                           "a.c:30:1: note: in 'middle', called here\n");
}

static void sarif_has_rules_places_and_notes(void **state) {
  (void)state;
  SourceFile file = {"my dir/\xE9.c", "\xC3\xA9 = b", 6};
  Diagnostics *diagnostics = diagnostics_create();
  report_error(diagnostics, 2200, at(&file, 1, 6), "a \"quoted\" \xE9");
  report_note(diagnostics, at(&file, 1, 1), "a way out");
  char *text = rendered(diagnostics, DIAGNOSTICS_SARIF);
  json_t *log = json_loads(text, 0, NULL);
  const char *version, *rule, *result_rule, *message, *uri, *note;
  int column = 0;
  assert_int_equal(
      json_unpack(log, "{ss s[{s{s{s[{ss}]}} s[{ss s{ss} s[{s{s{ss} s{si}}}] s[{s{ss}}]}]}]}",
                  "version", &version, "runs", "tool", "driver", "rules", "id", &rule, "results",
                  "ruleId", &result_rule, "message", "text", &message, "locations",
                  "physicalLocation", "artifactLocation", "uri", &uri, "region", "startColumn",
                  &column, "relatedLocations", "message", "text", &note),
      0);
  assert_string_equal(version, "2.1.0");
  assert_string_equal(rule, "GAD2200");
  assert_string_equal(result_rule, "GAD2200");
  assert_string_equal(message, "a \"quoted\" <E9>");
  assert_string_equal(uri, "my%20dir/%E9.c");
  assert_int_equal(column, 5);
  assert_string_equal(note, "a way out");
  json_decref(log);
  free(text);
}

static void codes_take_either_spelling(void **state) {
  (void)state;
  assert_int_equal(catalogue_parse_code("GAD2200"), 2200);
  assert_int_equal(catalogue_parse_code("clad1005"), 1005);
  assert_int_equal(catalogue_parse_code("1001"), 1001);
  assert_int_equal(catalogue_parse_code("CLAD1006"), 0);
  assert_int_equal(catalogue_parse_code("GAD10011"), 0);
  assert_null(catalogue_entry(9999));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(remark_has_three_parts),
      cmocka_unit_test(caret_follows_display_columns),
      cmocka_unit_test(unprintable_bytes_are_spelled_out),
      cmocka_unit_test(huge_line_is_cut_around_the_caret),
      cmocka_unit_test(messages_are_sorted_and_written_once),
      cmocka_unit_test(sarif_has_rules_places_and_notes),
      cmocka_unit_test(codes_take_either_spelling),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
