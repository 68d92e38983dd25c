/* A driver of the made-up GPU that dies, hangs, or waits for Perfetto's daemon. */
#include <signal.h>
#include <sys/resource.h>

#include <utrace/cpu.h>

#include "../cpu/scenario.h"
#include "../gpu/fake_gpu.h"
#include "gpu_tracepoints.h"

static struct fake_gpu gpu;
static struct fake_stream stream;

static void start(void)
{
    struct u_trace_context_params params = fake_params(&gpu);
    params.name = "render";
    params.get_progress = fake_get_progress;
    /* One that fails is still safe to use. */
    u_trace_context_init_with(&gpu.context, &params);
    fake_stream_init(&stream, &gpu);
}

static void record_pass(uint32_t id)
{
    trace_start_pass(&stream.trace, &stream, id);
    trace_start_draw(&stream.trace, &stream, 3);
    trace_end_draw(&stream.trace, &stream);
    trace_end_pass(&stream.trace, &stream, 1);
}

/* Returns once they have retired. */
static void run_passes(uint32_t first, uint32_t count)
{
    for (uint32_t id = first; id < first + count; id++) {
        U_TRACE_SCOPE("submit");
        record_pass(id);
        fake_submit(&stream, true);
    }
    fake_wait(&gpu);
}

static void stop_inside_a_draw(uint32_t id)
{
    record_pass(id);
    fake_run(&stream, 2);
    u_trace_flush_with(&stream.trace, &(struct u_trace_flush_params){
                                          .flush_data = fake_fence(&gpu, U_TRACE_PROGRESS_PENDING),
                                          .submission_id = 42,
                                          .command_buffer = "scene"});
    u_trace_context_process(&gpu.context, false);
}

static void die(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    start();
    run_passes(0, 500);
    stop_inside_a_draw(500);
    if (strcmp(argument, "_exit") == 0)
        _exit(3);
    if (strcmp(argument, "exec") == 0)
        execlp("true", "true", NULL);
    raise(strcmp(argument, "segv") == 0 ? SIGSEGV : SIGKILL);
}

/* Says how many batches have retired, until it is killed. */
static void until_killed(void)
{
    start();
    dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
    for (uint32_t retired = 0;; usleep(200)) {
        run_passes(retired, 10);
        retired += 10;
        dprintf(STDOUT_FILENO, "%u\n", retired);
    }
}

static void hang(void)
{
    start();
    run_passes(0, 20);
    U_TRACE_SCOPE("wait for the GPU");
    stop_inside_a_draw(20);
    pause_at("stuck");
}

/* The daemon starts the two data sources one after the other. */
static bool is_recorded(void)
{
    return u_trace_cpu_enabled() && u_trace_perfetto_active(&gpu.context);
}

/* A recording may never reach it, so it waits only so long. */
static void for_daemon(void)
{
    start();
    for (int i = 0; i < number() && !is_recorded(); i++)
        usleep(1000);
    run_passes(0, 3);
    fake_stream_fini(&stream);
    u_trace_context_fini(&gpu.context);
    puts("results intact");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"die", die}, {"until_killed", until_killed}, {"hang", hang}, {"for_daemon", for_daemon},
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
