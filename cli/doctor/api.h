/* What `utrace doctor` needs of a graphics or compute API. The workload and the checks are the same
 * for every API; adding one takes a file with these functions and a row in doctor.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ut_doctor_device {
    char name[256], driver[512];
    double tick_ns;     /* the length of a timestamp tick, as the driver states it */
    uint32_t tick_bits; /* the counter's width; 0 where there are no timestamps */
};

/* The boot times just before a submit and just after the wait for it. */
struct ut_doctor_submit {
    uint64_t from_ns, until_ns;
};

/* These run in a process of their own, on one device. Where one fails, it calls ut_doctor_stop().
 */
struct ut_doctor_api {
    const char *name;

    /* Loads the API's library and counts its devices. */
    uint32_t (*load)(void);

    void (*open)(uint32_t index, struct ut_doctor_device *device);

    /* Runs one dispatch for each of `sizes`, in one submit with no barriers, and waits for them.
     * The work is proportional to the size, which is at most UT_DOCTOR_MAX_SIZE. A size above
     * UT_DOCTOR_SIZE_STEP * UT_DOCTOR_SIZE_STEP may be rounded down to a multiple of the step. */
    struct ut_doctor_submit (*dispatch)(const uint32_t *sizes, size_t count);

    /* Has the GPU write one timestamp, in a submit of its own, and gives the raw value. */
    struct ut_doctor_submit (*read_clock)(uint64_t *ticks);

    /* Returns a hash of all that the dispatches have computed since the last call. */
    uint64_t (*take_results)(void);

    void (*close)(void);
};

#define UT_DOCTOR_SIZE_STEP 128u
#define UT_DOCTOR_MAX_SIZE (1u << 22)
#define UT_DOCTOR_RESULT_WORDS 256

/* A device need not take more than 65,535 workgroups in one dimension, so a large dispatch is split
 * into this many rows. */
static inline uint32_t ut_doctor_rows(uint32_t size)
{
    return size > UT_DOCTOR_SIZE_STEP * UT_DOCTOR_SIZE_STEP ? UT_DOCTOR_SIZE_STEP : 1;
}

extern const struct ut_doctor_api ut_doctor_vulkan, ut_doctor_opengl, ut_doctor_opencl;
