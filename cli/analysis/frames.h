/* Turns frame marks into frames, and sums them up once no more work can belong to them.
 *
 * Marks with one number in one process are one frame. A process goes by the marks of its threads,
 * or by those of its queues where these are more than twice as many. A frame is first marked, then
 * admitted (it can be looked up and take work), and at last retired into the summary. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/memory.h"
#include "analysis/series.h"
#include "base/map.h"
#include "model/event.h"

#define UT_CHART_COLUMNS 1024

/* What is measured in each frame, each as the union of its intervals. */
enum ut_activity {
    UT_GPU_BUSY,
    UT_WAIT_FOR_GPU,
    UT_WAIT_FOR_DISPLAY,
    UT_ACTIVITY_COUNT,
};

struct ut_frame {
    uint64_t start_ns, end_ns; /* a process's first frame starts at 0 */
    uint64_t time_ns;          /* end - start, shared out where numbers were skipped; or 0 */
    struct {
        uint64_t sum_ns, until_ns;
    } activity[UT_ACTIVITY_COUNT];
    uint32_t number;
    uint32_t ordinal; /* among the selected frames of all processes */
    uint32_t serial;  /* among all admitted frames, from 1; 0 before that */
    bool timed;       /* the previous frame's end is known */
};

struct ut_frame_list {
    UT_VECTOR(struct ut_frame) frames; /* by rising number */
    size_t first_new;                  /* all before it are admitted */
    size_t cursor;                     /* where the last search by time ended */
};

struct ut_process {
    struct ut_frame_list of_threads, of_queues;
    struct ut_frame_list *list; /* the one it goes by; NULL until it has frames */
    struct ut_frame unmarked;   /* takes the work after the last mark */
    uint64_t admitted;
};

struct ut_chart_column {
    uint32_t first_number, count;
    uint64_t sum_ns, max_ns, gpu_sum_ns;
};

struct ut_frame_summary {
    uint64_t count;                                           /* of selected frames */
    struct ut_distribution time, activity[UT_ACTIVITY_COUNT]; /* of those that are timed */
    struct ut_series time_series, gpu_series;
    uint64_t total_ns[UT_ACTIVITY_COUNT]; /* with the work outside any frame */
    struct ut_chart_column chart[UT_CHART_COLUMNS];
    unsigned chart_shift;               /* a column has 1 << chart_shift frames */
    uint32_t first_number, last_number; /* of all frames, selected or not */
};

/* Set the selection; zero the rest. */
struct ut_frames {
    uint32_t first_selected, last_selected;
    struct ut_frame_summary summary;
    UT_VECTOR(struct ut_process *) processes;
    struct ut_map by_uuid;
    struct ut_process *busiest; /* lends its frames to processes that have none */
    uint32_t serial;
    size_t budget;
    struct ut_observer *observer;
};

static inline bool ut_frames_selects(const struct ut_frames *frames, uint32_t number)
{
    return number >= frames->first_selected && number <= frames->last_selected;
}

/* Finds or adds it. Past a limit, processes share one. */
struct ut_process *ut_frames_process(struct ut_frames *frames, uint64_t uuid);

void ut_frames_mark(struct ut_process *process, bool by_queue, uint32_t number, uint64_t end_ns);

struct ut_worst_frames;

/* Admits the frames marked since the last call, and offers the selected ones to `worst`. */
void ut_frames_admit(struct ut_frames *frames, struct ut_worst_frames *worst);

/* The frame of work that starts at `start_ns` and was submitted in frame `number` (or UT_NO_FRAME).
 * `&process->unmarked` after the last mark; NULL where there is no such frame any more. Valid until
 * the next mark. The process has a list. */
struct ut_frame *ut_frames_find(struct ut_process *process, uint64_t start_ns, uint32_t number);

/* Retires the oldest frames where there are many. */
void ut_frames_retire_old(struct ut_frames *frames);

/* Completes the summary. */
void ut_frames_retire_all(struct ut_frames *frames);

void ut_frames_fini(struct ut_frames *frames);
