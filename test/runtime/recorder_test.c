// Folding, selection, sampling, passes and the two file formats.
#define GAD_RECORD

#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/records.h"

static Records records;
static const char *const everything = "*";

static gad_recorder *start(gad_recorder_options options) {
  gad_recorder *recorder = create_recorder(&options);
  gad_recorder_use(recorder);
  return recorder;
}

static void report_all_ways(double value) {
  GAD_DIAGNOSTIC("mean", value, GAD_MEAN);
  GAD_DIAGNOSTIC("min", value, GAD_MIN);
  GAD_DIAGNOSTIC("max", value, GAD_MAX);
  GAD_DIAGNOSTIC("sum", value, GAD_SUM);
}

TEST(reducers_fold_and_any_nan_wins) {
  gad_recorder *recorder = start(collect_into(&records, &everything));
  for (long step = 0; step <= 3; step++) {
    const double values[] = {4, -1, 3};
    gad_recorder_begin_step(recorder, step);
    for (long index = 0; index < 3; index++) {
      report_all_ways(index + 1 == step ? NAN : values[index]);
    }
    gad_recorder_flush(recorder);
  }
  assert_int_equal(records.count, 16);
  for (size_t index = 0; index < records.count; index++) {
    const double expected[] = {2, -1, 4, 6};
    assert_true(index < 4 ? records.items[index].value == expected[index]
                          : isnan(records.items[index].value));
    assert_int_equal(records.items[index].count, 3);
    assert_string_equal(records.items[index].split, "train");
  }
  assert_int_equal(gad_recorder_destroy(recorder, NULL), GAD_OK);
  assert_null(gad_recorder_use(NULL));
}

TEST(metadata_in_any_order_identifies_a_series) {
  gad_recorder *recorder = start(collect_into(&records, &everything));
  char side[] = "left";
  assert_int_equal(GAD_DIAGNOSTIC("r", 7, GAD_MEAN, "sensor", 2, "side", side) / 2, 3);
  GAD_DIAGNOSTIC("r", 100, GAD_MEAN, "sensor", "2", "side", "left");
  const gad_meta meta[] = {{"side", "left", 0}, {"sensor", NULL, 2}};
  gad_record_folded(GAD_PROBE_DIAGNOSTIC, "r", 5, 3, GAD_MEAN, meta, 2);
  gad_record_folded(GAD_PROBE_DIAGNOSTIC, "r", NAN, 0, GAD_MEAN, meta, 2);
  gad_recorder_flush(recorder);
  assert_int_equal(records.count, 2);
  const Record *record =
      get_record(&records, 0, "diagnostics/r", "{\"sensor\":2,\"side\":\"left\"}");
  assert_true(record->value == 3 && record->count == 4);
  gad_recorder_destroy(recorder, NULL);
}

TEST(diagnostics_are_selected_and_sampled_but_metrics_are_not) {
  gad_recorder_options options = collect_into(&records, &(const char *){"fit/*"});
  options.every = 3;
  gad_recorder *recorder = start(options);
  for (long step = 0; step < 7; step++) {
    gad_recorder_begin_step(recorder, step);
    assert_int_equal(gad_wants_tap("fit/a"), step % 3 == 0);
    GAD_DIAGNOSTIC("fit/deep/er", 1, GAD_SUM);
    gad_record("other", 1, GAD_SUM, NULL, 0);
    GAD_METRIC("loss", 1, GAD_SUM);
    gad_recorder_flush(recorder);
    assert_int_equal(find_record(&records, step, "diagnostics/fit/deep/er", "{}") != NULL,
                     step % 3 == 0);
    get_record(&records, step, "loss", "{}");
  }
  assert_int_equal(records.count, 10);
  gad_recorder_destroy(recorder, NULL);
}

static int batch(void *failing, size_t index) {
  assert_false(gad_wants_tap("batch"));
  if (index != 1) {
    GAD_DIAGNOSTIC("batch", index, GAD_MEAN);
  }
  return failing && index == 2;
}

TEST(a_pass_folds_its_batches_apart_from_the_step) {
  gad_recorder_options options = collect_into(&records, &everything);
  gad_recorder *recorder = start(options);
  gad_error error;
  gad_recorder_begin_step(recorder, 5);
  GAD_DIAGNOSTIC("batch", 100, GAD_MEAN);
  assert_int_equal(gad_evaluate(recorder, 4, batch, recorder, &error), GAD_ERROR_CALLBACK);
  assert_contains(error.message, "batch 2");
  assert_int_equal(gad_evaluate(recorder, 4, batch, NULL, &error), GAD_OK);
  gad_recorder_flush(recorder);
  assert_int_equal(records.count, 2);
  assert_string_equal(records.items[0].split, "eval");
  assert_near(records.items[0].value, 5.0 / 3, 0);
  assert_true(records.items[1].value == 100 && records.items[1].step == 5);
  gad_recorder_destroy(recorder, NULL);
}

static void *report_elsewhere(void *unused) {
  GAD_METRIC("thread", 1, GAD_SUM);
  return unused;
}

TEST(the_current_recorder_belongs_to_one_thread) {
  gad_recorder *recorder = start(collect_into(&records, &everything));
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, report_elsewhere, NULL), 0);
  pthread_join(thread, NULL);
  gad_recorder_flush(recorder);
  assert_int_equal(records.count, 0);
  gad_recorder_destroy(recorder, NULL);
}

TEST(misuse_is_reported_selected_or_not) {
  gad_recorder_options options = collect_into(&records, NULL);
  options.capacity = 2;
  gad_recorder *recorder = start(options);
  gad_reducer missing;
  memset(&missing, 0, sizeof missing);
  assert_int_equal(gad_record("a", 1, GAD_MIN, NULL, 0), GAD_OK);
  assert_int_equal(gad_record("a", 1, GAD_MAX, &(gad_meta){"k", NULL, 1}, 1), GAD_ERROR_REDUCER);
  assert_int_equal(gad_record("b", 1, missing, NULL, 0), GAD_ERROR_REDUCER);
  assert_int_equal(gad_record(NULL, 1, GAD_MIN, NULL, 0), GAD_ERROR_INVALID);
  const gad_meta twice[] = {{"k", NULL, 1}, {"k", NULL, 2}};
  assert_int_equal(gad_record_metric("c", 1, GAD_MIN, twice, 2), GAD_ERROR_INVALID);
  char huge[2000] = {0};
  assert_int_equal(gad_record_metric(memset(huge, 'x', sizeof huge - 1), 1, GAD_MIN, NULL, 0),
                   GAD_ERROR_INVALID);
  for (int index = 0; index < 5; index++) {
    GAD_METRIC("many", 1, GAD_SUM, "index", index);
  }
  assert_int_equal(gad_recorder_dropped(recorder), 3);
  gad_error error;
  assert_int_equal(gad_recorder_destroy(recorder, &error), GAD_ERROR_REDUCER);
  assert_contains(error.message, "'a': it was recorded before with another reducer");

  options.every = 0;
  assert_null(gad_recorder_create(&options, &error));
  assert_contains(error.message, "every");
  options.every = 1;
  options.path = "no-such-folder/out.csv";
  assert_null(gad_recorder_create(&options, &error));
  assert_contains(error.message, "cannot create 'no-such-folder/out.csv'");
}

static gad_recorder *start_file(const char *path) {
  gad_recorder_options options = collect_into(&records, &everything);
  options.path = path;
  options.on_record = NULL;
  return start(options);
}

// Also removes the file.
static char *read_file(const char *path) {
  static char text[1 << 16];
  FILE *file = fopen(path, "r");
  require(file, "cannot open %s", path);
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  remove(path);
  return text;
}

static json_t *parse_lines(const char *text) {
  json_t *lines = json_array();
  for (const char *end; *text; text = end + 1) {
    end = strchr(text, '\n');
    require(end, "the last record is cut short: %s", text);
    json_t *line = json_loadb(text, (size_t)(end - text), 0, NULL);
    require(line, "not JSON: %s", text);
    json_array_append_new(lines, line);
  }
  return lines;
}

TEST(json_lines_keep_text_and_numbers_exact) {
  const double values[] = {0.1, 1.0 / 3, DBL_MAX, DBL_TRUE_MIN, -1e22, NAN, INFINITY, -INFINITY};
  const char *awkward = "=a\"b\\\n\t\xc3\xa9";
  gad_recorder *recorder = start_file("exact.jsonl");
  for (size_t index = 0; index < COUNT(values); index++) {
    GAD_METRIC(awkward, values[index], GAD_MAX, awkward, "bad \xff byte");
    gad_recorder_flush(recorder);
  }
  assert_int_equal(gad_recorder_destroy(recorder, NULL), GAD_OK);
  json_t *lines = parse_lines(read_file("exact.jsonl"));
  assert_int_equal(json_array_size(lines), COUNT(values));
  for (size_t index = 0; index < COUNT(values); index++) {
    const char *name, *split, *reducer, *text, *words[] = {"NaN", "Inf", "-Inf"};
    json_t *value;
    int step, count;
    assert_int_equal(json_unpack(json_array_get(lines, index), "{s:i,s:s,s:s,s:s,s:o,s:i,s:{s:s}!}",
                                 "step", &step, "name", &name, "split", &split, "reducer", &reducer,
                                 "value", &value, "count", &count, "meta", awkward, &text),
                     0);
    assert_string_equal(name, awkward);
    assert_string_equal(reducer, "max");
    assert_string_equal(text, "bad \xef\xbf\xbd byte");
    if (index < 5) {
      assert_near(json_number_value(value), values[index], 0);
    } else {
      assert_string_equal(json_string_value(value), words[index - 5]);
    }
  }
  json_decref(lines);
}

TEST(csv_quotes_text_and_disarms_formulas) {
  gad_recorder *recorder = start_file("quoted.csv");
  GAD_METRIC("=1+\"2\",\n", -0.5, GAD_SUM, "k", "=v");
  GAD_DIAGNOSTIC("plain", NAN, GAD_MIN);
  gad_recorder_flush(recorder);
  gad_recorder_destroy(recorder, NULL);
  assert_string_equal(read_file("quoted.csv"),
                      "step,name,split,reducer,value,count,meta\n"
                      "0,\"'=1+\"\"2\"\",\n\",train,sum,-0.5,1,\"{\"\"k\"\":\"\"=v\"\"}\"\n"
                      "0,\"diagnostics/plain\",train,min,NaN,1,\"{}\"\n");
}

// Writes from a child process, which either runs into a file size limit or kills itself.
static void write_in_child(const char *path, bool limited) {
  gad_recorder *recorder = start_file(path);
  if (limited) {
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
  }
  for (int step = 0; step < 50; step++) {
    gad_recorder_flush(recorder);
    GAD_METRIC("loss", step, GAD_MEAN);
  }
  if (!limited) {
    raise(SIGKILL);
  }
  gad_error error;
  _exit(gad_recorder_destroy(recorder, &error) == GAD_ERROR_IO && strstr(error.message, path) ? 0
                                                                                              : 1);
}

TEST(a_full_disk_or_a_kill_leaves_whole_records) {
  for (int limited = 0; limited <= 1; limited++) {
    pid_t child = fork();
    if (child == 0) {
      write_in_child("cut.jsonl", limited);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(limited ? status == 0 : WIFSIGNALED(status));
    json_t *lines = parse_lines(read_file("cut.jsonl"));
    assert_int_equal(json_array_size(lines), limited ? 11 : 49);
    json_decref(lines);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reducers_fold_and_any_nan_wins),
      cmocka_unit_test(metadata_in_any_order_identifies_a_series),
      cmocka_unit_test(diagnostics_are_selected_and_sampled_but_metrics_are_not),
      cmocka_unit_test(a_pass_folds_its_batches_apart_from_the_step),
      cmocka_unit_test(the_current_recorder_belongs_to_one_thread),
      cmocka_unit_test(misuse_is_reported_selected_or_not),
      cmocka_unit_test(json_lines_keep_text_and_numbers_exact),
      cmocka_unit_test(csv_quotes_text_and_disarms_formulas),
      cmocka_unit_test(a_full_disk_or_a_kill_leaves_whole_records),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
