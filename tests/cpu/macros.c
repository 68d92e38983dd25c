/* Every macro, once. It is compiled as C and as C++, also with U_TRACE_DISABLE. */
#include <stdio.h>
#include <time.h>

#include <utrace/cpu.h>

static int evaluated, conditions;

static int argument(void)
{
    return ++evaluated;
}

static bool condition(bool value)
{
    conditions++;
    return value;
}

/* Once inlined, its one site sees two literals. */
static inline __attribute__((always_inline)) void named_by_caller(const char *name)
{
    U_TRACE_SCOPE(name);
}

static void scopes(void)
{
    U_TRACE_FUNC();
    U_TRACE_SCOPE("100%% literal");
    U_TRACE_SCOPE("argument %d", argument());
    named_by_caller("first");
    named_by_caller("second");
}

static void conditional(struct u_trace_flow *flow)
{
    U_TRACE_SCOPE_IF(condition(false), "never %d", argument());
    U_TRACE_FUNC_IF(condition(false));
    U_TRACE_SCOPE_FLOW_IF(condition(false), "never", flow);
    U_TRACE_FUNC_FLOW_IF(condition(false), flow);
    U_TRACE_SCOPE_IF(condition(true), "sometimes");
}

static void consume(struct u_trace_flow *flow)
{
    U_TRACE_FUNC_FLOW(flow);
}

static void produce(struct u_trace_flow *flow)
{
    U_TRACE_SCOPE_FLOW("produce", flow);
}

static void submit(void)
{
    U_TRACE_SCOPE_SUBMIT("submit", 42);
}

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

int main(void)
{
    static struct u_trace_flow flow;
    uint64_t boot = now(CLOCK_BOOTTIME), real = now(CLOCK_REALTIME);
    scopes();
    conditional(&flow);
    produce(&flow);
    consume(&flow);
    submit();

    U_TRACE_END();
    U_TRACE_BEGIN("explicit");
    U_TRACE_INSTANT("instant");
    U_TRACE_END();
    for (int i = 0; i < 3; i++) {
        char name[16];
        snprintf(name, sizeof(name), "heap %d", i % 2);
        U_TRACE_COUNTER(name, i + 0.5);
        U_TRACE_FRAME();
    }
    uint64_t track = u_trace_new_track("display");
    U_TRACE_TIMESTAMP_BEGIN("scanout", track, flow.id, CLOCK_REALTIME, real + 1000000000);
    U_TRACE_TIMESTAMP_END("scanout", track, CLOCK_REALTIME, real + 1000005000);

    printf("{\"evaluated\": %d, \"conditions\": %d, \"enabled\": %d, \"before\": %.0f, \"after\": "
           "%.0f}\n",
           evaluated, conditions, u_trace_cpu_enabled(), (double)boot, (double)now(CLOCK_BOOTTIME));
    return 0;
}
