/* Gathers the buffers that copies of the library send, and drains them all into one sink. Not
 * thread safe. */
#pragma once

#include "capture/layout.h"
#include "capture/stream.h"
#include "record/listener.h"

struct ut_collector {
    struct ut_listener listener;
    struct ut_stream stream;
    struct ut_client *clients;
    size_t client_count, client_capacity;
    size_t mapped_count;      /* of the clients, those whose buffer is being read */
    size_t missing_processes; /* those that asked to join, and could not be recorded */
    bool had_clients, has_events;
    bool lacks_descriptors;   /* so processes must wait to be accepted, and polling for them would
                                 spin */
    bool lacks_address_space; /* so buffers must wait until another has been unmapped */
    bool is_ending;
    /* The caller clears these: */
    bool snapshot_requested;
    bool client_crashed; /* a process ended without calling exit() */
};

/* Borrows `sink`. False after a message. */
bool ut_collector_init(struct ut_collector *collector, struct ut_sink *sink);

/* Takes in new processes, drains all, and lets go of those that have ended. Returns the bytes it
 * read. */
size_t ut_collector_drain(struct ut_collector *collector);

/* Calls `visit` with the buffer of each process that is being read. */
void ut_collector_visit_regions(struct ut_collector *collector,
                                void (*visit)(const struct ut_region *region, void *context),
                                void *context);

/* Drains once more and ends all tracks. */
void ut_collector_fini(struct ut_collector *collector);
