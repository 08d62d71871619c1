#include "recorder/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recorder/series.h"
#include "support/error.h"

enum { MAX_RECORD_SIZE = 6 * MAX_KEY_SIZE + 256, BUFFER_SIZE = 1 << 16 };

enum { FIELD_COUNT = 7 };

// Both formats hold the same fields in the same order.
typedef struct Format {
  const char *heading;
  const char *leads[FIELD_COUNT]; // What comes before each field.
  const char *ending;
  void (*add_string)(Text *text, const char *string);
  void (*add_word)(Text *text, const char *word); // One of ours, with nothing to escape.
  void (*add_object)(Text *text, const char *json);
} Format;

// Quoted as in RFC 4180. A spreadsheet would run even a quoted field that starts like a formula, so
// such a field gains an apostrophe. So does one that starts with an apostrophe, to stay reversible.
static void add_csv_text(Text *text, const char *string) {
  gad_text_add(text, *string && strchr("=+-@\t\r'", *string) ? "\"'" : "\"");
  for (; *string; string++) {
    gad_text_add_bytes(text, string, 1);
    gad_text_add(text, *string == '"' ? "\"" : "");
  }
  gad_text_add(text, "\"");
}

static const Format csv = {.heading = "step,name,split,reducer,value,count,meta\n",
                           .leads = {"", ",", ",", ",", ",", ",", ","},
                           .ending = "\n",
                           .add_string = add_csv_text,
                           .add_word = gad_text_add,
                           .add_object = add_csv_text};

static const Format json_lines = {
    .heading = "",
    .leads = {"{\"step\":", ",\"name\":", ",\"split\":", ",\"reducer\":", ",\"value\":",
              ",\"count\":", ",\"meta\":"},
    .ending = "}\n",
    .add_string = gad_text_add_json_string,
    .add_word = gad_text_add_json_string,
    .add_object = gad_text_add};

struct Writer {
  int descriptor;
  const Format *format;
  bool keeps_earlier; // The file is not empty, and no step or pass has replaced it yet.
  int failure;        // An errno.
  off_t size;         // Of the whole records in the file.
  Text pending;
  char buffer[BUFFER_SIZE];
  char path[];
};

static void write_pending(Writer *writer) {
  if (writer->keeps_earlier && ftruncate(writer->descriptor, 0) != 0) {
    writer->failure = errno;
  }
  writer->keeps_earlier = false;
  const char *next = writer->pending.data;
  size_t remaining = writer->pending.length;
  while (remaining > 0 && !writer->failure) {
    ssize_t written = write(writer->descriptor, next, remaining);
    if (written > 0) {
      next += written;
      remaining -= (size_t)written;
    } else if (written == 0 || errno != EINTR) {
      writer->failure = written == 0 ? EIO : errno;
      // A pipe cannot be cut back, and the write's failure is the one to report.
      int ignored = ftruncate(writer->descriptor, writer->size);
      (void)ignored;
    }
  }
  writer->size += (off_t)writer->pending.length;
  writer->pending = gad_text_in(writer->buffer, sizeof writer->buffer);
}

static gad_code report_failure(const Writer *writer, gad_error *error) {
  return writer->failure ? gad_fail(error, GAD_ERROR_IO, "cannot write '%s': %s", writer->path,
                                    strerror(writer->failure))
                         : GAD_OK;
}

gad_code gad_writer_flush(Writer *writer, gad_error *error) {
  write_pending(writer);
  return report_failure(writer, error);
}

gad_code gad_writer_close(Writer *writer, gad_error *error) {
  if (!writer->keeps_earlier) {
    write_pending(writer);
  }
  if (close(writer->descriptor) != 0 && !writer->failure) {
    writer->failure = errno;
  }
  gad_code code = report_failure(writer, error);
  free(writer);
  return code;
}

Writer *gad_writer_open(const char *path, gad_format format, gad_error *error) {
  size_t length = strlen(path);
  Writer *writer = calloc(1, sizeof *writer + length + 1);
  if (!writer) {
    return gad_out_of_memory(error, "a recorder");
  }
  memcpy(writer->path, path, length + 1);
  writer->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (writer->descriptor < 0) {
    gad_fail(error, GAD_ERROR_IO, "cannot create '%s': %s", path, strerror(errno));
    free(writer);
    return NULL;
  }
  bool named_csv = length >= 4 && strcmp(path + length - 4, ".csv") == 0;
  bool is_csv = format == GAD_FORMAT_CSV || (format == GAD_FORMAT_AUTO && named_csv);
  writer->format = is_csv ? &csv : &json_lines;
  writer->pending = gad_text_in(writer->buffer, sizeof writer->buffer);
  gad_text_add(&writer->pending, writer->format->heading);
  struct stat facts;
  writer->keeps_earlier =
      fstat(writer->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
  if (!writer->keeps_earlier && gad_writer_flush(writer, error) != GAD_OK) {
    gad_writer_close(writer, error);
    return NULL;
  }
  return writer;
}

static void add_value(Text *text, double value, const Format *format) {
  if (isfinite(value)) {
    gad_text_add_number(text, value);
  } else {
    format->add_word(text, isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf");
  }
}

// Begins the next field, and returns where to write it.
static Text *field(Writer *writer, const char *const **lead) {
  gad_text_add(&writer->pending, *(*lead)++);
  return &writer->pending;
}

void gad_writer_add(Writer *writer, const gad_series_record *record) {
  if (writer->pending.length + MAX_RECORD_SIZE > BUFFER_SIZE) {
    write_pending(writer);
  }
  const Format *format = writer->format;
  const char *const *lead = format->leads;
  gad_text_add_integer(field(writer, &lead), record->step);
  format->add_string(field(writer, &lead), record->name);
  format->add_word(field(writer, &lead), record->split);
  format->add_word(field(writer, &lead), gad_reducer_name(record->reducer));
  add_value(field(writer, &lead), record->value, format);
  gad_text_add_integer(field(writer, &lead), (long long)record->count);
  format->add_object(field(writer, &lead), record->meta);
  gad_text_add(&writer->pending, format->ending);
}
