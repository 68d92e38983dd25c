/* Usage: PROGRAM SCENE [OPTIONS] */
#include "stage.h"

#include <errno.h>
#include <string.h>

struct fake_gpu gpu;
struct fake_stream stream;
struct u_trace_context_params params;
void (*before_thread_start)(void);
static const char *options = "";

bool has(const char *option)
{
    return strstr(options, option) != NULL;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (before_thread_start)
        before_thread_start();
    return has("no_threads") ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

void start(void)
{
    params.name = "render";
    params.get_progress = has("polled") ? fake_get_progress : NULL;
    gpu.waits_at_each_slot = has("each_slot");
    gpu.hides_progress = has("hidden");
    fake_start(&gpu, &params);
    fake_stream_init(&stream, &gpu);
}

void stop(void)
{
    fake_stream_fini(&stream);
    fake_stop(&gpu);
}

static void draw(struct fake_stream *s, uint32_t vertices)
{
    trace_start_draw(&s->trace, s, vertices);
    fake_work(s, vertices);
    trace_end_draw(&s->trace, s);
}

void pass(struct fake_stream *s, uint32_t id, uint32_t draws)
{
    trace_start_pass(&s->trace, s, id);
    for (uint32_t i = 0; i < draws; i++)
        draw(s, 1000 + i);
    trace_end_pass(&s->trace, s, draws);
}

struct fake_fence *submit_pending(struct fake_stream *s)
{
    struct fake_fence *fence = fake_fence(s->trace.utctx->pctx, U_TRACE_PROGRESS_PENDING);
    u_trace_flush(&s->trace, fence, U_TRACE_FRAME_UNKNOWN, true);
    u_trace_context_process(s->trace.utctx, false);
    return fence;
}

int main(int argc, char **argv)
{
    const struct scene *scene = argc > 1 ? find_scene(argv[1]) : NULL;
    if (!scene)
        return 2;
    options = argc > 2 ? argv[2] : "";
    params = fake_params(&gpu);
    scene->play();
    return 0;
}
