#include "diff/run.h"

struct reader {
    struct ut_observer observer;
    struct ut_observer *also;
    struct ut_run *run;
    /* By the index of a process. Which one the figures follow is known only at the end. */
    UT_VECTOR(struct ut_run_frames) processes;
    struct ut_distribution submissions;
    size_t block_budget, value_budget;
};

static void add_call(struct ut_totals *totals, uint64_t ns)
{
    totals->calls++;
    totals->ns += ns;
    totals->longest_ns = UT_MAX(totals->longest_ns, ns);
}

static void add_to_frame(struct reader *reader, struct ut_sample *sample, uint64_t step,
                         uint64_t ns)
{
    ut_blocks_add(&sample->by_frame, step, ns, &reader->block_budget);
    add_call(&sample->steady, ns);
}

static void add_span(struct reader *reader, struct ut_sample **place, const struct ut_sample *model,
                     const struct ut_frame *frame, uint64_t ns)
{
    if (!*place) {
        *place = UT_NEW(struct ut_sample);
        **place = *model;
    }
    struct ut_sample *sample = *place;
    ut_blocks_add(&sample->by_call, sample->whole.calls, ns, &reader->block_budget);
    add_call(&sample->whole, ns);
    if (frame && ut_frame_is_steady(frame))
        add_to_frame(reader, sample, frame->ordinal, ns);
}

static void on_span(struct ut_observer *observer, const struct ut_analysis *analysis,
                    const struct ut_span *span, const struct ut_frame *frame)
{
    struct reader *reader = UT_CONTAINER_OF(observer, struct reader, observer);
    struct ut_run *run = reader->run;
    if (reader->also)
        reader->also->span(reader->also, analysis, span, frame);
    if (span->hotspot == UT_NO_HOTSPOT)
        return;

    const struct ut_path *path = span->node->data;
    const struct ut_hotspot *hotspot = analysis->hotspots.list.items[span->hotspot];
    const struct ut_sample model = {
        .first_ns = span->start_ns,
        .gpu = hotspot->gpu,
        .waits = ut_role_waits(hotspot->role),
    };
    uint64_t total_ns = span->end_ns - (model.gpu ? span->charged_from_ns : span->start_ns);
    UT_RESERVE(run->paths, (size_t)path->index + 1);
    add_span(reader, &run->paths.items[path->index], &model, frame, total_ns);
    UT_RESERVE(run->hotspots, (size_t)hotspot->index + 1);
    add_span(reader, &run->hotspots.items[hotspot->index], &model, frame, span->self_ns);
    *(model.gpu ? &run->gpu_ns : &run->cpu_ns) += model.waits ? 0 : span->self_ns;
    run->gpu_ranges += model.gpu;
    if (model.gpu && span->node->depth == 1)
        ut_distribution_add(&reader->submissions, total_ns, &reader->value_budget);
}

static void on_frame(struct ut_observer *observer, const struct ut_frame *frame)
{
    struct reader *reader = UT_CONTAINER_OF(observer, struct reader, observer);
    struct ut_run *run = reader->run;
    if (reader->also)
        reader->also->frame(reader->also, frame);
    if (!ut_frame_is_steady(frame))
        return;
    if (!run->steady.end || frame->ordinal < run->steady.first)
        run->steady.first = frame->ordinal;
    run->steady.end = UT_MAX(run->steady.end, (uint64_t)frame->ordinal + 1);

    UT_RESERVE(reader->processes, (size_t)frame->process->index + 1);
    struct ut_run_frames *frames = &reader->processes.items[frame->process->index];
    uint64_t step = frames->count++;
    if (!step)
        frames->first_number = frame->number;
    frames->last_number = frame->number;
    add_to_frame(reader, &frames->time, step, frame->time_ns);
    add_to_frame(reader, &frames->gpu_busy, step, frame->activity_ns[UT_GPU_BUSY]);
}

static uint32_t on_tag(struct ut_observer *observer, const struct ut_event *event)
{
    struct ut_observer *also = UT_CONTAINER_OF(observer, struct reader, observer)->also;
    return also->tag(also, event);
}

static void free_blocks(struct ut_sample *sample)
{
    ut_blocks_fini(&sample->by_call);
    ut_blocks_fini(&sample->by_frame);
}

static void free_frames(struct ut_run_frames *frames)
{
    free_blocks(&frames->time);
    free_blocks(&frames->gpu_busy);
}

static void keep_main_frames(struct reader *reader)
{
    struct ut_run *run = reader->run;
    const struct ut_process *main = run->analysis ? run->analysis->frames.main : NULL;
    for (size_t i = 0; i < reader->processes.capacity; i++) {
        if (main && main->index == i)
            run->main = reader->processes.items[i];
        else
            free_frames(&reader->processes.items[i]);
    }
    free(reader->processes.items);
}

static void copy_facts(struct ut_run *run)
{
    const struct ut_analysis *analysis = run->analysis;
    const struct ut_process *main = analysis->frames.main;
    const struct ut_frame_summary *frames =
        main && main->figures ? &main->figures->summary : &analysis->frames.summary;
    run->frames = frames->count;
    run->duration_ns = analysis->last_ns - analysis->first_ns;
    run->dropped = analysis->dropped;
    run->missing_processes = analysis->missing_processes;
    run->unmatched = analysis->unmatched;
    run->hangs = analysis->hang_count;
    run->truncated = analysis->truncated;
    run->damaged = analysis->damaged;
    run->serialized = analysis->queue_notes & UT_NOTE_SERIALIZED;
    run->wrong_period = analysis->queue_notes & UT_NOTE_WRONG_PERIOD;
    run->no_timestamps = analysis->no_timestamps;
    run->frame_p99_ns = ut_distribution_percentiles(&frames->time).p99;
}

struct ut_run *ut_run_read(const char *path, const struct ut_analysis_options *options,
                           size_t memory, struct ut_observer *also)
{
    struct ut_run *run = UT_NEW(struct ut_run);
    struct reader reader = {
        .observer = {.tag = also ? on_tag : NULL, .span = on_span, .frame = on_frame},
        .also = also,
        .run = run,
        .block_budget = memory,
        .value_budget = SIZE_MAX,
    };
    struct ut_analysis_options observed = *options;
    observed.observer = &reader.observer;
    run->path = ut_must(strdup(path));
    run->analysis = ut_analyse(run->path, &observed);
    run->submission_p99_ns = ut_distribution_percentiles(&reader.submissions).p99;
    ut_distribution_fini(&reader.submissions);
    keep_main_frames(&reader);
    if (!run->analysis) {
        ut_run_destroy(run);
        return NULL;
    }
    run->analysis->options.observer = NULL;
    copy_facts(run);
    return run;
}

const struct ut_sample *ut_run_sample_of(const struct ut_run *run, const struct ut_range_node *node)
{
    const struct ut_path *path = node->data;
    return path && path->index < run->paths.capacity ? run->paths.items[path->index] : NULL;
}

static void free_samples(struct ut_sample **samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (samples[i])
            free_blocks(samples[i]);
        free(samples[i]);
    }
    free(samples);
}

void ut_run_destroy(struct ut_run *run)
{
    free_frames(&run->main);
    free_samples(run->hotspots.items, run->hotspots.capacity);
    free_samples(run->paths.items, run->paths.capacity);
    ut_analysis_destroy(run->analysis);
    free(run->path);
    free(run);
}
