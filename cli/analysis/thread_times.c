#include "analysis/thread_times.h"

#define MAX_THREADS 32768

uint64_t ut_event_number(const struct ut_event *event, struct ut_text name, uint64_t otherwise)
{
    const struct ut_arg *arg = ut_arg_find(event->args, event->arg_count, name);
    if (!arg || arg->type == U_TRACE_VALUE_TEXT || arg->type == U_TRACE_VALUE_REAL)
        return otherwise;
    return arg->number.uint;
}

struct ut_text ut_event_text(const struct ut_event *event, struct ut_text name)
{
    const struct ut_arg *arg = ut_arg_find(event->args, event->arg_count, name);
    return arg && arg->type == U_TRACE_VALUE_TEXT && arg->value.size ? arg->value : UT_TEXT("");
}

struct ut_thread_load *ut_thread_load_of(struct ut_thread_times *times, struct ut_process *process,
                                         int32_t tid)
{
    uint64_t key = (uint64_t)process->index << 32 | (uint32_t)tid;
    struct ut_thread_load *thread = ut_map_get(&times->by_id, key);
    if (thread || times->threads.count == MAX_THREADS)
        return thread;
    thread = *UT_PUSH(times->threads) = UT_NEW(struct ut_thread_load);
    thread->process = process;
    thread->tid = tid;
    thread->track = UINT32_MAX;
    if (!ut_map_put(&times->by_id, key, thread))
        ut_out_of_memory();
    return thread;
}

/* Any thread samples the whole process, so these samples may come out of time order. */
static void add_process_sample(struct ut_thread_times *times, struct ut_process *process,
                               const struct ut_event *sample)
{
    uint64_t running_ns = ut_event_number(sample, UT_TEXT("process_running_ns"), 0);
    struct ut_thread_load *all =
        running_ns ? ut_thread_load_of(times, process, UT_ALL_THREADS) : NULL;
    if (!all || sample->time_ns <= all->latest.until_ns || running_ns < all->latest.running_ns)
        return;
    process->render_cores = (uint32_t)ut_event_number(sample, UT_TEXT("render_cores"), 0);
    if (all->latest.until_ns)
        *UT_PUSH(times->periods) = (struct ut_sampled_period){
            all, {all->latest.until_ns, sample->time_ns, running_ns - all->latest.running_ns, 0}};
    all->latest = (struct ut_thread_period){.until_ns = sample->time_ns, .running_ns = running_ns};
}

void ut_thread_times_add(struct ut_thread_times *times, struct ut_process *process,
                         const struct ut_event *sample)
{
    add_process_sample(times, process, sample);
    struct ut_thread_load *thread = ut_thread_load_of(times, process, sample->track->tid);
    if (!thread || sample->time_ns <= thread->latest.until_ns)
        return;

    struct ut_thread_period before = thread->latest;
    struct ut_thread_period *now = &thread->latest;
    now->until_ns = sample->time_ns;
    now->running_ns = ut_event_number(sample, UT_TEXT("running_ns"), 0);
    now->runnable_ns = ut_event_number(sample, UT_TEXT("runnable_ns"), before.runnable_ns);
    /* Totals that fall belong to a new thread with the same id. */
    if (!before.until_ns || now->running_ns < before.running_ns ||
        now->runnable_ns < before.runnable_ns)
        return;

    uint64_t length_ns = now->until_ns - before.until_ns;
    uint64_t running_ns = UT_MIN(now->running_ns - before.running_ns, length_ns);
    uint64_t runnable_ns = UT_MIN(now->runnable_ns - before.runnable_ns, length_ns - running_ns);
    *UT_PUSH(times->periods) = (struct ut_sampled_period){
        thread, {before.until_ns, now->until_ns, running_ns, runnable_ns}};
}

void ut_thread_times_fini(struct ut_thread_times *times)
{
    for (size_t i = 0; i < times->threads.count; i++)
        free(times->threads.items[i]);
    free(times->threads.items);
    free(times->periods.items);
    ut_map_fini(&times->by_id);
}
