#include "analysis/progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"

#define BAR "##############################"
#define FIRST_DELAY_NS (300 * UT_NS_PER_MS)
#define PERIOD_NS (100 * UT_NS_PER_MS)

static uint64_t due_ns;
static bool shown;

void ut_progress(uint64_t done, uint64_t total)
{
    uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
    if (!due_ns)
        due_ns = isatty(STDERR_FILENO) ? now_ns + FIRST_DELAY_NS : UINT64_MAX;
    if (now_ns < due_ns)
        return;
    due_ns = now_ns + PERIOD_NS;
    shown = true;

    /* The cursor goes back, so that a message replaces the bar. */
    int width = (int)strlen(BAR), percent = total ? (int)(UT_MIN(done, total) * 100 / total) : 0;
    if (total)
        fprintf(stderr, "[%-*.*s] %d%%\r", width, width * percent / 100, BAR, percent);
    else
        fprintf(stderr, "%" PRIu64 " MB read\r", done / 1000000);
}

void ut_progress_end(void)
{
    if (shown)
        fputs("\033[K", stderr);
    shown = false;
    due_ns = 0;
}
