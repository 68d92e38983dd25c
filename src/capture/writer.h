/* The calling thread's end of the buffer: all that the inline path leaves to the library. The
 * buffer must exist. Every call keeps errno, and counts what it has to drop. */
#pragma once

#include <stdbool.h>

#include "capture/layout.h"
#include "model/event.h"

/* Whether threads may take the inline path, from the next change of state on. Any thread. */
void ut_writer_allow_inline(bool allowed);

/* Room for a record that opens a scope, with `size` bytes after its header. NULL where the scope is
 * dropped, as is all inside it: end it with ut_writer_end_dropped(). */
struct ut_record *ut_writer_open_scope(uint32_t size);

/* Stamps and publishes the record from ut_writer_open_scope(), whose `size` the caller has set. */
void ut_writer_commit_scope(struct ut_record *record, enum ut_record_type type);

/* Stores an event of capture/event_record.h; a thread's BEGIN opens a scope. False where it is
 * dropped. */
bool ut_writer_put_event(const struct ut_event *event);

/* The site that holds a schema which is never freed; the first call adds it. 0 where there is no
 * room for it. */
uint32_t ut_writer_register_schema(const struct ut_schema *schema, const char *group);

/* Whether the thread has an open scope, and the innermost one was written. */
bool ut_writer_is_in_scope(void);

/* End the innermost scope that was written, or dropped. Without one, they do nothing. */
void ut_writer_end_scope(void);
void ut_writer_end_dropped(void);

/* In a forked child: the thread lets go of its parent's chunk and open scopes. */
void ut_writer_after_fork(void);

/* Before the library is unloaded: exiting threads no longer call it. */
void ut_writer_unhook(void);
