/* What an event means (its role), and its typed arguments. See docs/cpu.md.
 *
 * Programs compile in the numbers and the layout here, so they are part of the ABI. New values go
 * at the end of each enum, and the library reads a value that it does not know as the first. */
#ifndef UTRACE_ARGS_H
#define UTRACE_ARGS_H

#include <stdbool.h>
#include <stdint.h>

/* The report reasons from roles, and never from names. */
enum u_trace_role {
    U_TRACE_ROLE_NONE,

    /* Roles of CPU scopes. */
    U_TRACE_ROLE_SUBMIT,       /* hands work to the GPU */
    U_TRACE_ROLE_WAIT_GPU,     /* blocks until the GPU has finished some work */
    U_TRACE_ROLE_POLL_GPU,     /* asks, without blocking, whether the GPU has finished */
    U_TRACE_ROLE_PRESENT,      /* hands an image to the display, and may block */
    U_TRACE_ROLE_WAIT_DISPLAY, /* blocks until the display has shown or returned an image */
    U_TRACE_ROLE_COMPILE,      /* makes a shader, a pipeline or a kernel */
    U_TRACE_ROLE_ALLOCATE,     /* allocates memory */
    U_TRACE_ROLE_MAP,          /* maps memory for the CPU */
    U_TRACE_ROLE_CREATE,       /* makes another costly object, such as a device or a swapchain */

    /* Roles of GPU ranges. */
    U_TRACE_ROLE_CONTAINER, /* a command buffer or a batch: the GPU is busy for all of it */
    U_TRACE_ROLE_INTERVAL,  /* spans submits, as a driver's frame does: the GPU may idle in it */
    U_TRACE_ROLE_LABEL,     /* the program's own name for the work inside it */
    U_TRACE_ROLE_PASS,      /* a render pass */
    U_TRACE_ROLE_DRAW,
    U_TRACE_ROLE_DISPATCH, /* a compute shader, a kernel or a launch of rays */
    U_TRACE_ROLE_TRANSFER, /* a copy, fill, clear, upload or read-back; also for CPU scopes */
};

enum u_trace_value_type {
    U_TRACE_VALUE_TEXT,
    U_TRACE_VALUE_UINT,
    U_TRACE_VALUE_INT,
    U_TRACE_VALUE_REAL,
    U_TRACE_VALUE_BOOL,
};

enum u_trace_unit {
    U_TRACE_UNIT_NONE,
    U_TRACE_UNIT_BYTES,
    U_TRACE_UNIT_NS,
    U_TRACE_UNIT_PIXELS,
    U_TRACE_UNIT_ID, /* a handle or a hash: it can be compared, but not added up */
};

#endif
