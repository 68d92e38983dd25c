/* Writes the events on standard input into the Perfetto file argv[1]. Each line is an event's type
 * or "track", "flush" or "close", then tab-separated KEY=VALUE pairs; other keys are arguments.
 * A number's key is NAME:TYPE or NAME:TYPE:UNIT, in the words of a schema, and so is a role.
 * With argv[2], the allocation with that index fails. Prints what the file lacks, and how many
 * allocations there were. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../support/failing_allocator.h"
#include "base/macros.h"
#include "perfetto/encoder.h"
#include "perfetto/file.h"

static const char *const types[] = {
    [UT_EVENT_BEGIN] = "begin",         [UT_EVENT_END] = "end",
    [UT_EVENT_INSTANT] = "instant",     [UT_EVENT_RANGE] = "range",
    [UT_EVENT_COUNTER] = "counter",     [UT_EVENT_FRAME] = "frame",
    [UT_EVENT_LOSS] = "loss",           [UT_EVENT_UNMATCHED] = "unmatched",
    [UT_EVENT_HANG] = "hang",           [UT_EVENT_TRACK_RENAMED] = "renamed",
    [UT_EVENT_TRACK_END] = "track_end", [UT_EVENT_ARGS] = "args",
};

static struct ut_track tracks[1024];
static char track_names[UT_COUNT(tracks)][64];

struct line {
    struct ut_event event;
    struct ut_track track;
    struct ut_arg args[16];
};

static enum u_trace_role role_of(const char *word)
{
    enum u_trace_role role = U_TRACE_ROLE_NONE;
    while (strcmp(word, ut_role_word(role)) != 0)
        role++;
    return role;
}

static struct ut_arg arg_of(char *key, const char *value)
{
    struct ut_arg arg = {.name = ut_text_of(strsep(&key, ":"))};
    if (!key || strcmp(key, "text") == 0)
        return ut_text_arg(arg.name, ut_text_of(value));
    for (const char *type = strsep(&key, ":"); strcmp(type, ut_value_type_word(arg.type)) != 0;)
        arg.type++;
    while (key && strcmp(key, ut_unit_word(arg.unit)) != 0)
        arg.unit++;
    if (!ut_notation_scan(ut_text_of(value), arg.notation, arg.type, &arg.number))
        abort();
    if (arg.unit == U_TRACE_UNIT_ID)
        arg.notation = UT_NOTATION_HEX;
    return arg;
}

static void set(struct line *line, char *key, const char *value)
{
    struct ut_event *event = &line->event;
    uint64_t number = strtoull(value, NULL, 10);
#define FIELD(name, place, from)  \
    if (strcmp(key, name) == 0) { \
        (place) = (from);         \
        return;                   \
    }
    FIELD("on", line->track.index, (uint32_t)number)
    FIELD("kind", line->track.kind, (enum ut_track_kind)number)
    FIELD("uuid", line->track.uuid, number)
    FIELD("pid", line->track.pid, (int32_t)number)
    FIELD("tid", line->track.tid, (int32_t)number)
    FIELD("level", line->track.level, (enum ut_track_level)number)
    FIELD("estimated", line->track.clock_estimated, number)
    FIELD("at", event->time_ns, number)
    FIELD("name", event->name.text, ut_text_of(value))
    FIELD("id", event->name.id, (uint32_t)number)
    FIELD("format", event->format.text, ut_text_of(value))
    FIELD("format_id", event->format.id, (uint32_t)number)
    FIELD("role", event->role, role_of(value))
    FIELD("dur", event->duration_ns, number)
    FIELD("flow", event->flow_id, number)
    FIELD("submission", event->submission_id, number)
    FIELD("count", event->count, number)
    FIELD("value", event->value, strtod(value, NULL))
    FIELD("depth", event->depth, (uint32_t)number)
    FIELD("frame", event->frame, (uint32_t)number)
    line->args[event->arg_count++] = arg_of(key, value);
}

static void define_track(struct line *line)
{
    struct ut_text name = line->event.name.text;
    char *copy = track_names[line->track.index];
    if (name.size)
        memcpy(copy, name.data, name.size);
    line->track.name = (struct ut_text){copy, name.size};
    line->track.process_uuid = UINT64_C(0xf000000000000000) + (uint64_t)line->track.pid;
    line->track.process_name = UT_TEXT("game");
    tracks[line->track.index] = line->track;
}

static uint64_t replay(struct ut_sink *sink)
{
    static char text[1 << 20];
    uint64_t end_ns = UT_LEAVE_OPEN;
    while (fgets(text, sizeof(text), stdin)) {
        struct line line = {.event = {.depth = UT_NO_DEPTH, .frame = UT_NO_FRAME}};
        char *rest = text;
        const char *type = strsep(&rest, "\t\n");
        for (char *value; (value = strsep(&rest, "\t\n")) && *value;) {
            char *key = strsep(&value, "=");
            set(&line, key, value ? value : "");
        }
        line.event.track = &tracks[line.track.index];
        line.event.args = line.args;
        if (strcmp(type, "track") == 0)
            define_track(&line);
        else if (strcmp(type, "flush") == 0)
            sink->flush(sink);
        else if (strcmp(type, "close") == 0)
            end_ns = line.event.time_ns;
        for (size_t i = 0; i < UT_COUNT(types); i++) {
            line.event.type = (enum ut_event_type)i;
            if (strcmp(type, types[i]) == 0)
                sink->write(sink, &line.event);
        }
    }
    return end_ns;
}

int main(int argc, char **argv)
{
    struct ut_output *output = ut_output_open(argv[1], 0);
    long failing = argc > 2 ? strtol(argv[2], NULL, 10) + 1 : 0;
    fail_allocations(failing, failing);
    struct ut_sink *sink = output ? ut_perfetto_file_create(output) : NULL;
    if (!sink)
        return 3;
    uint64_t end_ns = replay(sink);
    sink->flush(sink);
    printf("%" PRIu64 " %ld\n", ut_encoder_losses(sink).count, allocation_count());
    return sink->close(sink, end_ns) != 0;
}
