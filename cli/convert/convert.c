/* utrace convert: any trace that can be read, into a Perfetto file. */
#include <stdio.h>
#include <unistd.h>

#include "base/file_name.h"
#include "base/log.h"
#include "commands.h"
#include "convert/replacement.h"
#include "options.h"
#include "perfetto/encoder.h"
#include "perfetto/file.h"
#include "read/read.h"

static const char help[] =
    "Usage: utrace convert TRACE -o FILE.pftrace\n"
    "\n"
    "Turns a trace in Mesa's text, CSV or JSON format, or in Chrome's JSON format, into a file\n"
    "for https://ui.perfetto.dev. TRACE may be compressed with gzip; - is standard input.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE  The file to write. A name that ends in .gz is compressed; - is\n"
    "                     standard output. An earlier file is replaced only on success.\n"
    "  -h, --help         Show this help\n"
    "\n"
    "Examples:\n"
    "  utrace convert game.csv -o game.pftrace\n"
    "  MESA_GPU_TRACES=print ./game | utrace convert - -o game.pftrace.gz\n";

/* A `path` of NULL is standard output. */
static bool write_trace(const char *trace, const char *path, struct ut_read_result *result)
{
    struct ut_output *output = ut_output_open(path, 0);
    if (!output)
        return false;
    struct ut_sink *sink = ut_perfetto_file_create(output);
    if (!sink) {
        ut_log("out of memory");
        return false;
    }
    bool was_read = ut_read_trace(
        trace, &(struct ut_read_options){.wants_args = true, .wants_flows = true}, sink, result);
    if (!was_read || result->truncated || result->damaged)
        ut_encoder_note_incomplete(sink);
    return sink->close(sink, UT_LEAVE_OPEN) == 0 && was_read;
}

static bool convert_to_file(const char *trace, const char *path)
{
    if (!ut_output_spares_trace(path, trace) || !ut_may_write_trace(path))
        return false;
    const char *temporary = ut_replacement_begin(path);
    struct ut_read_result result;
    if (!temporary || !write_trace(trace, temporary, &result)) {
        ut_replacement_discard();
        if (temporary)
            ut_log("nothing was written to %s", path);
        return false;
    }
    if (!ut_replacement_commit())
        return false;
    ut_log("converted %s to %s; open it at https://ui.perfetto.dev", result.format, path);
    return true;
}

static int convert(const char *trace, const char *output)
{
    struct ut_read_result result;
    if (strcmp(output, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return ut_usage_error("a Perfetto file is binary; redirect it, or name a file");
        return write_trace(trace, NULL, &result) ? UT_EXIT_OK : UT_EXIT_FAILURE;
    }
    struct ut_bytes path = {0};
    ut_file_name_expand(&path, output, 0);
    if (path.failed)
        ut_log("out of memory");
    bool converted = !path.failed && convert_to_file(trace, path.data);
    ut_bytes_fini(&path);
    return converted ? UT_EXIT_OK : UT_EXIT_FAILURE;
}

int ut_convert_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *output = "";
    for (int option; (option = ut_next_option(argc, argv, "o:h", options)) != UT_OPTIONS_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return UT_EXIT_OK;
        }
        if (option != 'o')
            return UT_EXIT_USAGE;
        output = optarg;
    }
    if (argc - optind != 1)
        return ut_usage_error("convert takes one trace");
    if (!*output)
        return ut_usage_error("convert needs an output: -o FILE.pftrace");
    return convert(argv[optind], output);
}
