/* dump_events TRACE [--no-args]: prints what the readers make of a trace, as lines of JSON. */
#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "read/read.h"

static void print_text(const char *before, struct ut_text text)
{
    struct ut_bytes escaped = {0};
    ut_escape_json(&escaped, text);
    printf("%s\"%.*s\"", before, (int)escaped.size, escaped.size ? escaped.data : "");
    ut_bytes_fini(&escaped);
}

static void print_number(const char *key, uint64_t value)
{
    printf(", \"%s\": %" PRIu64, key, value);
}

/* Each value as it is shown, and then each number's type, unit and value. */
static void print_args(const struct ut_event *event)
{
    struct ut_bytes scratch = {0};
    printf(", \"args\": {");
    for (uint32_t i = 0; i < event->arg_count; i++) {
        print_text(i ? ", " : "", event->args[i].name);
        print_text(": ", ut_arg_text(&event->args[i], &scratch));
    }
    printf("}, \"numbers\": {");
    for (uint32_t i = 0, count = 0; i < event->arg_count; i++) {
        struct ut_arg arg = event->args[i];
        if (arg.type == U_TRACE_VALUE_TEXT)
            continue;
        print_text(count++ ? ", " : "", arg.name);
        printf(": [\"%s\", \"%s\"", ut_value_type_word(arg.type), ut_unit_word(arg.unit));
        arg.value.size = 0;
        arg.notation = (struct ut_notation){0};
        print_text(", ", ut_arg_text(&arg, &scratch));
        printf("]");
    }
    printf("}");
    ut_bytes_fini(&scratch);
}

static void print_named(const struct ut_event *event)
{
    print_text(", \"name\": ", event->name.text);
    print_text(", \"format\": ", event->format.text);
    print_text(", \"role\": ", ut_text_of(ut_role_word(event->role)));
    print_number("id", event->name.id);
    print_number("flow", event->flow_id);
    print_number("submission", event->submission_id);
    print_args(event);
}

static void print_event(struct ut_sink *sink, const struct ut_event *event)
{
    static const char *const types[] = {"begin",   "end",     "instant",   "range",
                                        "counter", "frame",   "loss",      "unmatched",
                                        "hang",    "renamed", "track_end", "args"};
    static const char *const kinds[] = {"thread", "named", "counter", "queue", "process"};
    (void)sink;
    enum ut_event_type type = event->type;
    const struct ut_track *track = event->track;
    printf("{\"type\": \"%s\", \"kind\": \"%s\"", types[type], kinds[track->kind]);
    print_text(", \"track\": ", track->name);
    print_text(", \"process\": ", track->process_name);
    print_number("index", track->index);
    print_number("pid", (uint64_t)track->pid);
    print_number("tid", (uint64_t)track->tid);
    print_number("estimated", track->clock_estimated);
    print_number("time", event->time_ns);

    if (type == UT_EVENT_BEGIN || type == UT_EVENT_INSTANT || type == UT_EVENT_RANGE ||
        type == UT_EVENT_HANG)
        print_named(event);
    if (type == UT_EVENT_ARGS)
        print_args(event);
    if (type == UT_EVENT_UNMATCHED)
        print_text(", \"name\": ", event->name.text);
    if (type == UT_EVENT_RANGE) {
        print_number("duration", event->duration_ns);
        print_number("depth", event->depth);
    }
    if (type == UT_EVENT_RANGE || type == UT_EVENT_FRAME)
        print_number("frame", event->frame);
    if (type == UT_EVENT_LOSS || type == UT_EVENT_UNMATCHED)
        print_number("count", event->count);
    if (type == UT_EVENT_COUNTER)
        printf(", \"value\": %.17g", event->value);
    puts("}");
}

int main(int argc, char **argv)
{
    struct ut_sink sink = {.write = print_event};
    struct ut_read_result result;
    if (!ut_read_trace(argv[1],
                       &(struct ut_read_options){.wants_args = argc < 3, .wants_flows = argc < 3},
                       &sink, &result))
        return 3; /* apart from a sanitizer's 1 */
    printf("{\"format\": \"%s\", \"truncated\": %s}\n", result.format,
           result.truncated ? "true" : "false");
    return 0;
}
