/* A complete driver for a toy accelerator, whose "hardware" is the function execute(). Try:
 *
 *     UTRACE=print ./toy-driver
 *     utrace record -- ./toy-driver
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include <utrace/gpu.h>

#include "toy_tracepoints.h"

struct command {
    uint32_t microseconds; /* of work */
    uint64_t *timestamp;   /* where to write the time afterwards, or NULL */
};

struct job {
    struct u_trace trace;
    struct command commands[16];
    unsigned count;
    atomic_bool done; /* the fence */
};

static void execute(struct job *job)
{
    for (unsigned i = 0; i < job->count; i++) {
        struct timespec time = {.tv_nsec = job->commands[i].microseconds * 1000L};
        nanosleep(&time, NULL);
        clock_gettime(CLOCK_MONOTONIC, &time);
        if (job->commands[i].timestamp)
            *job->commands[i].timestamp = time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
    }
    job->done = true;
}

static void *create_buffer(struct u_trace_context *context, uint64_t size)
{
    (void)context;
    return calloc(1, size);
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    (void)context;
    free(buffer);
}

static bool record_ts(struct u_trace *trace, void *cs, void *buffer, uint64_t offset,
                      uint32_t flags)
{
    (void)trace, (void)flags;
    struct job *job = cs;
    job->commands[job->count++].timestamp = (uint64_t *)buffer + offset / sizeof(uint64_t);
    return true;
}

/* Only called once get_progress() has said that the job is done. */
static uint64_t read_ts(struct u_trace_context *context, void *buffer, uint64_t offset,
                        uint32_t flags, void *job)
{
    (void)context, (void)flags, (void)job;
    return ((uint64_t *)buffer)[offset / sizeof(uint64_t)];
}

static enum u_trace_progress get_progress(struct u_trace_context *context, void *buffer,
                                          uint64_t offset, void *job)
{
    (void)context, (void)buffer, (void)offset;
    return ((struct job *)job)->done ? U_TRACE_PROGRESS_DONE : U_TRACE_PROGRESS_PENDING;
}

static void add_kernel(struct job *job, const char *name, uint32_t items)
{
    trace_start_kernel(&job->trace, job, name, items);
    job->commands[job->count++].microseconds = items;
    trace_end_kernel(&job->trace, job);
}

int main(void)
{
    struct u_trace_context context;
    u_trace_context_init_with(&context, &(struct u_trace_context_params){
                                            .name = "toy accelerator",
                                            .create_buffer = create_buffer,
                                            .delete_buffer = delete_buffer,
                                            .record_ts = record_ts,
                                            .read_ts = read_ts,
                                            .get_progress = get_progress,
                                            .recycle_buffers = true,
                                        });

    static struct job jobs[3];
    for (struct job *job = jobs; job < jobs + 3; job++) {
        u_trace_init(&job->trace, &context);
        trace_start_job(&job->trace, job);
        add_kernel(job, "blur", 3000);
        add_kernel(job, "reduce", 500);
        trace_end_job(&job->trace, job);

        u_trace_flush(&job->trace, job, U_TRACE_FRAME_UNKNOWN, false);
        u_trace_context_process(&context, true);
        execute(job);
        u_trace_fini(&job->trace);
    }
    u_trace_context_fini(&context);
    return 0;
}
