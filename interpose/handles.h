/* A process-wide table from the handles that identify a call's target, such as a queue or a command
 * buffer, to the interposer's records of them. It does not own the records. Thread safe. */
#pragma once

#include <stdbool.h>

/* A table entry that is embedded in its record, so that adding it cannot fail. It is for the few
 * objects without whose record no call can be forwarded, such as devices. */
struct ut_handle_entry {
    const void *key;
    void *record;
    struct ut_handle_entry *next;
};

/* `entry` must stay in place until ut_handle_remove(). */
void ut_handle_add_embedded(struct ut_handle_entry *entry, const void *key, void *record);

/* Returns false when memory runs out. */
bool ut_handle_add(const void *key, void *record);

/* Returns NULL for an unknown key. Takes no lock when a thread repeats a recent lookup. */
void *ut_handle_find(const void *key);

/* Call before the object is destroyed: another thread may be given the same handle at once. */
void ut_handle_remove(const void *key);
