/* Programs that exit without finishing, fork, or outrun their GPU. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stage.h"

/* The context is never finished, and an exit handler that runs after the library's still traces. */
static void trace_in_exit_handler(void)
{
    pass(&stream, 100, 0);
    fake_submit(&stream, false);
}

SCENE(exit_without_fini)
{
    atexit(trace_in_exit_handler);
    start();
    for (uint32_t i = 0; i < 100; i++) {
        pass(&stream, i, 0);
        fake_submit(&stream, i % 10 == 9);
    }
}

SCENE(forking)
{
    start();
    pass(&stream, 1, 0);
    fake_run(&stream, FAKE_ALL);
    struct fake_fence *fence = submit_pending(&stream);
    pid_t child = fork();
    if (child == 0) {
        pass(&stream, 2, 0);
        fake_submit(&stream, true);
        exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    fence->progress = U_TRACE_PROGRESS_DONE;
    stop();
}

/* 5,000 passes of 20 draws, while the first batch holds up the queue. */
SCENE(backlog)
{
    start();
    pass(&stream, 0, 20);
    fake_run(&stream, FAKE_ALL);
    struct fake_fence *fence = submit_pending(&stream);
    for (uint32_t i = 1; i < 4999; i++) {
        pass(&stream, i, 20);
        if (u_trace_has_points(&stream.trace))
            fake_submit(&stream, false);
        fake_stream_fini(&stream);
    }
    printf("%d\n", gpu.buffers);
    fence->progress = U_TRACE_PROGRESS_DONE;
    fake_wait(&gpu);
    pass(&stream, 4999, 20);
    fake_submit(&stream, false);
    stop();
}
