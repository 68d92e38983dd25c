#include "analysis/frames.h"

#define MAX_PROCESSES 16384
#define MAX_PROCESSES_WITH_FIGURES 16
#define FRAMES_KEPT (1u << 16)

/* A mark from another thread is ignored once this many later ones have come. */
#define MAX_MARK_DELAY 4096

/* GPU work that runs more frames than this after the frame it names has numbers of its own. */
#define MAX_FRAMES_IN_FLIGHT 16

/* Frames that directly follow the first are start-up while they are this much slower than usual. */
#define STARTUP_SLOWNESS 4
#define MAX_STARTUP_FRAMES 8

struct ut_process *ut_frames_process(struct ut_frames *frames, const struct ut_track *track)
{
    struct ut_process *process = ut_map_get(&frames->by_uuid, track->process_uuid);
    if (process)
        return process;
    if (frames->processes.count == MAX_PROCESSES)
        return frames->processes.items[MAX_PROCESSES - 1];

    process = UT_NEW(struct ut_process);
    process->pid = track->pid;
    process->index = (uint32_t)frames->processes.count;
    process->first_ns = UINT64_MAX;
    process->unmarked.process = process;
    *UT_PUSH(frames->processes) = process;
    if (!ut_map_put(&frames->by_uuid, track->process_uuid, process))
        ut_out_of_memory();
    return process;
}

/* The index of the first frame whose number is at least this. */
static size_t index_of_number(const struct ut_frame_list *list, uint32_t number)
{
    const struct ut_frame *items = list->frames.items;
    size_t low = 0, high = list->frames.count;
    if (!high || number > items[high - 1].number)
        return high;
    size_t guess = number - items[0].number;
    if (guess < high && items[guess].number == number)
        return guess;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The index of the first frame that ends after this time. */
static size_t index_of_time(struct ut_frame_list *list, uint64_t time_ns)
{
    const struct ut_frame *items = list->frames.items;
    size_t low = 0, high = list->frames.count;
    for (size_t near = list->cursor; near < UT_MIN(list->cursor + 2, high); near++) {
        if (time_ns >= items[near].start_ns && time_ns < items[near].end_ns)
            return list->cursor = near;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return list->cursor = low;
}

/* Among threads, the earliest mark sets the frame's end. Among queues, the latest does. */
static void mark_again(struct ut_frame *frame, bool by_queue, bool is_last, uint64_t end_ns)
{
    if (frame->serial)
        return;
    if (!by_queue)
        frame->end_ns = UT_MIN(frame->end_ns, end_ns);
    else if (is_last)
        frame->end_ns = UT_MAX(frame->end_ns, end_ns);
}

void ut_frames_mark(struct ut_process *process, struct ut_frame_list *list, uint32_t track,
                    uint32_t number, uint64_t end_ns)
{
    bool by_queue = list != &process->of_threads;
    if (process->list && process->list != list)
        return;

    size_t index = index_of_number(list, number), later = list->frames.count - index;
    if (later && list->frames.items[index].number == number) {
        mark_again(&list->frames.items[index], by_queue, later == 1, end_ns);
        return;
    }
    if (later && (by_queue || later > MAX_MARK_DELAY || (!index && process->admitted)))
        return;

    UT_RESERVE(list->frames, list->frames.count + 1);
    list->frames.count++;
    struct ut_frame *frame = &list->frames.items[index];
    if (later)
        memmove(frame + 1, frame, later * sizeof(*frame));
    *frame =
        (struct ut_frame){.process = process, .end_ns = end_ns, .number = number, .track = track};
    list->first_new = UT_MIN(list->first_new, index);
}

static int compare_frame_ends(const void *left, const void *right)
{
    const struct ut_frame_end *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* Numbers the frame ends in time order. Those of the queues all count as one level's. */
static void number_frame_ends(struct ut_process *process)
{
    if (process->frame_ends.count)
        qsort(process->frame_ends.items, process->frame_ends.count, sizeof(struct ut_frame_end),
              compare_frame_ends);
    for (size_t i = 0; i < process->frame_ends.count; i++) {
        const struct ut_frame_end *end = &process->frame_ends.items[i];
        struct ut_frame_list *list =
            end->on_queue ? &process->of_queues[UT_LEVEL_PROGRAM] : &process->of_threads;
        size_t count = list->frames.count;
        if (!count)
            ut_frames_mark(process, list, end->track, 0, end->time_ns);
        else if (end->time_ns > list->frames.items[count - 1].end_ns)
            ut_frames_mark(process, list, end->track, list->frames.items[count - 1].number + 1,
                           end->time_ns);
    }
    process->frame_ends.count = 0;
}

/* A driver may end a frame at every submit, so its marks count only where it is the sole level. */
static struct ut_frame_list *list_of_queues(struct ut_process *process)
{
    struct ut_frame_list *lists = process->of_queues;
    if (lists[UT_LEVEL_INTERPOSER].frames.count > 1)
        return &lists[UT_LEVEL_INTERPOSER];
    if (lists[UT_LEVEL_PROGRAM].frames.count || process->levels & ~(1u << UT_LEVEL_DRIVER))
        return &lists[UT_LEVEL_PROGRAM];
    return &lists[UT_LEVEL_DRIVER];
}

/* The threads' marks are used, unless the queues have far more, as they do in Mesa's traces. */
static void choose_list(struct ut_process *process)
{
    struct ut_frame_list *of_queues = list_of_queues(process);
    size_t by_threads = process->of_threads.frames.count, by_queues = of_queues->frames.count;
    /* A queue ends a last frame when it is destroyed, also in a program that never presents. */
    if (by_queues == 1 && process->submits)
        by_queues = 0;
    if (by_threads || by_queues)
        process->list = by_queues > 2 * by_threads ? of_queues : &process->of_threads;
}

static void follow(struct ut_frame *frame, const struct ut_frame *previous)
{
    frame->start_ns = previous->end_ns;
    frame->end_ns = UT_MAX(frame->end_ns, frame->start_ns);
    frame->time_ns = frame->end_ns - frame->start_ns;
    if (frame->number - previous->number > 1)
        frame->time_ns /= frame->number - previous->number;
    frame->timed = true;
}

static uint64_t median_time_ns(const struct ut_frame_list *list)
{
    struct ut_distribution times = {0};
    size_t budget = SIZE_MAX / 2;
    for (size_t i = 1; i < list->frames.count; i++)
        ut_distribution_add(&times, list->frames.items[i].time_ns, &budget);
    uint64_t median_ns = ut_distribution_percentiles(&times).median;
    ut_distribution_fini(&times);
    return median_ns;
}

/* Runs once, on the first frames that a process has. */
static void find_startup(struct ut_frames *frames, struct ut_process *process)
{
    struct ut_frame *items = process->list->frames.items;
    /* A recording that begins in the middle of a run has only part of a frame to set apart. */
    size_t count = 1, limit = items[0].number ? 1 : process->list->frames.count / 4;
    limit = UT_MIN(limit, MAX_STARTUP_FRAMES);
    process->typical_ns = median_time_ns(process->list);
    items[0].startup = true;
    for (; count < limit && items[count].time_ns / STARTUP_SLOWNESS > process->typical_ns; count++)
        items[count].startup = true;

    if (frames->processes_with_figures == MAX_PROCESSES_WITH_FIGURES)
        return;
    frames->processes_with_figures++;
    process->figures = UT_NEW(struct ut_process_figures);
    process->figures->startup = (struct ut_profile){
        .start_ns = UT_MIN(process->first_ns, items[0].end_ns),
        .end_ns = items[count - 1].end_ns,
        .track = items[0].track,
    };
}

static void count_frame(struct ut_frame_summary *summary, const struct ut_frame *frame,
                        bool is_first)
{
    if (is_first || frame->number < summary->first_number)
        summary->first_number = frame->number;
    summary->last_number = UT_MAX(summary->last_number, frame->number);
    summary->count += frame->selected;
}

static void admit(struct ut_frames *frames, struct ut_process *process, struct ut_frame *frame)
{
    const struct ut_selection *selection = &frames->selection;
    frame->selected =
        ut_selects_number(selection, frame->number) &&
        ut_selects_time(selection, frame->timed ? frame->start_ns : process->first_ns) &&
        (!frame->end_ns || frame->end_ns - 1 <= selection->last_ns);
    frame->ordinal = (uint32_t)frames->summary.count;
    count_frame(&frames->summary, frame, !frames->serial);
    if (process->figures) {
        count_frame(&process->figures->summary, frame, !process->admitted);
        process->figures->startup_frames += frame->startup && frame->selected;
    }
    frame->serial = ++frames->serial;
    process->admitted++;

    memcpy(frame->activity_ns, process->unmarked.activity_ns, sizeof(frame->activity_ns));
    memset(process->unmarked.activity_ns, 0, sizeof(frame->activity_ns));
    if (frame->selected)
        frames->admitted(frames->context, frame);
}

static void admit_process(struct ut_frames *frames, struct ut_process *process)
{
    struct ut_frame_list *list = process->list;
    for (size_t i = UT_MAX(list->first_new, 1); i < list->frames.count; i++)
        follow(&list->frames.items[i], &list->frames.items[i - 1]);
    if (!process->admitted)
        find_startup(frames, process);
    else if (!process->typical_ns)
        process->typical_ns = median_time_ns(list);
    for (; list->first_new < list->frames.count; list->first_new++) {
        if (!list->frames.items[list->first_new].serial)
            admit(frames, process, &list->frames.items[list->first_new]);
    }

    struct ut_frame *unmarked = &process->unmarked;
    const struct ut_frame *last = &list->frames.items[list->frames.count - 1];
    unmarked->number = last->number + 1;
    unmarked->ordinal = (uint32_t)frames->summary.count;
    unmarked->track = last->track;
    unmarked->start_ns = last->end_ns;
    unmarked->end_ns = UINT64_MAX;
    unmarked->selected = ut_selects_number(&frames->selection, unmarked->number);
    if (!frames->busiest || process->admitted > frames->busiest->admitted)
        frames->busiest = process;
}

void ut_frames_admit(struct ut_frames *frames)
{
    for (size_t i = 0; i < frames->processes.count; i++) {
        struct ut_process *process = frames->processes.items[i];
        number_frame_ends(process);
        if (!process->list)
            choose_list(process);
        if (process->list)
            admit_process(frames, process);
    }
}

static bool may_run_at(const struct ut_frame_list *list, size_t index, uint64_t start_ns)
{
    size_t earliest = index - UT_MIN(index, 2), latest = index + MAX_FRAMES_IN_FLIGHT;
    return start_ns >= list->frames.items[earliest].start_ns &&
           (latest >= list->frames.count || start_ns < list->frames.items[latest].end_ns);
}

struct ut_frame *ut_frames_find(struct ut_process *process, uint64_t start_ns, uint32_t number)
{
    struct ut_frame_list *list = process->list;
    if (number != UT_NO_FRAME) {
        size_t index = index_of_number(list, number);
        bool after_last = index == list->frames.count;
        struct ut_frame *frame = after_last ? &process->unmarked : &list->frames.items[index];
        if (list != &process->of_threads)
            return after_last || frame->number == number ? frame : NULL;
        if (frame->number == number && may_run_at(list, index, start_ns))
            return frame;
    }
    size_t index = index_of_time(list, start_ns);
    if (index == list->frames.count)
        return &process->unmarked;
    return start_ns >= list->frames.items[index].start_ns ? &list->frames.items[index] : NULL;
}

static uint64_t own_sleep_ns(const struct ut_frame *frame)
{
    static const enum ut_activity others[] = {UT_WAIT_FOR_GPU, UT_WAIT_FOR_DISPLAY, UT_RUNNING,
                                              UT_RUNNABLE};
    uint64_t left_ns = frame->time_ns;
    for (size_t i = 0; i < UT_COUNT(others); i++)
        left_ns -= UT_MIN(frame->activity_ns[others[i]], left_ns);
    return left_ns;
}

static void add_to_summary(struct ut_frame_summary *summary, const struct ut_frame *frame,
                           size_t *budget)
{
    ut_distribution_add(&summary->time, frame->time_ns, budget);
    /* Thread times count only in frames that the samples cover. */
    bool sampled = frame->activity_ns[UT_SAMPLED] >= frame->time_ns - frame->time_ns / 10;
    for (size_t i = 0; i < (sampled ? UT_OWN_SLEEP : UT_RUNNING); i++)
        ut_distribution_add(&summary->activity[i], frame->activity_ns[i], budget);
    if (sampled)
        ut_distribution_add(&summary->activity[UT_OWN_SLEEP], own_sleep_ns(frame), budget);
}

static void retire(struct ut_frames *frames, const struct ut_frame *frame)
{
    if (frame->selected)
        frames->retired(frames->context, frame);
    if (!ut_frame_is_steady(frame))
        return;
    add_to_summary(&frames->summary, frame, &frames->budget);
    if (frame->process->figures)
        add_to_summary(&frame->process->figures->summary, frame, &frames->budget);
}

/* The last frame is kept, since its end is the next one's start. */
static void retire_old(struct ut_frames *frames, struct ut_frame_list *list)
{
    size_t count = 0;
    while (count + 1 < list->first_new &&
           frames->serial - list->frames.items[count].serial > FRAMES_KEPT)
        retire(frames, &list->frames.items[count++]);
    UT_DROP_FIRST(list->frames, count);
    list->first_new -= count;
    list->cursor = 0;
    if (list->frames.count < list->frames.capacity / 8)
        UT_SHRINK(list->frames);
}

void ut_frames_retire_old(struct ut_frames *frames)
{
    for (size_t i = 0; i < frames->processes.count; i++) {
        if (frames->processes.items[i]->list)
            retire_old(frames, frames->processes.items[i]->list);
    }
}

static bool matters_more(const struct ut_process *process, const struct ut_process *other)
{
    const struct ut_frame_summary *a = &process->figures->summary, *b = &other->figures->summary;
    uint64_t a_ns = a->activity[UT_GPU_BUSY].sum, b_ns = b->activity[UT_GPU_BUSY].sum;
    return a_ns != b_ns ? a_ns > b_ns : a->count > b->count;
}

void ut_frames_retire_all(struct ut_frames *frames)
{
    for (size_t i = 0; i < frames->processes.count; i++) {
        struct ut_process *process = frames->processes.items[i];
        for (size_t j = 0; process->list && j < process->list->frames.count; j++)
            retire(frames, &process->list->frames.items[j]);
        if (process->figures && (!frames->main || matters_more(process, frames->main)))
            frames->main = process;
    }
}

static void free_summary(struct ut_frame_summary *summary)
{
    ut_distribution_fini(&summary->time);
    for (size_t i = 0; i < UT_ACTIVITY_COUNT; i++)
        ut_distribution_fini(&summary->activity[i]);
}

static void free_process(struct ut_process *process)
{
    free(process->of_threads.frames.items);
    for (size_t level = 0; level < UT_LEVEL_COUNT; level++)
        free(process->of_queues[level].frames.items);
    free(process->frame_ends.items);
    if (process->figures) {
        free_summary(&process->figures->summary);
        ut_profile_fini(&process->figures->startup);
    }
    free(process->figures);
    free(process);
}

void ut_frames_fini(struct ut_frames *frames)
{
    for (size_t i = 0; i < frames->processes.count; i++)
        free_process(frames->processes.items[i]);
    free(frames->processes.items);
    ut_map_fini(&frames->by_uuid);
    free_summary(&frames->summary);
}
