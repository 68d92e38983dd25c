/* The debug names that a program gives its objects, and lists of them. Thread safe: a name is only
 * ever copied out, because another thread may replace it at any time. */
#pragma once

#include "base/bytes.h"
#include "interpose/objects.h"

/* `names` is a table that holds nothing but names. Copies `name`; NULL or "" removes it. */
void ut_names_set(struct ut_objects *names, uint64_t handle, const char *name);

/* Copies the object's name, cut to fit. Returns false, and writes nothing, if it has none. */
bool ut_names_copy(struct ut_objects *names, uint64_t handle, char *copy, size_t size);

/* Adds the object's name to `list`, as ut_name_list_add() does. Returns false if it has none. */
bool ut_names_add_to_list(struct ut_objects *names, uint64_t handle, const char *separator,
                          struct ut_bytes *list);

/* Appends `separator`, unless the list is empty, and `name`. Skips a name that is empty or already
 * in the list. */
void ut_name_list_add(struct ut_bytes *list, const char *separator, const char *name);

/* The list as a C string, valid until it changes; "" if memory ran out. */
static inline const char *ut_name_list_text(const struct ut_bytes *list)
{
    return list->size && !list->failed ? list->data : "";
}
