/* What the layer keeps of one enqueued command, until its range has been written. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include <utrace/gpu.h>

#include "api.h"

/* A kernel's name and code. It lasts as long as the process. */
struct ut_cl_kernel {
    uint64_t hash; /* of its name, and of its program's code and build options */
    const char *name;
};

/* The arguments of a range. Each kind of range uses some of them. */
struct ut_cl_work {
    const struct ut_cl_kernel *kernel;
    uint64_t bytes;
    uint64_t size[3];       /* a kernel's global size, or the region of an image */
    uint32_t local_size[3]; /* 0 where the driver chooses it */
};

/* Appends the start and the end of one kind of range. */
typedef void (*ut_cl_record_range)(struct u_trace *ut, const struct ut_cl_work *work);

struct ut_cl_command {
    struct ut_cl_command *next;
    ut_cl_record_range record_range;
    struct ut_cl_work work;
    cl_event event; /* the layer holds one reference to it until the command has finished */
    uint32_t submission_id;
    uint64_t called_ns, returned_ns; /* the boot times around the program's enqueue call */

    uint64_t started_ns;  /* when the device was first seen to have it, or 0 */
    uint64_t times_ns[2]; /* its start and its end, in boot time */
    /* Stored last, after which the command belongs to the context's thread. */
    _Atomic enum u_trace_progress outcome;
};
