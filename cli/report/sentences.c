#include "report/sentences.h"

#include <inttypes.h>

#include "report/terminal.h"

#define ASYNC_HOTSPOTS_NAMED 8
#define PROCESSES_NAMED 4

static double rate_of(const struct ut_distribution *times)
{
    return 1e9 * (double)times->count / (double)times->sum;
}

static void append_frames(struct ut_bytes *out, const struct ut_steady *steady)
{
    const struct ut_distribution *times = &steady->frames->time;
    if (steady->startup_frames)
        ut_bytes_printf(out, "%s; ", ut_counted(steady->frames->count, "frame").text);
    if (steady->startup)
        ut_bytes_printf(
            out, "%s of start-up, then ",
            ut_duration((double)(steady->startup->end_ns - steady->startup->start_ns)).text);
    else if (steady->startup_frames)
        ut_bytes_printf(out, "after the first, ");
    ut_bytes_printf(out, "%s in %s, %.1f a second", ut_counted(times->count, "frame").text,
                    ut_duration((double)times->sum).text, rate_of(times));
}

void ut_append_headline(struct ut_bytes *out, const struct ut_analysis *analysis)
{
    struct ut_steady steady = ut_find_steady(analysis);
    uint64_t count = analysis->frames.summary.count;
    struct ut_short_text frames = ut_counted(count, "frame");
    if (steady.frames && !analysis->no_timestamps) {
        append_frames(out, &steady);
        return;
    }
    ut_bytes_printf(out, "%s", count ? frames.text : "no frames");
    if (steady.startup)
        ut_bytes_printf(
            out, "; %s of start-up, then %s",
            ut_duration((double)(steady.startup->end_ns - steady.startup->start_ns)).text,
            ut_duration((double)steady.length_ns).text);
    else if (!analysis->no_timestamps)
        ut_bytes_printf(out, " in %s", ut_duration((double)steady.length_ns).text);
}

/* Appends one item of a list in brackets that starts at `list_start`. */
static void append_item(struct ut_bytes *out, size_t list_start, const char *prefix,
                        struct ut_text text)
{
    if (!text.size)
        return;
    ut_bytes_printf(out, "%s%s", out->size == list_start ? " (" : ", ", prefix);
    ut_bytes_append(out, text.data, text.size);
}

static void append_detail(struct ut_bytes *out, const struct ut_identities *identities,
                          const struct ut_profile_entry *entry)
{
    size_t start = out->size;
    bool several = entry->count > 1;
    if (several)
        append_item(out, start, "", ut_text_of(ut_counted(entry->count, "call").text));
    if (entry->bytes)
        append_item(out, start, "", ut_text_of(ut_size(entry->bytes).text));
    if (entry->detail != UT_NO_DETAIL) {
        const struct ut_detail *detail = &identities->details.items[entry->detail - 1];
        struct ut_text name = ut_shader_name(identities, detail->shader);
        if (!name.size)
            name = detail->name;
        if (!name.size)
            name = ut_short_hash(detail->shader);
        append_item(out, start, several ? "longest " : "", name);
        append_item(out, start, "", detail->size);
        append_item(out, start, "cache ", detail->cache);
    }
    ut_bytes_append(out, ")", out->size != start);
}

void ut_append_cause(struct ut_bytes *out, const struct ut_analysis *analysis,
                     const struct ut_cause *cause)
{
    static const char *const names[] = {
        [UT_CAUSE_RUNNING] = "untraced, running", [UT_CAUSE_RUNNABLE] = "waiting for a core",
        [UT_CAUSE_ASLEEP] = "untraced, asleep",   [UT_CAUSE_UNTRACED] = "untraced",
        [UT_CAUSE_GPU_IDLE] = "GPU idle",         [UT_CAUSE_OTHER] = "other",
    };
    if (cause->kind != UT_CAUSE_WORK) {
        ut_bytes_printf(out, "%s", names[cause->kind]);
        return;
    }
    const struct ut_hotspot *hotspot = cause->hotspot;
    ut_hotspot_subtree_title(&analysis->hotspots, hotspot, out);
    if (hotspot->role == U_TRACE_ROLE_CONTAINER && hotspot->first_child)
        ut_bytes_printf(out, " as a whole");
    if (!hotspot->gpu && hotspot->role && !ut_role_waits(hotspot->role) && cause->entry)
        append_detail(out, &analysis->hotspots.identities, cause->entry);
}

/* Ends the note that was appended last. */
static void end_note(struct ut_bytes *out)
{
    ut_bytes_append(out, "", 1);
}

/* The hash that the title of a GPU hotspot shows, or an empty text. */
static struct ut_text hash_in_title(const struct ut_hotspots *hotspots,
                                    const struct ut_hotspot *hotspot)
{
    struct ut_text hash = ut_short_hash(hotspots->identities.kinds.items[hotspot->kind].shader);
    struct ut_bytes title = {0};
    ut_hotspot_title(hotspots, hotspot, &title);
    if (hash.size && !memmem(title.data, title.size, hash.data, hash.size))
        hash.size = 0;
    ut_bytes_fini(&title);
    return hash;
}

/* No file has the hash of a pass that draws with several pipelines, so theirs are given. */
static void append_members(struct ut_bytes *out, const struct ut_hotspots *hotspots,
                           const struct ut_hotspot *pass)
{
    struct ut_text hash = hash_in_title(hotspots, pass);
    struct ut_text members = hotspots->identities.kinds.items[pass->kind].shaders;
    if (hash.size && members.size > hash.size)
        ut_bytes_printf(out, " The pass %.*s draws with %s.", (int)hash.size, hash.data,
                        members.data);
}

static void note_missing_names(struct ut_bytes *out, const struct ut_hotspots *hotspots,
                               const struct ut_steady *steady,
                               const struct ut_hotspot_ranking *ranking)
{
    const struct ut_hotspot *const *ranked = ranking->list.items;
    uint64_t unnamed_ns = 0;
    size_t large = 0;
    bool shows_hash = false;
    for (size_t i = 0; i < ranking->list.count; i++) {
        uint64_t self_ns = ut_steady_sums(steady, ranked[i])->self_ns;
        unnamed_ns += ut_hotspot_lacks_name(hotspots, ranked[i]) ? self_ns : 0;
        if (i == 0 || self_ns >= ranking->self_ns / 10) {
            large++;
            shows_hash |= hash_in_title(hotspots, ranked[i]).size != 0;
        }
    }
    if (!shows_hash && unnamed_ns <= ranking->self_ns / 4)
        return;
    ut_bytes_printf(out,
                    "A program names its work with debug labels or object names "
                    "(VK_EXT_debug_utils, KHR_debug), often only in a debug mode. Recording with "
                    "--shaders DIR saves each shader under its hash.");
    for (size_t i = 0; i < large; i++)
        append_members(out, hotspots, ranked[i]);
    end_note(out);
}

static void note_time_between_ranges(struct ut_bytes *out, const struct ut_steady *steady,
                                     const struct ut_hotspot_ranking *ranking)
{
    uint64_t between_ns = 0;
    for (size_t i = 0; i < ranking->list.count; i++) {
        if (ut_hotspot_is_between_ranges(ranking->list.items[i]))
            between_ns += ut_steady_sums(steady, ranking->list.items[i])->self_ns;
    }
    if (between_ns <= ranking->self_ns / 5)
        return;
    ut_bytes_printf(out, "The time between ranges goes to barriers, other untimed commands and the "
                         "timestamps themselves, which count where the work is very short.");
    end_note(out);
}

/* Only the hotspots that a report lists by default are looked at. */
static void note_async(struct ut_bytes *out, const struct ut_analysis *analysis,
                       const struct ut_steady *steady)
{
    struct ut_hotspot_ranking ranking = ut_hotspots_rank(&analysis->hotspots, false, steady->apart);
    bool any = false;
    for (size_t i = 0; i < UT_MIN(ranking.list.count, ASYNC_HOTSPOTS_NAMED); i++) {
        if (!ranking.list.items[i]->async)
            continue;
        ut_bytes_printf(out, any ? ", '"
                                 : "These hotspots are asynchronous, so their time may be waiting "
                                   "rather than work: '");
        ut_hotspot_title(&analysis->hotspots, ranking.list.items[i], out);
        ut_bytes_printf(out, "'");
        any = true;
    }
    free(ranking.list.items);
    if (any) {
        ut_bytes_printf(out, ".");
        end_note(out);
    }
}

static void note_hotspots(struct ut_bytes *out, const struct ut_analysis *analysis,
                          const struct ut_steady *steady)
{
    struct ut_hotspot_ranking ranking = ut_hotspots_rank(&analysis->hotspots, true, steady->apart);
    note_missing_names(out, &analysis->hotspots, steady, &ranking);
    note_time_between_ranges(out, steady, &ranking);
    free(ranking.list.items);
}

/* Appends the text as one word of a shell's command line. */
static void append_quoted(struct ut_bytes *out, struct ut_text text)
{
    ut_bytes_append(out, "'", 1);
    for (size_t i = 0; i < text.size && text.data[i]; i++) {
        if (text.data[i] == '\'')
            ut_bytes_append(out, "'\\''", 4);
        else
            ut_bytes_append(out, &text.data[i], 1);
    }
    ut_bytes_append(out, "'", 1);
}

static void note_rhythm(struct ut_bytes *out, const struct ut_analysis *analysis)
{
    if (!analysis->rhythm_count)
        return;
    ut_bytes_printf(out, "Try --frame-on ");
    append_quoted(out, ut_label_parts(&analysis->labels, analysis->rhythm_label).name);
    ut_bytes_printf(out, ": it recurs about every %s.",
                    ut_duration((double)analysis->rhythm_period_ns).text);
    end_note(out);
}

static void append_process(struct ut_bytes *out, const struct ut_process *process)
{
    ut_bytes_printf(out, "%s%s(pid %" PRId32 ")", process->name, *process->name ? " " : "",
                    process->pid);
}

static void note_processes(struct ut_bytes *out, const struct ut_analysis *analysis,
                           const struct ut_steady *steady)
{
    const struct ut_frames *frames = &analysis->frames;
    if (!steady->frames || steady->frame_count)
        return;
    ut_bytes_printf(out, "The frames and the verdict are those of ");
    append_process(out, frames->main);
    ut_bytes_printf(out, "; the ranges include");
    size_t named = 0;
    for (size_t i = 0; i < frames->processes.count; i++) {
        const struct ut_process *process = frames->processes.items[i];
        if (process == frames->main || !(process->list || process->levels) ||
            named++ >= PROCESSES_NAMED)
            continue;
        ut_bytes_printf(out, "%s ", named > 1 ? "," : "");
        append_process(out, process);
        const struct ut_frame_summary *own = process->figures ? &process->figures->summary : NULL;
        if (own && own->time.sum)
            ut_bytes_printf(out, " with %s at %.1f a second", ut_counted(own->count, "frame").text,
                            rate_of(&own->time));
    }
    if (named > PROCESSES_NAMED)
        ut_bytes_printf(out, " and %zu more", named - PROCESSES_NAMED);
    ut_bytes_printf(out, ".");
    end_note(out);
}

static void note_if(struct ut_bytes *out, bool condition, const char *note)
{
    if (condition)
        ut_bytes_append(out, note, strlen(note) + 1);
}

void ut_append_notes(struct ut_bytes *out, const struct ut_analysis *analysis)
{
    struct ut_steady steady = ut_find_steady(analysis);
    if (!analysis->no_timestamps) {
        note_hotspots(out, analysis, &steady);
        note_async(out, analysis, &steady);
        note_rhythm(out, analysis);
        note_processes(out, analysis, &steady);
        const bool wrong_period = analysis->queue_notes & UT_NOTE_WRONG_PERIOD;
        note_if(out, analysis->queue_notes & UT_NOTE_SERIALIZED,
                "Serialized: the GPU was drained between ranges, so each shows its cost alone, and "
                "frames took longer than they otherwise would.");
        note_if(
            out, analysis->queue_notes & UT_NOTE_TILED,
            "This GPU renders in tiles: each render pass is timed as a whole, and what is inside "
            "it is not.");
        note_if(out, wrong_period,
                "The GPU's clock does not run at the rate that its driver states: GPU times may be "
                "off, even where they were rescaled.");
        note_if(out, analysis->clock_estimated && !wrong_period,
                "The GPU's clock was estimated: durations are exact, their place in time is not.");
    }
    note_if(out, analysis->tree.coarse, "Past the limits on names and paths, some were merged.");
    note_if(out, analysis->counters.overflowed,
            "The trace has too many counters: the later ones are left out.");
    note_if(out, analysis->allocations.overflowed,
            "The trace has too many allocations: the list of the largest lacks some.");
    note_if(out, analysis->executables.overflowed,
            "The trace has too many compiled shaders: the later ones are left out.");
    if (analysis->too_deep) {
        ut_bytes_printf(out, "%s left out: too many were open at once.",
                        ut_counted(analysis->too_deep, "scope").text);
        end_note(out);
    }
    if (out->failed)
        ut_out_of_memory();
}
