#include "analysis/threads.h"

#define MAX_WRITERS 4

struct open_scope {
    struct ut_range_node *node;
    const struct ut_writer *writer;
    uint64_t start_ns, children_ns;
    uint32_t tag;
};

struct ut_thread {
    uint64_t uuid;
    uint32_t lane;
    UT_VECTOR(struct open_scope) open;
    struct ut_writer *writers[MAX_WRITERS];
    size_t writer_count;
};

struct ut_writer *ut_threads_join(struct ut_threads *threads, const struct ut_track *track,
                                  uint32_t **lane)
{
    bool merges = track->kind == UT_TRACK_THREAD;
    struct ut_thread *thread = merges ? ut_map_get(&threads->by_uuid, track->uuid) : NULL;
    if (!thread || thread->writer_count == MAX_WRITERS) {
        thread = *UT_PUSH(threads->live) = UT_NEW(struct ut_thread);
        thread->uuid = track->uuid;
        thread->lane = UT_NO_LANE;
        if (merges && !ut_map_put(&threads->by_uuid, track->uuid, thread))
            ut_out_of_memory();
    }
    *lane = &thread->lane;
    return thread->writers[thread->writer_count++] = UT_NEW(struct ut_writer);
}

static void begin_scope(struct ut_threads *threads, struct ut_thread *thread,
                        const struct ut_writer *writer, const struct ut_step *step)
{
    struct ut_range_node *parent =
        thread->open.count ? thread->open.items[thread->open.count - 1].node : &threads->tree->cpu;
    struct ut_range_node *node = ut_must(ut_range_tree_child(threads->tree, parent, step->label));
    *UT_PUSH(thread->open) = (struct open_scope){node, writer, step->time_ns, 0, step->tag};
}

static void end_scope(struct ut_threads *threads, struct ut_thread *thread,
                      const struct ut_writer *writer, const struct ut_step *step)
{
    /* The writer's innermost scope is the thread's, unless the copies' clocks disagree. */
    struct open_scope *top = &thread->open.items[--thread->open.count], *place = top;
    while (place->writer != writer)
        place--;
    struct open_scope scope = *place;
    if (UT_UNLIKELY(place != top))
        memmove(place, place + 1, (size_t)(top - place) * sizeof(*place));
    if (step->label == UT_STEP_ABANDON)
        return;

    uint64_t end_ns = UT_MAX(step->time_ns, scope.start_ns), total_ns = end_ns - scope.start_ns;
    if (place != thread->open.items)
        place[-1].children_ns += total_ns;
    threads->finished(threads, &(struct ut_span){
                                   .node = scope.node,
                                   .start_ns = scope.start_ns,
                                   .end_ns = end_ns,
                                   .self_ns = total_ns - UT_MIN(scope.children_ns, total_ns),
                                   .frame = UT_NO_FRAME,
                                   .track = thread->lane,
                                   .tag = scope.tag,
                               });
}

/* The writer whose step is next, which may go on until `*until_ns`. NULL once none has ripe ones.
 */
static struct ut_writer *next_writer(const struct ut_thread *thread, uint64_t *until_ns)
{
    struct ut_writer *earliest = NULL;
    uint64_t earliest_ns = UINT64_MAX;
    bool any_ripe = false;
    *until_ns = UINT64_MAX;
    for (size_t i = 0; i < thread->writer_count; i++) {
        struct ut_writer *writer = thread->writers[i];
        if (writer->next == writer->steps.count)
            continue;
        any_ripe |= writer->next < writer->ripe;
        uint64_t time_ns = writer->steps.items[writer->next].time_ns;
        *until_ns = UT_MIN(*until_ns, UT_MAX(time_ns, earliest_ns));
        if (!earliest || time_ns < earliest_ns) {
            earliest = writer;
            earliest_ns = time_ns;
        }
    }
    return any_ripe ? earliest : NULL;
}

static void play_ripe_steps(struct ut_threads *threads, struct ut_thread *thread)
{
    uint64_t until_ns;
    for (struct ut_writer *writer; (writer = next_writer(thread, &until_ns));) {
        const struct ut_step *steps = writer->steps.items;
        size_t next = writer->next, end = next < writer->ripe ? writer->ripe : writer->steps.count;
        do {
            if (steps[next].label < UT_STEP_ABANDON)
                begin_scope(threads, thread, writer, &steps[next]);
            else
                end_scope(threads, thread, writer, &steps[next]);
        } while (++next < end && steps[next].time_ns <= until_ns);
        writer->next = next;
    }
}

static void free_writer(struct ut_writer *writer)
{
    free(writer->steps.items);
    free(writer);
}

static void start_round(struct ut_thread *thread)
{
    size_t kept = 0;
    for (size_t i = 0; i < thread->writer_count; i++) {
        struct ut_writer *writer = thread->writers[i];
        UT_DROP_FIRST(writer->steps, writer->next);
        writer->next = 0;
        writer->ripe = writer->steps.count;
        if (writer->ended && !writer->ripe) {
            free_writer(writer);
            continue;
        }
        if (writer->steps.count < writer->steps.capacity / 16)
            UT_SHRINK(writer->steps);
        thread->writers[kept++] = writer;
    }
    thread->writer_count = kept;
}

static void free_thread(struct ut_threads *threads, struct ut_thread *thread)
{
    if (ut_map_get(&threads->by_uuid, thread->uuid) == thread)
        ut_map_remove(&threads->by_uuid, thread->uuid);
    for (size_t i = 0; i < thread->writer_count; i++)
        free_writer(thread->writers[i]);
    free(thread->open.items);
    free(thread);
}

void ut_threads_advance(struct ut_threads *threads)
{
    size_t kept = 0;
    for (size_t i = 0; i < threads->live.count; i++) {
        struct ut_thread *thread = threads->live.items[i];
        play_ripe_steps(threads, thread);
        start_round(thread);
        if (thread->writer_count)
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
