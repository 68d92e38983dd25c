/* The list of all queues in the process. It tells their contexts when a recording starts or stops,
 * and takes them through fork and exit. Thread safe. */
#pragma once

#include "base/settings.h"
#include "gpu/queue.h"

/* Returns the set of u_trace_type that these settings ask for. */
uint32_t ut_registry_types_of(const struct ut_settings *settings);

/* Gives the queue its serial, number and hang timeout. Until it is removed, its context has
 * U_TRACE_TYPE_PERFETTO_ACTIVE whenever something records GPU events. */
void ut_registry_add(struct ut_queue *queue);
void ut_registry_remove(struct ut_queue *queue);

/* Enables `types` in the queue's context. Takes ownership of `path`, the file that the print
 * formats go to, which is NULL or comes from malloc(). */
void ut_registry_set_types(struct ut_queue *queue, uint32_t types, char *path);
