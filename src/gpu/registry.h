/* All the contexts of the process, and what they share: recordings, fork and exit. Thread safe. */
#pragma once

#include "base/settings.h"
#include "gpu/queue.h"

/* The set of u_trace_type that these settings ask for. */
uint32_t ut_registry_types(const struct ut_settings *settings);

/* Gives the queue its serial, number and hang timeout. Until it is removed, its context's enabled
 * types follow the recordings. */
void ut_registry_add(struct ut_queue *queue);
void ut_registry_remove(struct ut_queue *queue);

/* Takes over `path`, which is NULL or from malloc(). */
void ut_registry_choose(struct ut_queue *queue, uint32_t types, char *path);

/* In a forked child, before its worker starts: opens the outputs that were last chosen. */
void ut_registry_reopen_outputs(struct ut_queue *queue);

void ut_registry_rename(struct ut_queue *queue, const char *name);

/* Copies the name into UT_QUEUE_NAME_SIZE bytes, and clears `renamed`. */
void ut_registry_take_name(struct ut_queue *queue, char *name);

/* Whether the capture takes GPU events; whether a driver's own data source does; whether either. */
bool ut_registry_capturing(void);
bool ut_registry_driver_recording(void);
bool ut_registry_recording(void);
