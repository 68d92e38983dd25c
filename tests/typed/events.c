/* Makes events with roles and typed arguments: `events cpu`, `events gpu` or `events burst N`. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <utrace/cpu.h>
#include <utrace/tracepoint.h>

#include "../print/instant_gpu.h"
#include "typed_tracepoints.h"

static void compile(const char *name, bool is_cached)
{
    U_TRACE_SCOPE_WITH((U_TRACE_ROLE(COMPILE), U_TRACE_ID("shader", 0xfedcba9876543210)),
                       "compile %s", name);
    {
        U_TRACE_SCOPE("parse");
        U_TRACE_SCOPE_RESULT(U_TRACE_UINT("lines", 7));
    }
    U_TRACE_SCOPE_RESULT(U_TRACE_BOOL("cache_hit", is_cached));
    {
        U_TRACE_SCOPE("link");
    }
    U_TRACE_SCOPE_RESULT(U_TRACE_TEXT("backend", "llvm"));
}

static void cpu(const char *varying)
{
    U_TRACE_SCOPE_RESULT(U_TRACE_UINT("outside any scope", 1));
    for (uint64_t size = 1; size <= 3; size++) {
        U_TRACE_SCOPE_WITH((U_TRACE_ROLE(ALLOCATE), U_TRACE_BYTES("size", (size & 1) << 40)),
                           "allocate 100%%");
    }
    compile("sky", false);
    compile("sea", true);
    {
        /* The last two bear the names of utrace's own annotations. */
        U_TRACE_SCOPE_WITH((U_TRACE_INT("bias", -3), U_TRACE_REAL("scale", 0.25),
                            U_TRACE_TEXT("path", "a\"b"), U_TRACE_TEXT("none", NULL),
                            U_TRACE_PIXELS("width", 640), U_TRACE_NS("budget", 5),
                            U_TRACE_UINT("frame", 8), U_TRACE_UINT("submission_id", 9)),
                           varying);
    }
    {
        U_TRACE_SCOPE_WITH((U_TRACE_ROLE(WAIT_GPU)), "two\nlines %Lg", 1.5L);
    }
    U_TRACE_INSTANT_WITH((U_TRACE_BYTES("freed", 64)), "collect");
    uint64_t track = u_trace_new_track("polls");
    U_TRACE_TIMESTAMP_BEGIN_WITH((U_TRACE_ROLE(POLL_GPU), U_TRACE_UINT("polls", 4)), "poll", track,
                                 0, CLOCK_BOOTTIME, 1000);
    U_TRACE_TIMESTAMP_END("poll", track, CLOCK_BOOTTIME, 2000);
}

/* The size of the first descriptor that could grow ends before its role. */
static const struct u_tracepoint_ext short_start = {
    .base = {.name = "short",
             .type = u_tracepoint_type_begin_range,
             .print_json = U_TRACE_DESCRIPTOR_EXTENDED},
    .size = offsetof(struct u_tracepoint_ext, role),
    .role = U_TRACE_ROLE_DRAW,
};

/* Without the mark, what follows a descriptor is no part of it. */
static const struct u_tracepoint_ext unmarked_start = {
    .base = {.name = "unmarked", .type = u_tracepoint_type_begin_range},
    .size = sizeof(struct u_tracepoint_ext),
    .role = U_TRACE_ROLE_DRAW,
};

static const struct u_tracepoint any_end = {.name = "end", .type = u_tracepoint_type_end_range};

static void gpu(void)
{
    struct instant_gpu device;
    instant_gpu_init(&device);
    struct u_trace *ut = &device.trace;
    trace_start_batch(ut, &device);
    trace_start_cmd_buffer(ut, &device);
    trace_start_zone(ut, &device, 12);
    trace_start_upload(ut, &device, UINT64_MAX, -7, 0xab, 0x10, 1.5f, NULL, 3, "größe");
    trace_end_upload(ut, &device, 250);
    trace_end_zone(ut, &device);
    trace_end_cmd_buffer(ut, &device);
    trace_end_batch(ut, &device);
    u_trace_append(ut, &device, &short_start.base);
    u_trace_append(ut, &device, &any_end);
    u_trace_append(ut, &device, &unmarked_start.base);
    u_trace_append(ut, &device, &any_end);
    instant_gpu_submit(&device, true);
    instant_gpu_fini(&device);
}

static void pause_at(const char *word)
{
    puts(word);
    (void)fflush(stdout);
    (void)getchar();
}

static void burst(long count)
{
    U_TRACE_INSTANT("start");
    pause_at("started");
    for (long i = 0; i < count; i++) {
        U_TRACE_SCOPE("work");
    }
    pause_at("made");
}

int main(int argc, char **argv)
{
    if (argc == 3)
        burst(strtol(argv[2], NULL, 10));
    else if (argc == 2 && strcmp(argv[1], "cpu") == 0)
        cpu(argv[1]);
    else
        gpu();
    return 0;
}
