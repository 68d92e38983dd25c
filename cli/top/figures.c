#include "top/figures.h"

#include "analysis/analysis.h"
#include "analysis/collector.h"
#include "base/clock.h"
#include "base/hash.h"

#define MAX_ROWS_PER_DOMAIN 500

/* At hundreds of frames a second, a delay of half a frame is not felt. */
#define LEAST_HITCH_NS (2 * UT_NS_PER_MS)

bool ut_is_hitch(uint64_t time_ns, uint64_t typical_ns)
{
    return time_ns >= typical_ns + UT_MAX(typical_ns / 2, LEAST_HITCH_NS);
}

static void keep_frame(struct ut_observer *observer, const struct ut_frame *frame)
{
    struct ut_figures *figures = UT_CONTAINER_OF(observer, struct ut_figures, observer);
    if (ut_frame_is_steady(frame))
        *UT_PUSH(figures->frames) =
            (struct ut_top_frame){frame->process, frame->end_ns, frame->time_ns};
}

static void summarise_frames(struct ut_figures *figures)
{
    size_t kept = 0;
    for (size_t i = 0; i < figures->frames.count; i++) {
        if (figures->frames.items[i].process == figures->analysis->frames.main)
            figures->frames.items[kept++] = figures->frames.items[i];
    }
    figures->frames.count = kept;
    if (!figures->steady.frames)
        return;
    const struct ut_distribution *times = &figures->steady.frames->time;
    figures->frame_time = ut_distribution_percentiles(times);
    figures->frames_a_second = 1e9 * (double)times->count / (double)times->sum;
}

static void add_rows(struct ut_figures *figures, bool gpu)
{
    const struct ut_hotspots *hotspots = &figures->analysis->hotspots;
    struct ut_hotspot_ranking ranking = ut_hotspots_rank(hotspots, gpu, figures->steady.apart);
    for (size_t i = 0; i < UT_MIN(ranking.list.count, MAX_ROWS_PER_DOMAIN); i++) {
        const struct ut_hotspot *hotspot = ranking.list.items[i];
        const struct ut_sums *sums = ut_steady_sums(&figures->steady, hotspot);
        const uint64_t steps =
            ut_figures_are_per_frame(figures) ? figures->steady.frame_count : sums->count;
        struct ut_top_row *row = UT_PUSH(figures->rows);
        *row = (struct ut_top_row){
            .hotspot = hotspot,
            .gpu = gpu,
            .sums = *sums,
            .share = (double)sums->self_ns / (double)UT_MAX(ranking.self_ns, 1),
            .cost_ns = (double)sums->self_ns / (double)UT_MAX(steps, 1),
        };
        ut_bytes_printf(&row->title, "%s", "");
        ut_hotspot_title(hotspots, hotspot, &row->title);
        row->key = ut_hash_bytes(row->title.data, row->title.size, gpu);
    }
    free(ranking.list.items);
}

static void index_rows(struct ut_figures *figures)
{
    for (size_t i = 0; i < figures->rows.count; i++) {
        struct ut_top_row *row = &figures->rows.items[i];
        /* Two hotspots may have one title. They are then told apart by their rank. */
        while (ut_figures_row(figures, row->key))
            row->key++;
        if (!ut_map_put(&figures->rows_by_key, row->key, row))
            ut_out_of_memory();
    }
}

struct ut_figures *ut_figures_create(struct ut_window *window, const char *name,
                                     struct ut_text frame_on)
{
    struct ut_figures *figures = UT_NEW(struct ut_figures);
    figures->observer.frame = keep_frame;
    struct ut_analysis *analysis = figures->analysis = UT_NEW(struct ut_analysis);
    analysis->options = UT_ANALYSIS_DEFAULTS;
    analysis->options.frame_on = frame_on;
    analysis->options.observer = &figures->observer;
    analysis->path = name;
    analysis->format = "live";

    struct ut_sink *sink = ut_collector_create(analysis);
    ut_window_replay(window, sink);
    sink->close(sink, UT_LEAVE_OPEN);

    figures->steady = ut_find_steady(analysis);
    figures->verdict = ut_find_verdict(analysis);
    summarise_frames(figures);
    if (!analysis->no_timestamps)
        add_rows(figures, true);
    add_rows(figures, false);
    index_rows(figures);
    return figures;
}

struct ut_figures *ut_figures_copy_as_baseline(const struct ut_figures *figures)
{
    struct ut_figures *copy = UT_NEW(struct ut_figures);
    copy->steady.frame_count = figures->steady.frame_count;
    copy->frames_a_second = figures->frames_a_second;
    copy->frame_time = figures->frame_time;
    for (size_t i = 0; i < figures->rows.count; i++) {
        const struct ut_top_row *original = &figures->rows.items[i];
        struct ut_top_row *row = UT_PUSH(copy->rows);
        *row = (struct ut_top_row){
            .key = original->key, .gpu = original->gpu, .cost_ns = original->cost_ns};
        ut_bytes_append(&row->title, original->title.data, original->title.size);
    }
    index_rows(copy);
    return copy;
}

void ut_figures_destroy(struct ut_figures *figures)
{
    if (!figures)
        return;
    for (size_t i = 0; i < figures->rows.count; i++)
        ut_bytes_fini(&figures->rows.items[i].title);
    free(figures->rows.items);
    free(figures->frames.items);
    ut_map_fini(&figures->rows_by_key);
    ut_analysis_destroy(figures->analysis);
    free(figures);
}
