#include "analysis/threads.h"

#define MAX_LOGS 4

struct open_scope {
    struct ut_range_node *node;
    const struct ut_scope_log *log;
    uint64_t start_ns, children_ns;
    uint32_t tag;
};

struct ut_thread {
    uint64_t uuid;
    uint32_t track;
    UT_VECTOR(struct open_scope) open;
    struct ut_scope_log *logs[MAX_LOGS];
    size_t log_count;
};

struct ut_scope_log *ut_threads_join(struct ut_threads *threads, const struct ut_track *track,
                                     uint32_t **track_index)
{
    bool merges = track->kind == UT_TRACK_THREAD;
    struct ut_thread *thread = merges ? ut_map_get(&threads->by_uuid, track->uuid) : NULL;
    if (!thread || thread->log_count == MAX_LOGS) {
        thread = *UT_PUSH(threads->live) = UT_NEW(struct ut_thread);
        thread->uuid = track->uuid;
        thread->track = UT_NO_TRACK;
        if (merges && !ut_map_put(&threads->by_uuid, track->uuid, thread))
            ut_out_of_memory();
    }
    *track_index = &thread->track;
    return thread->logs[thread->log_count++] = UT_NEW(struct ut_scope_log);
}

static void begin_scope(struct ut_threads *threads, struct ut_thread *thread,
                        const struct ut_scope_log *log, const struct ut_step *step)
{
    struct ut_range_node *parent =
        thread->open.count ? thread->open.items[thread->open.count - 1].node : &threads->tree->cpu;
    struct ut_range_node *node = ut_must(ut_range_tree_child(threads->tree, parent, step->label));
    *UT_PUSH(thread->open) = (struct open_scope){node, log, step->time_ns, 0, step->tag};
}

static void end_scope(struct ut_threads *threads, struct ut_thread *thread,
                      const struct ut_scope_log *log, const struct ut_step *step)
{
    /* The scope is normally on top. It is not where two copies of the library disagree in time. */
    struct open_scope *top = &thread->open.items[--thread->open.count], *place = top;
    while (place->log != log)
        place--;
    struct open_scope scope = *place;
    if (UT_UNLIKELY(place != top))
        memmove(place, place + 1, (size_t)(top - place) * sizeof(*place));
    if (step->label == UT_STEP_ABANDON) {
        if (place != thread->open.items)
            place[-1].children_ns += scope.children_ns;
        return;
    }

    uint64_t end_ns = UT_MAX(step->time_ns, scope.start_ns), total_ns = end_ns - scope.start_ns;
    if (place != thread->open.items)
        place[-1].children_ns += total_ns;
    threads->finished(threads,
                      &(struct ut_span){
                          .node = scope.node,
                          .start_ns = scope.start_ns,
                          .end_ns = end_ns,
                          .charged_from_ns = scope.start_ns,
                          .counted = true,
                          .self_ns = total_ns - UT_MIN(scope.children_ns, total_ns),
                          .frame = UT_NO_FRAME,
                          .track = thread->track,
                          .tag = scope.tag,
                      },
                      step->tag);
}

/* The log with the earliest step, or NULL once none has ready steps. `*until_ns` is the time of
 * the earliest step in any other log. */
static struct ut_scope_log *next_log(const struct ut_thread *thread, uint64_t *until_ns)
{
    struct ut_scope_log *earliest = NULL;
    uint64_t earliest_ns = UINT64_MAX;
    bool any_ready = false;
    *until_ns = UINT64_MAX;
    for (size_t i = 0; i < thread->log_count; i++) {
        struct ut_scope_log *log = thread->logs[i];
        if (log->next == log->steps.count)
            continue;
        any_ready |= log->next < log->ready;
        uint64_t time_ns = log->steps.items[log->next].time_ns;
        *until_ns = UT_MIN(*until_ns, UT_MAX(time_ns, earliest_ns));
        if (!earliest || time_ns < earliest_ns) {
            earliest = log;
            earliest_ns = time_ns;
        }
    }
    return any_ready ? earliest : NULL;
}

static void play_ready_steps(struct ut_threads *threads, struct ut_thread *thread)
{
    uint64_t until_ns;
    for (struct ut_scope_log *log; (log = next_log(thread, &until_ns));) {
        const struct ut_step *steps = log->steps.items;
        size_t next = log->next, end = next < log->ready ? log->ready : log->steps.count;
        do {
            if (steps[next].label < UT_STEP_ABANDON)
                begin_scope(threads, thread, log, &steps[next]);
            else
                end_scope(threads, thread, log, &steps[next]);
        } while (++next < end && steps[next].time_ns <= until_ns);
        log->next = next;
    }
}

static void free_log(struct ut_scope_log *log)
{
    free(log->steps.items);
    free(log);
}

static void start_round(struct ut_thread *thread)
{
    size_t kept = 0;
    for (size_t i = 0; i < thread->log_count; i++) {
        struct ut_scope_log *log = thread->logs[i];
        UT_DROP_FIRST(log->steps, log->next);
        log->played += log->next;
        log->next = 0;
        log->ready = log->steps.count;
        if (log->ended && !log->ready) {
            free_log(log);
            continue;
        }
        if (log->steps.count < log->steps.capacity / 16)
            UT_SHRINK(log->steps);
        thread->logs[kept++] = log;
    }
    thread->log_count = kept;
}

static void free_thread(struct ut_threads *threads, struct ut_thread *thread)
{
    if (ut_map_get(&threads->by_uuid, thread->uuid) == thread)
        ut_map_remove(&threads->by_uuid, thread->uuid);
    for (size_t i = 0; i < thread->log_count; i++)
        free_log(thread->logs[i]);
    free(thread->open.items);
    free(thread);
}

void ut_threads_advance(struct ut_threads *threads)
{
    size_t kept = 0;
    for (size_t i = 0; i < threads->live.count; i++) {
        struct ut_thread *thread = threads->live.items[i];
        play_ready_steps(threads, thread);
        start_round(thread);
        if (thread->log_count)
            threads->live.items[kept++] = thread;
        else
            free_thread(threads, thread);
    }
    threads->live.count = kept;
}

void ut_threads_fini(struct ut_threads *threads)
{
    for (size_t i = 0; i < threads->live.count; i++)
        free_thread(threads, threads->live.items[i]);
    free(threads->live.items);
    ut_map_fini(&threads->by_uuid);
}
