/* What each reader provides. */
#pragma once

#include "model/sink.h"
#include "read/input.h"

struct ut_read_job {
    struct ut_input *input; /* at the start of the trace */
    struct ut_sink *sink;
    bool wants_args, wants_flows;
    bool (*wants_arg)(struct ut_text name);
    char line_break;
};

/* A format that is made of lines. */
struct ut_line_format {
    const char *name;

    /* Whether such a trace starts with `line`. What follows it is in `rest`, for a peek. */
    bool (*starts_at)(struct ut_text line, struct ut_text rest);

    /* Reads to the end, or until it has refused the input. */
    void (*read)(const struct ut_read_job *job);
};

extern const struct ut_line_format ut_mesa_text_format, ut_mesa_csv_format, ut_mesa_json_format;

enum ut_likeness {
    UT_UNLIKE,
    UT_POSSIBLE, /* it starts like such a trace, but so might a log that holds another */
    UT_CERTAIN,
};

/* How much the start of a file looks like a Perfetto trace. */
enum ut_likeness ut_perfetto_likeness(struct ut_text head);

void ut_perfetto_read(const struct ut_read_job *job);

/* The same two for Chrome's JSON format. */
enum ut_likeness ut_chrome_likeness(struct ut_text head);
void ut_chrome_read(const struct ut_read_job *job);
