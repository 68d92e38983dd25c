#include "diff/problems.h"

#include <inttypes.h>

#include "report/terminal.h"

#define MAX_PROBLEMS 8

/* A run with less than this part of the longest one's frames, and of its time, was cut short. */
#define SHORTEST_PART 4

void ut_sentences_fini(ut_sentences *sentences)
{
    for (size_t i = 0; i < sentences->count; i++)
        ut_bytes_fini(&sentences->items[i]);
    free(sentences->items);
}

void ut_append_run_name(const struct ut_runs *runs, enum ut_side side, size_t run,
                        struct ut_bytes *out)
{
    const char *path = runs->sides[side].items[run]->path;
    if (runs->titles[side])
        ut_bytes_printf(out, "Run %zu of '%s'", run + 1, runs->titles[side]);
    else
        ut_bytes_printf(out, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
}

/* The most that any run has. */
struct extent {
    uint64_t frames, duration_ns, gpu_ranges;
    bool has_frames;
};

static struct extent find_extent(const struct ut_runs *runs)
{
    struct extent most = {0};
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t i = 0; i < runs->sides[side].count; i++) {
            const struct ut_run *run = runs->sides[side].items[i];
            most.frames = UT_MAX(most.frames, run->frames);
            most.duration_ns = UT_MAX(most.duration_ns, run->duration_ns);
            most.gpu_ranges = UT_MAX(most.gpu_ranges, run->gpu_ranges);
            most.has_frames |= ut_run_has_frames(run);
        }
    }
    return most;
}

/* Appends what leaves nothing to compare, if anything does. */
static void describe_lack(const struct ut_run *run, const struct extent *most, struct ut_bytes *out)
{
    if (run->no_timestamps)
        ut_bytes_printf(out, " has no GPU times: all its timestamps are 0, or the same");
    else if (!run->gpu_ns && !run->cpu_ns)
        ut_bytes_printf(out, " is empty: it has no finished range");
    else if (most->gpu_ranges && !run->gpu_ranges)
        ut_bytes_printf(out, " has no GPU work, where another run has");
    else if (most->has_frames && !ut_run_has_frames(run))
        ut_bytes_printf(out, " has %s, where another run has %" PRIu64,
                        run->frames ? ut_counted(run->frames, "frame").text : "no frames",
                        most->frames);
}

/* Appends what makes the figures incomplete, if anything does. */
static void describe_loss(const struct ut_run *run, const struct extent *most, struct ut_bytes *out)
{
    const char *joint = out->size ? ", and" : "";
    if (run->truncated)
        ut_bytes_printf(out, "%s is truncated", joint);
    else if (run->damaged)
        ut_bytes_printf(out, "%s is partly unreadable", joint);
    else if (run->missing_processes)
        ut_bytes_printf(out, "%s lacks %s that could not be recorded", joint,
                        ut_counted(run->missing_processes, "process").text);
    else if (run->dropped)
        ut_bytes_printf(out, "%s lacks %s", joint, ut_counted(run->dropped, "dropped event").text);
    else if (run->hangs)
        ut_bytes_printf(out, "%s has %s", joint, ut_counted(run->hangs, "GPU hang").text);
    else if (!out->size && run->frames < most->frames / SHORTEST_PART &&
             run->duration_ns < most->duration_ns / SHORTEST_PART)
        ut_bytes_printf(out,
                        " looks cut short, with %s where another run has %" PRIu64
                        "; --frames picks the same part of each",
                        ut_counted(run->frames, "frame").text, most->frames);
}

static bool have_common_work(const struct ut_runs *runs)
{
    struct ut_map before = {0};
    bool found = false;
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t i = 0; i < runs->works.count && !found; i++) {
            struct ut_work *work = runs->works.items[i];
            if (!work->samples[side].items)
                continue;
            if (side == UT_AFTER)
                found = ut_map_get(&before, work->loose_key) != NULL;
            else if (!ut_map_put(&before, work->loose_key, work))
                ut_out_of_memory();
        }
    }
    ut_map_fini(&before);
    return found;
}

bool ut_find_problems(const struct ut_runs *runs, ut_sentences *problems)
{
    struct extent most = find_extent(runs);
    struct ut_bytes what = {0};
    bool comparable = true;
    size_t count = 0;
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t i = 0; i < runs->sides[side].count; i++) {
            ut_bytes_clear(&what);
            describe_lack(runs->sides[side].items[i], &most, &what);
            comparable &= !what.size;
            describe_loss(runs->sides[side].items[i], &most, &what);
            if (!what.size || count++ >= MAX_PROBLEMS)
                continue;
            struct ut_bytes *sentence = UT_PUSH(*problems);
            ut_append_run_name(runs, side, i, sentence);
            ut_bytes_printf(sentence, "%s.", what.data);
        }
    }
    ut_bytes_fini(&what);
    if (count > MAX_PROBLEMS)
        ut_bytes_printf(UT_PUSH(*problems), "%zu runs have a problem in all.", count);
    if (comparable && !have_common_work(runs))
        ut_bytes_printf(UT_PUSH(*problems), "The traces have no range in common.");
    return comparable;
}
