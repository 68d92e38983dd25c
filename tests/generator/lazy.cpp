/* Calls a tracepoint in each way that a function allows, and prints what was evaluated. */
#include <cstdio>

#include "../print/instant_gpu.h"
#include "other_tracepoints.h"

static int calls, traces;
static struct instant_gpu gpu;

static int costly()
{
    return ++calls;
}

static struct u_trace *trace()
{
    traces++;
    return &gpu.trace;
}

template <int a, int b> static int sum()
{
    return a + b;
}

struct wrapper {
    void trace_rare(int value)
    {
        ::trace_rare(trace(), value);
    }
};

#define TRACE_AND_VALUE trace(), costly()

int main()
{
    instant_gpu_init(&gpu);
    trace_rare(trace(), costly());
    (void)trace_rare(TRACE_AND_VALUE);
    calls < 0 ? (void)0 : ::trace_rare(trace(), costly());

    int effects = 0, down = 0;
    trace_rare(trace(), effects++);
    trace_rare(trace(), effects += 2);
    trace_rare(trace(), --down);

    trace_rare(trace(), sum<1, 2>());
    wrapper().trace_rare(4);
    void (*pointer)(struct u_trace *, int) = trace_rare;
    pointer(trace(), 5);

    instant_gpu_submit(&gpu, true);
    instant_gpu_fini(&gpu);
    (void)fprintf(stderr, "%d calls, %d traces, %d effects, %d down\n", calls, traces, effects,
                  down);
    return 0;
}
