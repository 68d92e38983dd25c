/* Small programs for the print formats. Usage: scenes NAME [ARGUMENT] */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/perf/u_trace_priv.h"

#include "instant_gpu.h"
#include "print_tracepoints.h"

INSTANT_GPU_MARKER(marker)

static struct instant_gpu first, second;
static const char *argument;

static void record_pass(struct instant_gpu *gpu, uint32_t id)
{
    trace_start_pass(&gpu->trace, id);
    trace_end_pass(&gpu->trace);
}

static void submit_pass(struct instant_gpu *gpu, uint32_t id, bool ends_frame)
{
    record_pass(gpu, id);
    instant_gpu_submit(gpu, ends_frame);
}

static void label(void)
{
    trace_label(&first.trace, strlen(argument), argument);
    trace_remark(&first.trace, argument);
    instant_gpu_submit(&first, true);
}

/* The second timestamp follows the first by `argument`. */
static void gap(void)
{
    trace_start_pass(&first.trace, 0);
    first.clock_ns += strtoll(argument, NULL, 10) - 100;
    trace_end_pass(&first.trace);
    instant_gpu_submit(&first, true);
}

static void nothing(void)
{
}

static void fini_after_eof(void)
{
    submit_pass(&first, 0, true);
    submit_pass(&first, 1, true);
}

static void fini_with_queued_batches(void)
{
    for (uint32_t id = 0; id < 4; id++) {
        record_pass(&first, id);
        u_trace_flush(&first.trace, NULL, id / 2, false);
    }
}

static void exit_without_fini(void)
{
    instant_gpu_init(&second);
    submit_pass(&first, 0, true);
    submit_pass(&first, 1, false);
    submit_pass(&second, 2, false);
    exit(0);
}

static void quick_exit_after_fini(void)
{
    submit_pass(&first, 0, false);
    instant_gpu_fini(&first);
    _exit(0);
}

/* The second context's frames begin and end inside the first one's. */
static void overlapping_frames(void)
{
    instant_gpu_init(&second);
    submit_pass(&first, 0, false);
    submit_pass(&second, 10, true);
    submit_pass(&second, 11, false);
    submit_pass(&first, 1, true);
    submit_pass(&first, 2, false);
    submit_pass(&second, 12, false);
    instant_gpu_fini(&second);
}

static void one_after_another(void)
{
    submit_pass(&first, 0, false);
    instant_gpu_fini(&first);
    instant_gpu_init(&second);
    submit_pass(&second, 1, false);
    instant_gpu_fini(&second);
}

/* More than may be held back while the first context's frame is open. */
static void endless_frame(void)
{
    static char text[60000];
    memset(text, 'x', sizeof(text) - 1);
    instant_gpu_init(&second);
    submit_pass(&first, 0, false);
    for (int i = 0; i < 200; i++) {
        trace_label(&second.trace, sizeof(text) - 1, text);
        instant_gpu_submit(&second, true);
    }
    submit_pass(&first, 1, true);
    instant_gpu_fini(&second);
}

static void *submit_many(void *gpu)
{
    for (uint32_t batch = 0; batch < 30; batch++) {
        for (int i = 0; i < 300; i++)
            record_pass(gpu, batch + (gpu == &second ? 100 : 0));
        instant_gpu_submit(gpu, batch % 3 == 2);
    }
    return NULL;
}

static void two_threads(void)
{
    pthread_t thread;
    instant_gpu_init(&second);
    if (pthread_create(&thread, NULL, submit_many, &second) != 0)
        abort();
    submit_many(&first);
    pthread_join(thread, NULL);
    instant_gpu_fini(&second);
}

static void forked(void)
{
    submit_pass(&first, 0, false);
    const pid_t child = fork();
    if (child == 0) {
        instant_gpu_init(&second);
        submit_pass(&second, 10, false);
        exit(0);
    }
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();
    submit_pass(&first, 1, true);
}

static void nested_draws(void)
{
    for (int frame = 0; frame < 2; frame++) {
        trace_start_pass(&first.trace, 0);
        for (int i = 0; i < 3; i++) {
            trace_start_draw(&first.trace, i, i / 2);
            trace_end_draw(&first.trace);
        }
        trace_end_pass(&first.trace);
        instant_gpu_submit(&first, true);
    }
}

static void record_each_toggle(void)
{
    record_pass(&first, 0);
    trace_remark(&first.trace, "");
    trace_stall(&first.trace);
}

/* With an argument, applies it from code in the middle of a batch. */
static void toggles(void)
{
    record_each_toggle();
    if (argument) {
        const bool known = scene_tracepoint_set(argument);
        scene_tracepoint_config_variable();
        fprintf(stderr, "known=%d stall=%d\n", known, trace_stall_is_on(&first.trace));
        record_each_toggle();
    }
    instant_gpu_submit(&first, true);
}

static void print_by_hand(FILE *out, const void *payload, const void *indirect)
{
    (void)indirect;
    fprintf(out, "value \"%d\"\n", *(const int *)payload);
}

static void hand_written(void)
{
    static const struct u_tracepoint bare = {.name = "bare"};
    static const struct u_tracepoint printed = {
        .name = "printed", .payload_sz = sizeof(int), .print = print_by_hand};
    u_trace_append(&first.trace, NULL, &bare);
    *(int *)u_trace_append(&first.trace, NULL, &printed) = 7;
    instant_gpu_submit(&first, true);
}

#define SCENE(name) \
    {               \
#name, name \
    }

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(label),
    SCENE(gap),
    SCENE(nothing),
    SCENE(fini_after_eof),
    SCENE(fini_with_queued_batches),
    SCENE(exit_without_fini),
    SCENE(quick_exit_after_fini),
    SCENE(overlapping_frames),
    SCENE(one_after_another),
    SCENE(endless_frame),
    SCENE(two_threads),
    SCENE(forked),
    SCENE(nested_draws),
    SCENE(toggles),
    SCENE(hand_written),
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
        if (strcmp(argv[1], scenes[i].name) != 0)
            continue;
        argument = argv[2];
        scene_tracepoint_config_variable();
        instant_gpu_init(&first);
        scenes[i].play();
        instant_gpu_fini(&first);
        return 0;
    }
    return 2;
}
