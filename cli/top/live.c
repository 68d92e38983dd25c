#include "top/live.h"

#include <sys/stat.h>

#include "base/file_name.h"
#include "base/log.h"
#include "perfetto/file.h"

/* Refreshes are spaced out so that analysing takes at most this part of a core. The buffers are not
 * drained meanwhile. */
#define MAX_LOAD_DIVISOR 4

/* After this long without a frame, the program is taken to have stopped drawing. */
#define MAX_HELD_FRAME_NS (30 * UT_NS_PER_S)

/* Longer than any run, and far from overflowing. */
#define ENDLESS_NS (UINT64_MAX / 4)

static void destroy_window(struct ut_window *window)
{
    if (window)
        ut_window_sink(window)->close(ut_window_sink(window), UT_LEAVE_OPEN);
}

void ut_live_init(struct ut_live *live, const struct ut_top_arguments *arguments)
{
    *live = (struct ut_live){
        .arguments = arguments,
        .window = ut_must(ut_window_create(arguments->run.last_ns)),
        .start_ns = ut_boot_ns(),
    };
    live->due_ns = live->start_ns + arguments->interval_ns;
    ut_time_limit_init(&live->limit, ut_window_sink(live->window), arguments->run.delay_ns,
                       arguments->run.duration_ns);
}

void ut_live_refresh(struct ut_live *live)
{
    if (live->held || !live->limit.has_events)
        return;
    live->refreshed_ns = ut_boot_ns();
    struct ut_figures *figures =
        ut_figures_create(live->window, live->arguments->run.program[0], live->arguments->frame_on);
    ut_continue_trends(figures, live->figures);
    ut_hitches_update(&live->hitches, figures);
    ut_figures_destroy(live->figures);
    live->figures = figures;
}

uint64_t ut_live_silence_ns(const struct ut_live *live)
{
    return live->refreshed_ns - UT_MIN(live->last_event_ns, live->refreshed_ns);
}

static void pause_live(struct ut_live *live)
{
    ut_live_refresh(live);
    live->held = ut_must(ut_window_create(ENDLESS_NS));
    ut_window_replay(live->window, ut_window_sink(live->held));
}

static void resume(struct ut_live *live)
{
    destroy_window(live->held);
    live->held = NULL;
}

void ut_live_toggle_pause(struct ut_live *live)
{
    if (live->has_ended)
        return;
    if (!live->held) {
        pause_live(live);
        return;
    }
    resume(live);
    ut_live_refresh(live);
}

/* A frame that takes longer than the window would leave it before it had ended. So while one is
 * overdue, the window keeps its start, and some ordinary frames to compare it with. */
static void hold_overdue_frame(struct ut_live *live)
{
    const uint64_t length_ns = live->arguments->run.last_ns;
    const uint64_t start_ns =
        live->figures && !live->held ? ut_figures_last_frame_ns(live->figures) : 0;
    const uint64_t age_ns = live->refreshed_ns - UT_MIN(start_ns, live->refreshed_ns);
    const bool is_overdue = start_ns && age_ns > length_ns / 4 && age_ns < MAX_HELD_FRAME_NS;
    ut_window_hold(live->window,
                   is_overdue ? start_ns - UT_MIN(start_ns, length_ns / 2) : UT_WINDOW_NO_HOLD);
}

void ut_live_forget_old_events(struct ut_live *live)
{
    struct ut_sink *window = ut_window_sink(live->window);
    window->flush(window);
}

bool ut_live_update(struct ut_live *live)
{
    hold_overdue_frame(live);
    ut_live_forget_old_events(live);
    if (!live->has_ended && ut_time_limit_has_passed(&live->limit)) {
        live->limit.next = NULL;
        live->has_ended = true;
        if (!live->held)
            pause_live(live);
        return true;
    }
    if (live->has_ended || ut_boot_ns() < live->due_ns)
        return false;
    const uint64_t before_ns = ut_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    ut_live_refresh(live);
    const uint64_t cost_ns = ut_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    /* The pace is kept, but refreshes that were missed are not made up for. */
    live->due_ns = UT_MAX(
        live->due_ns + live->arguments->interval_ns,
        ut_boot_ns() + UT_MAX((MAX_LOAD_DIVISOR - 1) * cost_ns, live->arguments->interval_ns / 2));
    return true;
}

/* Opens the first numbered file that does not exist. NULL after a message. */
static struct ut_output *open_new_file(struct ut_live *live)
{
    struct ut_bytes pattern = {0}, path = {0};
    struct stat status;
    do {
        pattern.size = path.size = 0;
        ut_file_name_number(&pattern, live->arguments->run.output, ++live->saved_number);
        ut_file_name_expand(&path, ut_must(pattern.data), 0);
    } while (lstat(ut_must(path.data), &status) == 0);
    struct ut_output *output = ut_output_open(pattern.data, 0);
    ut_bytes_fini(&pattern);
    ut_bytes_fini(&path);
    return output;
}

void ut_live_save(struct ut_live *live)
{
    ut_live_refresh(live);
    if (!live->figures) {
        ut_log("nothing to save: there have been no events");
        return;
    }
    struct ut_output *output = open_new_file(live);
    if (!output)
        return;
    char *path = ut_must(strdup(ut_output_path(output)));
    struct ut_sink *file = ut_must(ut_perfetto_file_create(output));
    ut_window_replay(live->held ? live->held : live->window, file);
    if (file->close(file, UT_LEAVE_OPEN) == 0)
        ut_log("wrote %s", path);
    free(path);
}

void ut_live_set_baseline(struct ut_live *live)
{
    ut_live_clear_baseline(live);
    live->baseline_ns = live->refreshed_ns;
    if (live->figures)
        live->baseline = ut_figures_copy_as_baseline(live->figures);
}

void ut_live_clear_baseline(struct ut_live *live)
{
    ut_figures_destroy(live->baseline);
    live->baseline = NULL;
}

const struct ut_figures *ut_live_comparable_baseline(const struct ut_live *live)
{
    return live->baseline && ut_figures_are_per_frame(live->baseline) ==
                                 ut_figures_are_per_frame(live->figures)
               ? live->baseline
               : NULL;
}

void ut_live_fini(struct ut_live *live)
{
    resume(live);
    destroy_window(live->window);
    ut_time_limit_fini(&live->limit);
    ut_figures_destroy(live->figures);
    ut_live_clear_baseline(live);
    ut_hitches_fini(&live->hitches);
}
