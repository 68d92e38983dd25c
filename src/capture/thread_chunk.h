/* The calling thread's chunk: how a thread gets one, keeps signal handlers out of it while it
 * writes, and gives it up. The buffer must exist. Every call keeps errno.
 *
 * Writing is always: ut_thread_chunk_begin_write(), ut_thread_chunk_reserve(), fill in the bytes,
 * ut_thread_chunk_publish(), ut_thread_chunk_end_write(). The inline path of <utrace/cpu_inline.h>
 * does the same steps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "capture/layout.h"

/* Whether threads may take the inline path, from the next change of state on. Any thread. */
void ut_thread_chunk_allow_inline(bool allowed);

/* Never waits. False in a signal handler that has interrupted this thread while it was writing. */
bool ut_thread_chunk_begin_write(uintptr_t stack_pointer);

/* With `stay_slow`, the thread's next event must come through the library too. */
void ut_thread_chunk_end_write(bool stay_slow);

/* Returns `size` free bytes, besides those that are kept for the ends of open scopes. Moves to a
 * new chunk if need be. NULL where the buffer is full. */
void *ut_thread_chunk_reserve(uint32_t size);

/* The same for a record that ends a scope, which may use the room that was kept for it. */
void *ut_thread_chunk_reserve_end(uint32_t size);

/* Whether ut_thread_chunk_reserve() would not need a new chunk. */
bool ut_thread_chunk_has_room(uint32_t size);

/* Makes `size` bytes visible to the readers, and keeps `end_size` more for the end of a scope. */
void ut_thread_chunk_publish(uint32_t size, uint32_t end_size);

/* The present time, as the first word of a record without its type. */
uint64_t ut_thread_chunk_stamp(void);

/* Records that the thread runs `fiber` from now on; 0 is its own stack. False if the buffer is
 * full; the switch is then written before the thread's next record. */
bool ut_thread_chunk_set_fiber(uint64_t fiber, const char *name);

/* Whether the thread runs no fiber, and `stack_pointer` is on its own stack. */
bool ut_thread_chunk_is_on_own_stack(uintptr_t stack_pointer);

/* In a forked child: the thread drops its parent's chunk. */
void ut_thread_chunk_after_fork(void);

/* Before the library is unloaded: exiting threads no longer call it. */
void ut_thread_chunk_remove_exit_hook(void);
