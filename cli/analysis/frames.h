/* Turns frame marks into frames, and sums them up once no more work can belong to them.
 *
 * A frame is first marked, then admitted (it can be looked up and take work), and at last retired
 * into the summary. Marks with one number in one process are one frame. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/memory.h"
#include "analysis/profile.h"
#include "base/map.h"
#include "model/charging.h"
#include "model/event.h"

#define UT_MAX_TRACK_NAME 96

/* What is measured in each frame. A feeding thread is one that submits or presents. */
enum ut_activity {
    /* These are unions of intervals, which may lie on several tracks. */
    UT_GPU_BUSY,
    UT_WAIT_FOR_GPU,     /* by the feeding threads; polling counts */
    UT_WAIT_FOR_DISPLAY, /* by any thread */
    UT_HELPER_WAIT,      /* for the GPU, by the other threads */
    UT_IN_SUBMITS,       /* running or blocked; some drivers wait for the GPU there */

    UT_DISPLAY_WAIT_GPU_IDLE, /* the part of UT_WAIT_FOR_DISPLAY in which the GPU did nothing */

    /* These are sums over the feeding threads, from samples of their times. */
    UT_RUNNING,
    UT_RUNNABLE, /* waiting for a core */
    UT_SAMPLED,  /* the time that the samples cover */

    UT_OWN_SLEEP, /* what is left of a frame after waits, running and queueing; only in summaries */

    UT_ACTIVITY_COUNT,
};

#define UT_UNION_ACTIVITIES (UT_IN_SUBMITS + 1)

struct ut_frame {
    struct ut_process *process;
    uint64_t start_ns, end_ns; /* a process's first frame starts at 0 */
    uint64_t time_ns;          /* end - start, shared out where numbers were skipped; or 0 */
    uint64_t activity_ns[UT_ACTIVITY_COUNT];
    uint32_t number;
    uint32_t ordinal; /* among the selected frames of all processes */
    uint32_t serial;  /* among all admitted frames, from 1; 0 before that */
    uint32_t track;   /* the one that marked its end */
    bool timed;       /* the previous frame's end is known */
    bool startup;     /* a process's first frame, or a very slow one right after it */
    bool selected;
};

struct ut_frame_list {
    UT_VECTOR(struct ut_frame) frames; /* by rising number */
    size_t first_new;                  /* all before it are admitted */
    size_t cursor;                     /* where the last search by time ended */
};

/* The steady frames are the selected ones after start-up. */
struct ut_frame_summary {
    uint64_t count;                                           /* of selected frames */
    struct ut_distribution time, activity[UT_ACTIVITY_COUNT]; /* of the steady ones */
    uint64_t total_ns[UT_ACTIVITY_COUNT]; /* with start-up, and the work outside any frame */
    uint32_t first_number, last_number;   /* of all frames, selected or not */
};

/* What is kept for each of the first processes that have frames. */
struct ut_process_figures {
    struct ut_frame_summary summary;
    struct ut_profile startup;
    uint32_t startup_frames; /* that are selected */
};

/* A moment that ends a frame because of --frame-on. It has no number until they are sorted. */
struct ut_frame_end {
    uint64_t time_ns;
    uint32_t track;
    bool on_queue;
};

struct ut_process {
    char name[UT_MAX_TRACK_NAME];
    int32_t pid;
    uint32_t index;
    uint64_t first_ns;     /* of its events */
    uint32_t render_cores; /* how many cores a software driver may render on; 0 without one */
    bool submits;          /* a thread was seen to submit */

    /* Several levels of a process may trace the same GPU work; see analysis/levels.h. */
    unsigned levels;           /* a bit for each that has ranges */
    bool is_translated;        /* its driver's level is known to repeat its interposer's */
    unsigned levels_decided;   /* those for which the next two hold */
    unsigned repeating_levels; /* these are shown, but not counted */
    unsigned levels_not_busy;  /* these add nothing to the busy time */

    /* Its newest thread, named track and queues, each as its index plus 1; or 0. */
    uint32_t last_cpu_tracks[2], last_queues[UT_LEVEL_COUNT];

    struct ut_frame_list of_threads, of_queues[UT_LEVEL_COUNT];
    struct ut_frame_list *list; /* the one it goes by; NULL until it has frames */
    struct ut_frame unmarked;   /* takes the work after the last mark */
    UT_VECTOR(struct ut_frame_end) frame_ends;
    uint64_t admitted;
    uint64_t typical_ns; /* the median of its first frames' times */
    struct ut_process_figures *figures;

    struct ut_period latest[UT_UNION_ACTIVITIES]; /* the last period of each union */
};

/* Which frames and times are wanted. Both last values are included. */
struct ut_selection {
    uint32_t first_frame, last_frame;
    uint64_t first_ns, last_ns;
};

/* Set `selection` and the callbacks; zero the rest. */
struct ut_frames {
    struct ut_selection selection;
    /* These get each selected frame. */
    void (*admitted)(void *context, const struct ut_frame *frame);
    void (*retired)(void *context, const struct ut_frame *frame);
    void *context;

    struct ut_frame_summary summary; /* of all processes together */
    UT_VECTOR(struct ut_process *) processes;
    struct ut_map by_uuid;
    struct ut_process *busiest; /* has the most frames, and lends them to processes without any */
    struct ut_process *main;    /* at the end: of those with frames, the one with most GPU work */
    uint32_t serial, processes_with_figures;
    size_t budget;
};

static inline bool ut_frame_is_steady(const struct ut_frame *frame)
{
    return frame->selected && !frame->startup;
}

static inline bool ut_selects_number(const struct ut_selection *selection, uint32_t number)
{
    return number >= selection->first_frame && number <= selection->last_frame;
}

static inline bool ut_selects_time(const struct ut_selection *selection, uint64_t time_ns)
{
    return time_ns >= selection->first_ns && time_ns <= selection->last_ns;
}

/* Finds or adds the track's process. Past a limit, processes share one. */
struct ut_process *ut_frames_process(struct ut_frames *frames, const struct ut_track *track);

/* `list` is one of the process's. */
void ut_frames_mark(struct ut_process *process, struct ut_frame_list *list, uint32_t track,
                    uint32_t number, uint64_t end_ns);

/* Admits the frames marked since the last call. */
void ut_frames_admit(struct ut_frames *frames);

/* The frame of work that starts at `start_ns` and was submitted in frame `number` (or UT_NO_FRAME).
 * `&process->unmarked` after the last mark; NULL where there is no such frame any more. Valid until
 * the next mark. The process has a list. */
struct ut_frame *ut_frames_find(struct ut_process *process, uint64_t start_ns, uint32_t number);

/* Retires the oldest frames where there are many. */
void ut_frames_retire_old(struct ut_frames *frames);

/* Completes the summaries, and chooses the main process. */
void ut_frames_retire_all(struct ut_frames *frames);

void ut_frames_fini(struct ut_frames *frames);
