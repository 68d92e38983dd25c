#include "fuzz.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "perfetto/file.h"
#include "read/read.h"
#include "report/summary.h"

struct checker {
    struct ut_sink sink;
    struct ut_sink *next;
    uint64_t *name_hashes;          /* by id */
    const struct ut_track **tracks; /* by index */
    size_t name_capacity, track_capacity, live_tracks;
    uint64_t range_count, range_sum;
};

/* Also has the sanitizer check every byte. */
static uint64_t hash_of(struct ut_text text)
{
    return ut_hash_bytes(text.data, text.size, 0) | 1;
}

static void check_name(struct checker *checker, struct ut_name name)
{
    uint64_t hash = hash_of(name.text);
    if (name.id && UT_ARRAY_RESERVE(checker->name_hashes, checker->name_capacity, name.id + 1)) {
        assert(!checker->name_hashes[name.id] || checker->name_hashes[name.id] == hash);
        checker->name_hashes[name.id] = hash;
    }
}

static void check_track(struct checker *checker, const struct ut_event *event)
{
    const struct ut_track *track = event->track;
    hash_of(track->name);
    hash_of(track->process_name);
    if (!UT_ARRAY_RESERVE(checker->tracks, checker->track_capacity, track->index + 1))
        abort();
    const struct ut_track **known = &checker->tracks[track->index];
    assert(!*known || *known == track);
    checker->live_tracks += !*known;
    *known = event->type == UT_EVENT_TRACK_END ? NULL : track;
    checker->live_tracks -= !*known;
}

static void check_event(struct ut_sink *sink, const struct ut_event *event)
{
    struct checker *checker = UT_CONTAINER_OF(sink, struct checker, sink);
    enum ut_event_type type = event->type;
    enum ut_track_kind kind = event->track->kind;
    check_track(checker, event);
    if (type == UT_EVENT_BEGIN || type == UT_EVENT_INSTANT || type == UT_EVENT_RANGE) {
        check_name(checker, event->name);
        check_name(checker, event->format);
        for (uint32_t i = 0; i < event->arg_count; i++) {
            hash_of(event->args[i].name);
            hash_of(event->args[i].value);
        }
    }
    if (type == UT_EVENT_RANGE) {
        assert(kind == UT_TRACK_QUEUE && event->time_ns + event->duration_ns >= event->time_ns);
        checker->range_count++;
        checker->range_sum += event->duration_ns;
    }
    if (type == UT_EVENT_BEGIN || type == UT_EVENT_END)
        assert(kind == UT_TRACK_THREAD || kind == UT_TRACK_NAMED);
    if (type == UT_EVENT_COUNTER)
        assert(kind == UT_TRACK_COUNTER);
    if (checker->next)
        checker->next->write(checker->next, event);
}

static bool read_checked(const char *path, bool wants_args, struct checker *checker)
{
    struct ut_read_result result;
    checker->sink.write = check_event;
    bool was_read = ut_read_trace(
        path, &(struct ut_read_options){.wants_args = wants_args, .wants_flows = wants_args},
        &checker->sink, &result);
    assert(checker->live_tracks == 0);
    free(checker->name_hashes);
    free(checker->tracks);
    return was_read;
}

static void print_report(const char *path)
{
    FILE *out = fopen("/dev/null", "w");
    ut_print_summary(path, out);
    fclose(out);
}

void fuzz_reader(struct ut_text start, const uint8_t *data, size_t size)
{
    char path[32];
    int fd = memfd_create("trace", 0);
    struct iovec parts[] = {{(void *)start.data, start.size}, {(void *)data, size}};
    if (writev(fd, parts, UT_COUNT(parts)) < 0)
        abort();
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

    /* Once as convert reads it, and once as report does. */
    struct checker converting = {.next = ut_perfetto_file_create(ut_output_open("/dev/null", 0))};
    struct checker reporting = {0};
    bool was_converted = read_checked(path, true, &converting);
    converting.next->close(converting.next, UT_LEAVE_OPEN);
    if (read_checked(path, false, &reporting) && was_converted) {
        assert(converting.range_count == reporting.range_count);
        assert(converting.range_sum == reporting.range_sum);
        print_report(path);
    }
    close(fd);
}
