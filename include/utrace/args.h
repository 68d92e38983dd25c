/* What an event means (its role), and its typed arguments. See docs/cpu.md.
 *
 * Programs compile in the numbers and the layout here, so they are part of the ABI. New values go
 * at the end of each enum, and the library reads a value that it does not know as the first. */
#ifndef UTRACE_ARGS_H
#define UTRACE_ARGS_H

#include <stdbool.h>
#include <stdint.h>

#include <utrace/api.h>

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

    /* An instant whose arguments say how long its thread has run, and waited for a core. */
    U_TRACE_ROLE_THREAD_TIMES,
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

/* A scope keeps this many arguments, and this many bytes of each one's name. */
#define U_TRACE_MAX_ARGS 32
#define U_TRACE_MAX_ARG_NAME 63

/* The items of a list of arguments, for the macros whose names end in _WITH. `name` is a string
 * literal. A text is copied, and may be NULL. An id is shown in hexadecimal. */
#define U_TRACE_UINT(name, value) u_trace_uint_arg("" name, U_TRACE_UNIT_NONE, value)
#define U_TRACE_BYTES(name, value) u_trace_uint_arg("" name, U_TRACE_UNIT_BYTES, value)
#define U_TRACE_NS(name, value) u_trace_uint_arg("" name, U_TRACE_UNIT_NS, value)
#define U_TRACE_PIXELS(name, value) u_trace_uint_arg("" name, U_TRACE_UNIT_PIXELS, value)
#define U_TRACE_ID(name, value) u_trace_uint_arg("" name, U_TRACE_UNIT_ID, value)
#define U_TRACE_INT(name, value) u_trace_int_arg("" name, value)
#define U_TRACE_REAL(name, value) u_trace_real_arg("" name, value)
#define U_TRACE_BOOL(name, value) u_trace_bool_arg("" name, value)
#define U_TRACE_TEXT(name, value) u_trace_text_arg("" name, value)

/* An item that gives the event a role, as in U_TRACE_ROLE(COMPILE). */
#define U_TRACE_ROLE(role) u_trace_role_arg(U_TRACE_ROLE_##role)

struct u_trace_arg {
    const char *name; /* NULL for the item that holds the role */
    uint32_t type;    /* enum u_trace_value_type */
    uint32_t unit;    /* enum u_trace_unit */
    union {
        uint64_t uint; /* also a bool, and the role */
        int64_t sint;
        double real;
        const char *text;
    } value;
};

U_TRACE_INLINE_ struct u_trace_arg u_trace_uint_arg(const char *name, enum u_trace_unit unit,
                                                    uint64_t value)
{
    struct u_trace_arg arg = {name, U_TRACE_VALUE_UINT, unit, {value}};
    return arg;
}

U_TRACE_INLINE_ struct u_trace_arg u_trace_int_arg(const char *name, int64_t value)
{
    struct u_trace_arg arg = {name, U_TRACE_VALUE_INT, U_TRACE_UNIT_NONE, {0}};
    arg.value.sint = value;
    return arg;
}

U_TRACE_INLINE_ struct u_trace_arg u_trace_real_arg(const char *name, double value)
{
    struct u_trace_arg arg = {name, U_TRACE_VALUE_REAL, U_TRACE_UNIT_NONE, {0}};
    arg.value.real = value;
    return arg;
}

U_TRACE_INLINE_ struct u_trace_arg u_trace_bool_arg(const char *name, bool value)
{
    struct u_trace_arg arg = {name, U_TRACE_VALUE_BOOL, U_TRACE_UNIT_NONE, {value}};
    return arg;
}

U_TRACE_INLINE_ struct u_trace_arg u_trace_text_arg(const char *name, const char *value)
{
    struct u_trace_arg arg = {name, U_TRACE_VALUE_TEXT, U_TRACE_UNIT_NONE, {0}};
    arg.value.text = value;
    return arg;
}

U_TRACE_INLINE_ struct u_trace_arg u_trace_role_arg(enum u_trace_role role)
{
    struct u_trace_arg arg = {U_TRACE_NULL_, U_TRACE_VALUE_UINT, U_TRACE_UNIT_NONE, {role}};
    return arg;
}

/* Evaluates `call` with the items of `list`, which is in parentheses, in an array. `call` passes
 * them on as U_TRACE_ARRAY_. */
#define U_TRACE_WITH_ARGS_(list, call)                                    \
    __extension__({                                                       \
        const struct u_trace_arg u_trace_args_[] = {U_TRACE_ITEMS_ list}; \
        call;                                                             \
    })
#define U_TRACE_ITEMS_(...) __VA_ARGS__
#define U_TRACE_ARRAY_ u_trace_args_, sizeof(u_trace_args_) / sizeof(u_trace_args_[0])

#endif
