#include "analysis/frames.h"

#include "analysis/observer.h"
#include "analysis/worst.h"

#define MAX_PROCESSES 16384
#define FRAMES_KEPT (1u << 16)

/* How many later marks may come before one from another thread. */
#define MAX_MARK_DELAY 4096

/* GPU work that runs later than this after its frame must be counting frames of its own. */
#define MAX_FRAMES_IN_FLIGHT 16

struct ut_process *ut_frames_process(struct ut_frames *frames, uint64_t uuid)
{
    struct ut_process *process = ut_map_get(&frames->by_uuid, uuid);
    if (process)
        return process;
    if (frames->processes.count == MAX_PROCESSES)
        return frames->processes.items[MAX_PROCESSES - 1];

    process = *UT_PUSH(frames->processes) = UT_NEW(struct ut_process);
    if (!ut_map_put(&frames->by_uuid, uuid, process))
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

/* The earliest thread to mark a frame sets its end; of the queues, the last to finish does. */
static void mark_again(struct ut_frame *frame, bool by_queue, bool is_last, uint64_t end_ns)
{
    if (frame->serial)
        return;
    if (!by_queue)
        frame->end_ns = UT_MIN(frame->end_ns, end_ns);
    else if (is_last)
        frame->end_ns = UT_MAX(frame->end_ns, end_ns);
}

void ut_frames_mark(struct ut_process *process, bool by_queue, uint32_t number, uint64_t end_ns)
{
    struct ut_frame_list *list = by_queue ? &process->of_queues : &process->of_threads;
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
    *frame = (struct ut_frame){.end_ns = end_ns, .number = number};
    list->first_new = UT_MIN(list->first_new, index);
}

static void choose_list(struct ut_process *process)
{
    size_t by_threads = process->of_threads.frames.count;
    size_t by_queues = process->of_queues.frames.count;
    if (by_threads || by_queues)
        process->list = by_queues > 2 * by_threads ? &process->of_queues : &process->of_threads;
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

static void admit(struct ut_frames *frames, struct ut_process *process, struct ut_frame *frame)
{
    struct ut_frame_summary *summary = &frames->summary;
    if (!frames->serial || frame->number < summary->first_number)
        summary->first_number = frame->number;
    summary->last_number = UT_MAX(summary->last_number, frame->number);

    frame->serial = ++frames->serial;
    frame->ordinal = (uint32_t)summary->count;
    summary->count += ut_frames_selects(frames, frame->number);
    memcpy(frame->activity, process->unmarked.activity, sizeof(frame->activity));
    memset(process->unmarked.activity, 0, sizeof(frame->activity));
    process->admitted++;
}

static void admit_process(struct ut_frames *frames, struct ut_process *process,
                          struct ut_worst_frames *worst)
{
    struct ut_frame_list *list = process->list;
    for (; list->first_new < list->frames.count; list->first_new++) {
        struct ut_frame *frame = &list->frames.items[list->first_new];
        if (list->first_new)
            follow(frame, frame - 1);
        if (frame->serial)
            continue;
        admit(frames, process, frame);
        if (frame->timed && ut_frames_selects(frames, frame->number))
            ut_worst_offer(worst, process, frame);
    }
    process->unmarked.number = list->frames.items[list->frames.count - 1].number + 1;
    process->unmarked.ordinal = (uint32_t)frames->summary.count;
    if (!frames->busiest || process->admitted > frames->busiest->admitted)
        frames->busiest = process;
}

void ut_frames_admit(struct ut_frames *frames, struct ut_worst_frames *worst)
{
    for (size_t i = 0; i < frames->processes.count; i++) {
        struct ut_process *process = frames->processes.items[i];
        if (!process->list)
            choose_list(process);
        if (process->list)
            admit_process(frames, process, worst);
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
        if (list == &process->of_queues)
            return after_last || frame->number == number ? frame : NULL;
        if (frame->number == number && may_run_at(list, index, start_ns))
            return frame;
    }
    size_t index = index_of_time(list, start_ns);
    if (index == list->frames.count)
        return &process->unmarked;
    return start_ns >= list->frames.items[index].start_ns ? &list->frames.items[index] : NULL;
}

static void merge_columns(struct ut_chart_column *into, const struct ut_chart_column *from)
{
    if (!into->count)
        into->first_number = from->first_number;
    into->count += from->count;
    into->sum_ns += from->sum_ns;
    into->max_ns = UT_MAX(into->max_ns, from->max_ns);
    into->gpu_sum_ns += from->gpu_sum_ns;
}

static void add_to_chart(struct ut_frame_summary *summary, const struct ut_frame *frame)
{
    while (frame->ordinal >> summary->chart_shift >= UT_CHART_COLUMNS) {
        for (size_t i = 1; i < UT_CHART_COLUMNS; i++) {
            merge_columns(&summary->chart[i / 2], &summary->chart[i]);
            summary->chart[i] = (struct ut_chart_column){0};
        }
        summary->chart_shift++;
    }
    merge_columns(&summary->chart[frame->ordinal >> summary->chart_shift],
                  &(struct ut_chart_column){frame->number, 1, frame->time_ns, frame->time_ns,
                                            frame->activity[UT_GPU_BUSY].sum_ns});
}

static void retire(struct ut_frames *frames, const struct ut_frame *frame)
{
    struct ut_frame_summary *summary = &frames->summary;
    if (!ut_frames_selects(frames, frame->number))
        return;
    if (frames->observer && frames->observer->frame)
        frames->observer->frame(frames->observer, frame);
    if (!frame->timed)
        return;
    ut_series_add(&summary->time_series, summary->time.count, frame->time_ns);
    ut_series_add(&summary->gpu_series, summary->time.count, frame->activity[UT_GPU_BUSY].sum_ns);
    ut_distribution_add(&summary->time, frame->time_ns, &frames->budget);
    add_to_chart(summary, frame);
    for (size_t i = 0; i < UT_ACTIVITY_COUNT; i++)
        ut_distribution_add(&summary->activity[i], frame->activity[i].sum_ns, &frames->budget);
}

/* The last frame stays, for the next one to follow. */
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

void ut_frames_retire_all(struct ut_frames *frames)
{
    for (size_t i = 0; i < frames->processes.count; i++) {
        const struct ut_frame_list *list = frames->processes.items[i]->list;
        for (size_t j = 0; list && j < list->frames.count; j++)
            retire(frames, &list->frames.items[j]);
    }
}

void ut_frames_fini(struct ut_frames *frames)
{
    for (size_t i = 0; i < frames->processes.count; i++) {
        struct ut_process *process = frames->processes.items[i];
        free(process->of_threads.frames.items);
        free(process->of_queues.frames.items);
        free(process);
    }
    free(frames->processes.items);
    ut_map_fini(&frames->by_uuid);
    ut_distribution_fini(&frames->summary.time);
    for (size_t i = 0; i < UT_ACTIVITY_COUNT; i++)
        ut_distribution_fini(&frames->summary.activity[i]);
}
