/* Keeps all tracks, and collects their finished commands: on a thread of its own every few
 * milliseconds, at exit, and wherever the program could notice the events that the layer holds.
 * Thread safe. Keeps errno. */
#pragma once

#include "track.h"

/* Call once, before the rest. */
void ut_cl_collector_init(void);

/* Returns a track for the queue whose record is `owner`, or NULL when memory runs out. */
struct ut_cl_track *ut_cl_collector_take_track(const void *owner, cl_device_id device,
                                               bool is_out_of_order);

/* Collects, and lets a later queue of the same device have the track. */
void ut_cl_collector_return_track(const void *owner, struct ut_cl_track *track);

/* Call after adding a command. It makes a system call only if the collector has been idle. */
void ut_cl_collector_notify(void);

/* Call after the program has waited for commands. */
void ut_cl_collector_after_wait(void);

/* Releases the events of all finished commands. An event may hold references to its queue and its
 * context, so call this before the program reads a reference count or drops its last reference. */
void ut_cl_collect_now(void);

/* clGetEventInfo() for CL_EVENT_REFERENCE_COUNT, without the layer's reference. */
cl_int ut_cl_event_references(cl_event event, size_t room, void *value, size_t *size_ret);
