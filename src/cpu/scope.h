/* What the ways of opening a scope share. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include <utrace/cpu.h>

#include "base/text.h"
#include "capture/writer.h"
#include "model/event.h"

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

/* These make the `struct ut_scope` for a call from the program. Use them in the public function
 * itself, since they take the program's stack pointer from its frame. */
#define UT_CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#define UT_BLOCK_SCOPE(address) \
    ((struct ut_scope){         \
        .kind = UT_SCOPE_BLOCK, .variable = (address), .stack_pointer = UT_CALLERS_STACK()})
#define UT_EXPLICIT_SCOPE() \
    ((struct ut_scope){.kind = UT_SCOPE_EXPLICIT, .stack_pointer = UT_CALLERS_STACK()})
#define UT_V0_1_SCOPE() \
    ((struct ut_scope){.kind = UT_SCOPE_V0_1, .stack_pointer = UT_CALLERS_STACK()})

/* Whether scopes go into the buffer alone, so that a name can be left for the drain to look up. */
bool ut_scope_can_use_site(void);

/* Opens a scope in every back end that is on, from the name, format, group, role, arguments and
 * links of `event`. Returns its token. */
uint64_t ut_scope_open(struct ut_scope *scope, struct ut_event *event);

/* Closes the innermost explicit scope of the caller, whose stack pointer this is. */
void ut_scope_close_explicit(uintptr_t stack_pointer);
