/* A comparison, as text for a terminal. */
#include <ctype.h>
#include <math.h>

#include "diff/show.h"
#include "report/terminal.h"

#define CHANGES_SHOWN 12
#define NOISE_SHOWN 4

static const char *const headings[] = {
    [UT_SLOWER] = "Slower", [UT_FASTER] = "Faster",      [UT_NEW] = "New",
    [UT_GONE] = "Gone",     [UT_NOISE] = "Within noise", [UT_TOO_FEW] = "Too rare to judge",
};

static void print_name(const struct ut_terminal *terminal, const struct ut_change *change)
{
    if (change->title) {
        fputs(change->title, terminal->out);
        return;
    }
    fprintf(terminal->out, "%s%s%s ", terminal->dim, change->gpu ? "GPU" : "CPU", terminal->plain);
    ut_print_path(terminal, change->owner, change->node, change->node->depth);
}

static void print_change(const struct ut_terminal *terminal, const struct ut_change *change)
{
    const struct ut_estimate *estimate = &change->estimate;
    char percent[32] = "", interval[64] = "";
    if (change->outcome != UT_GONE && estimate->before > 0)
        snprintf(percent, sizeof(percent), "%+.1f%%", ut_change_percent(change, estimate->change));
    if (*percent && isfinite(estimate->margin))
        snprintf(interval, sizeof(interval), "%+.1f%% to %+.1f%%",
                 ut_change_percent(change, estimate->change - estimate->margin),
                 ut_change_percent(change, estimate->change + estimate->margin));

    const char *colour = change->outcome == UT_SLOWER   ? terminal->bad
                         : change->outcome == UT_FASTER ? terminal->good
                                                        : "";
    fprintf(terminal->out, "%9s %9s %s%8s%s %19s%c ",
            change->outcome == UT_NEW ? "-" : ut_duration(estimate->before).text,
            change->outcome == UT_GONE ? "-"
                                       : ut_duration(estimate->before + estimate->change).text,
            colour, percent, terminal->plain, interval, estimate->trimmed ? '*' : ' ');
    print_name(terminal, change);
    const char *heading = headings[change->outcome];
    if (change->title)
        fprintf(terminal->out, " (%c%s)", tolower(*heading), heading + 1);
    fputc('\n', terminal->out);
}

static void print_side(const struct ut_terminal *terminal, const char *title,
                       const struct ut_analysis *analysis)
{
    fprintf(terminal->out, "%-8s", title);
    ut_print_text(terminal, ut_text_of(analysis->path), SIZE_MAX);
    fprintf(terminal->out, ": %s, ", ut_counted(analysis->frames.summary.count, "frame").text);
    ut_print_losses(terminal, analysis);
}

static void print_answer(const struct ut_terminal *terminal, const struct ut_comparison *comparison)
{
    const size_t *outcomes = comparison->outcomes;
    print_side(terminal, "Before", comparison->sides[UT_BEFORE]);
    print_side(terminal, "After", comparison->sides[UT_AFTER]);
    fputs(terminal->bold, terminal->out);
    if (outcomes[UT_SLOWER] || outcomes[UT_FASTER] || outcomes[UT_NEW] || outcomes[UT_GONE])
        fprintf(terminal->out, "%s slower, %zu faster, %zu new, %zu gone.",
                ut_counted(outcomes[UT_SLOWER], "range").text, outcomes[UT_FASTER],
                outcomes[UT_NEW], outcomes[UT_GONE]);
    else if (outcomes[UT_NOISE])
        fputs("No range changed beyond noise.", terminal->out);
    else
        fputs("There is too little here to tell change from noise.", terminal->out);
    fprintf(terminal->out, "%s\n", terminal->plain);
}

/* Returns whether any of them is trimmed. */
static bool print_changes(const struct ut_terminal *terminal, const struct ut_change *changes,
                          size_t count)
{
    bool trimmed = false;
    for (size_t i = 0; i < count; i++) {
        print_change(terminal, &changes[i]);
        trimmed |= changes[i].estimate.trimmed;
    }
    return trimmed;
}

void ut_print_comparison(const struct ut_comparison *comparison, size_t top, FILE *out)
{
    const struct ut_terminal terminal = ut_terminal_of(out);
    print_answer(&terminal, comparison);
    if (!comparison->changes.count)
        return;
    fprintf(out, "\n%s%9s %9s %8s %6d%% confidence   time per %s%s\n", terminal.dim, "before",
            "after", "change", UT_CONFIDENCE_PERCENT, comparison->per_frame ? "frame" : "call",
            terminal.plain);

    const struct ut_change *changes = comparison->changes.items;
    bool trimmed = print_changes(&terminal, changes, comparison->figure_count);
    changes += comparison->figure_count;
    for (enum ut_outcome outcome = 0; outcome < UT_OUTCOME_COUNT; outcome++) {
        size_t count = comparison->outcomes[outcome];
        size_t limit = top ? top : outcome < UT_NOISE ? CHANGES_SHOWN : NOISE_SHOWN;
        if (count)
            fprintf(out, "\n%s%s%s\n", terminal.bold, headings[outcome], terminal.plain);
        trimmed |= print_changes(&terminal, changes, UT_MIN(count, limit));
        if (count > limit)
            fprintf(out, "%50s%sand %zu more; see --top%s\n", "", terminal.dim, count - limit,
                    terminal.plain);
        changes += count;
    }
    if (trimmed)
        fprintf(out, "\n%s* Outliers were left out.%s\n", terminal.dim, terminal.plain);
}

void ut_print_failures(const struct ut_comparison *comparison, FILE *out)
{
    const struct ut_terminal terminal = ut_terminal_of(out);
    for (size_t i = 0, shown = 0; i < comparison->changes.count && shown < CHANGES_SHOWN; i++) {
        const struct ut_change *change = &comparison->changes.items[i];
        if (!change->fails)
            continue;
        fputs("utrace: ", out);
        print_name(&terminal, change);
        fprintf(out, " is %.1f%% slower, above the limit of %g%%\n",
                ut_change_percent(change, change->estimate.change), comparison->threshold);
        shown++;
    }
}
