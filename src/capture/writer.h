/* Writes the calling thread's scopes and events as records: everything that the inline path leaves
 * to the library. A call that opens a scope or writes an event needs the buffer to exist. Every
 * call keeps errno, and counts the scopes and events that it has to drop.
 *
 * The writer does not pair ends with begins. It records enough for the reader to do so: see
 * scope_stack.h. */
#pragma once

#include <stdbool.h>

#include "capture/layout.h"
#include "model/event.h"

/* A token of 0 needs no closing. Otherwise its low byte holds these flags, and the rest identifies
 * a block's scope. UT_TOKEN_WRITTEN is the type of the scope's OPEN record, whose bit no other flag
 * uses.
 *
 * In release 0.1 a token is either just flags, or the state in which the scope began, which lets
 * the inline end notice a change of state. */
enum {
    UT_TOKEN_V0_1_WRITTEN = 1 << 1,
    UT_TOKEN_DROPPED = 1 << 2,
    UT_TOKEN_GPUVIS = 1 << 3,
    UT_TOKEN_WRITTEN = UT_RECORD_OPEN,
    UT_TOKEN_FLAG_BITS = 8,
};

/* A scope that is being opened. */
struct ut_scope {
    enum ut_scope_kind kind;
    uintptr_t variable;      /* as U_TRACE_ADDRESS_() gives it */
    uintptr_t stack_pointer; /* the program's */
    uint64_t token;          /* the result */
};

/* Returns room for the record that describes the scope, with `size` bytes after its header. The
 * caller fills in all but the stamp, and must then call ut_writer_commit_scope(). NULL where the
 * scope is dropped; the scopes inside it then are too. */
struct ut_record *ut_writer_open_scope(struct ut_scope *scope, uint32_t size);
void ut_writer_commit_scope(struct ut_scope *scope, struct ut_record *record,
                            enum ut_record_type type);

/* Both steps, for a scope that `event`, a BEGIN, describes. */
void ut_writer_open_scope_as_event(struct ut_scope *scope, const struct ut_event *event);

/* Adds the arguments of `event` to the innermost open scope of the stack or fiber that `caller`
 * runs on. */
void ut_writer_add_args(const struct ut_scope *caller, const struct ut_event *event);

/* One for each kind of scope. */
void ut_writer_close_scope(uint64_t token, uintptr_t stack_pointer);
void ut_writer_close_explicit_scope(uintptr_t stack_pointer);
void ut_writer_close_v0_1_scope(bool was_dropped, uintptr_t stack_pointer);

/* Whether this thread has opened more explicit scopes than it has closed. */
bool ut_writer_has_explicit_scopes(void);

/* As u_trace_fiber_enter(); a `fiber` of 0 leaves it. */
void ut_writer_switch_fiber(uint64_t fiber, const char *name, uintptr_t stack_pointer);

/* Stores any event other than a thread's BEGIN, as capture/event_record.h has it. False where it is
 * dropped. */
bool ut_writer_put_event(const struct ut_event *event);

/* The site that holds a schema which is never freed; the first call adds it. 0 where there is no
 * room for it. */
uint32_t ut_writer_register_schema(const struct ut_schema *schema, const char *group);

/* In a forked child: the thread drops its parent's chunk and open scopes. */
void ut_writer_after_fork(void);
