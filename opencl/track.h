/* The track of one OpenCL queue: its commands that have not finished, and its GPU context.
 *
 * The program's threads add commands. The collector asks the driver about them, and gives the
 * context each one that has finished, as a batch of one range. So a command that waits for a user
 * event, or was never flushed, holds up no other and is not taken for a hang.
 *
 * A track is never freed. When the program releases its queue, a later queue may take it over. */
#pragma once

#include <pthread.h>

#include "command.h"
#include "device_clock.h"

#define UT_CL_DEVICE_NAME_SIZE 96

struct ut_cl_command_list {
    struct ut_cl_command *first, *last;
};

struct ut_cl_track {
    struct u_trace_context context;

    pthread_mutex_t lock; /* guards the next three; nothing is called under it but malloc() */
    struct ut_cl_command_list added;
    struct ut_cl_command *spare;
    size_t allocated;

    /* The rest is guarded by the collector's lock. */
    struct ut_cl_track *next;
    const void *owner; /* the record of its queue, or NULL if that has been released */
    cl_device_id device;
    unsigned device_number;
    char device_name[UT_CL_DEVICE_NAME_SIZE];
    bool is_out_of_order, has_timed_kernel;
    bool lacks_times; /* commands have finished, and none with real times */
    struct ut_cl_command_list pending;
    struct ut_cl_command *watched; /* a pending one that the context watches for a hang */
    struct ut_cl_device_clock clock;
};

enum ut_cl_collect_mode {
    UT_CL_COLLECT_AND_WATCH, /* also has the context watch a command that runs for long */
    UT_CL_COLLECT,
    UT_CL_COLLECT_AND_DROP, /* also drops the commands that have not finished, and counts them */
};

/* What a collection has found. Each call adds to the counts. */
struct ut_cl_collected {
    size_t finished;
    size_t started;    /* the device has them, so they should finish without the program's help */
    size_t unfinished; /* those that were asked about, started or not */
};

/* Returns NULL when memory runs out. The numbers go into its name. */
struct ut_cl_track *ut_cl_track_create(cl_device_id device, unsigned device_number,
                                       unsigned queue_number);

/* Copies `command`, and takes over the reference to its event. Where there is no room, the command
 * is counted as dropped. Any thread may call it. Keeps errno. */
void ut_cl_track_add(struct ut_cl_track *track, const struct ut_cl_command *command);

/* Call these with the collector's lock held. None waits for the device. */
void ut_cl_track_collect(struct ut_cl_track *track, enum ut_cl_collect_mode mode,
                         struct ut_cl_collected *collected);
bool ut_cl_track_holds(const struct ut_cl_track *track, cl_event event);

/* In a forked child: forgets the parent's commands, without a call to the driver. */
void ut_cl_track_after_fork(struct ut_cl_track *track);

/* Counts the user events that the program has made (+1) and has not set yet (-1). Thread safe. */
void ut_cl_count_unset_user_events(int change);
