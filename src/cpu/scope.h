/* What the ways of opening a scope share. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include <utrace/cpu.h>

#include "base/text.h"
#include "model/event.h"

/* A token is the state in which the scope began on the inline path, or else some of these bits. */
enum {
    UT_TOKEN_WRITTEN = 1 << 1,
    UT_TOKEN_DROPPED = 1 << 2,
    UT_TOKEN_GPUVIS = 1 << 3,
};

/* The calling thread's track, as ut_writer_put_event() wants it. */
extern const struct ut_track ut_own_thread;

/* What is kept of a name that the program passed, which may be NULL. */
static inline struct ut_text ut_name_text(const char *name)
{
    return name ? (struct ut_text){name, strnlen(name, U_TRACE_MAX_NAME)} : UT_TEXT("(null)");
}

/* The same for a format without arguments, in which only %% means anything. May use `room`. */
struct ut_text ut_plain_name(const char *format, char room[U_TRACE_MAX_NAME]);

/* Formats a name into `room` now. Keeps errno. */
struct ut_text ut_formatted_name(const char *format, va_list *args,
                                 char room[U_TRACE_MAX_NAME + 1]);

/* Opens a scope in every back end that is on, from the name, format, group, role, arguments and
 * links of `event`. Returns its token. */
uint32_t ut_scope_open(struct ut_event *event);

/* The token for a scope that has just been written, or dropped. */
uint32_t ut_scope_token(bool written);
