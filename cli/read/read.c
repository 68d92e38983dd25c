/* Finds out what a file is, and hands it to its reader. */
#include "read/read.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "read/bounds.h"
#include "read/format.h"
#include "read/scan.h"

/* Enough to judge a first line that starts at the very end of the preamble. */
#define PEEK_SIZE (UT_MIB / 16)

static const struct ut_line_format *const line_formats[] = {
    &ut_mesa_text_format,
    &ut_mesa_csv_format,
    &ut_mesa_json_format,
};

static struct ut_text take_line(struct ut_text *rest)
{
    size_t size = 0;
    while (size < rest->size && !memchr("\n\r", rest->data[size], sizeof("\n\r")))
        size++;
    return ut_take(rest, size);
}

/* Moves the input to the first line of a trace. NULL where there is none. */
static const struct ut_line_format *find_trace(struct ut_read_job *job, struct ut_text head)
{
    struct ut_text rest = head;
    while (rest.size && head.size - rest.size <= UT_LIMIT_PREAMBLE) {
        ut_take_prefix(&rest, UT_BYTE_ORDER_MARK);
        struct ut_text line = take_line(&rest);
        for (size_t i = 0; line.size && i < UT_COUNT(line_formats); i++) {
            if (line_formats[i]->starts_at(line, rest)) {
                bool has_feed = memchr(rest.data, '\n', rest.size);
                job->line_break = !has_feed && ut_starts_with(rest, UT_TEXT("\r")) ? '\r' : '\n';
                ut_input_skip_preamble(job->input, (size_t)(line.data - head.data));
                return line_formats[i];
            }
        }
        ut_take(&rest, UT_MIN(rest.size, 1));
    }
    return NULL;
}

static void refuse(struct ut_input *input, struct ut_text head)
{
    if (head.size == 0) {
        ut_input_fail(input, "not a trace: it is empty");
    } else if (ut_starts_with(head, UT_TEXT("\xff\xfe")) ||
               ut_starts_with(head, UT_TEXT("\xfe\xff"))) {
        ut_input_fail(input, "the text is UTF-16; save it as UTF-8, or use iconv -f UTF-16");
    } else if (memmem(head.data, head.size, "\"ph\":", strlen("\"ph\":"))) {
        ut_input_fail(input, "other text comes before what looks like Chrome's JSON; remove it, so "
                             "that the file starts with [ or {");
    } else {
        ut_input_fail(input,
                      "not a trace: no Perfetto packet or Chrome JSON at byte 0, and no start of "
                      "Mesa's text, CSV or JSON in the first %zu bytes",
                      UT_MIN(head.size, UT_LIMIT_PREAMBLE));
    }
}

/* Returns the format's name, or NULL. */
static const char *read_any_format(struct ut_read_job *job)
{
    struct ut_input *input = job->input;
    ut_input_fill(input, UT_LIMIT_PREAMBLE + PEEK_SIZE);
    if (input->failed)
        return NULL;

    struct ut_text head = {input->at, ut_input_available(input)};
    enum ut_likeness perfetto = ut_perfetto_likeness(head);
    enum ut_likeness chrome = perfetto == UT_CERTAIN ? UT_UNLIKE : ut_chrome_likeness(head);
    const struct ut_line_format *format =
        perfetto == UT_CERTAIN || chrome == UT_CERTAIN ? NULL : find_trace(job, head);
    if (format) {
        format->read(job);
        return format->name;
    }
    if (chrome > perfetto) {
        ut_chrome_read(job);
        return "Chrome JSON";
    }
    if (perfetto != UT_UNLIKE) {
        ut_perfetto_read(job);
        return "Perfetto";
    }
    refuse(input, head);
    return NULL;
}

static enum ut_file_kind kind_of_head(struct ut_text head)
{
    if (ut_starts_with(head, UT_TEXT("\177ELF")) || ut_starts_with(head, UT_TEXT("#!")))
        return UT_FILE_PROGRAM;
    /* A page may quote a trace. */
    if (ut_starts_with(head, UT_TEXT("<!")))
        return UT_FILE_OTHER;
    const enum ut_likeness perfetto = ut_perfetto_likeness(head);
    struct ut_input input = {.at = head.data};
    if (perfetto != UT_CERTAIN && (ut_chrome_likeness(head) == UT_CERTAIN ||
                                   find_trace(&(struct ut_read_job){.input = &input}, head)))
        return UT_FILE_TEXT_TRACE;
    return perfetto == UT_UNLIKE ? UT_FILE_OTHER : UT_FILE_PERFETTO;
}

enum ut_file_kind ut_file_kind_of(const char *path)
{
    struct stat status;
    gzFile file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? gzopen(path, "re") : NULL;
    if (!file)
        return UT_FILE_OTHER;
    char *head = malloc(UT_LIMIT_PREAMBLE + PEEK_SIZE);
    const int size = head ? gzread(file, head, UT_LIMIT_PREAMBLE + PEEK_SIZE) : 0;
    const enum ut_file_kind kind =
        size > 0 ? kind_of_head((struct ut_text){head, (size_t)size}) : UT_FILE_OTHER;
    free(head);
    gzclose(file);
    return kind;
}

bool ut_read_trace(const char *path, const struct ut_read_options *options, struct ut_sink *sink,
                   struct ut_read_result *result)
{
    struct ut_input input;
    struct ut_read_job job = {.input = &input,
                              .sink = sink,
                              .wants_args = options->wants_args,
                              .wants_flows = options->wants_flows,
                              .wants_arg = options->wants_arg};
    result->format = ut_input_open(&input, path, options->progress) ? read_any_format(&job) : NULL;
    result->truncated = input.truncated;
    result->damaged = input.damaged;
    ut_input_close(&input);
    return !input.failed;
}
