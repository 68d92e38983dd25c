#include "interpose/names.h"

#include "base/keep_errno.h"

void ut_names_set(struct ut_objects *names, uint64_t handle, const char *name)
{
    if (name && *name)
        ut_objects_add(names, handle, name, strlen(name) + 1);
    else
        ut_objects_remove(names, handle);
}

bool ut_names_copy(struct ut_objects *names, uint64_t handle, char *copy, size_t size)
{
    if (ut_objects_is_unused(names))
        return false;
    pthread_rwlock_rdlock(&names->lock);
    const char *name = ut_map_get(&names->by_handle, handle);
    if (name)
        *(char *)mempcpy(copy, name, strnlen(name, size - 1)) = '\0';
    pthread_rwlock_unlock(&names->lock);
    return name != NULL;
}

bool ut_names_add_to_list(struct ut_objects *names, uint64_t handle, const char *separator,
                          struct ut_bytes *list)
{
    if (ut_objects_is_unused(names))
        return false;
    pthread_rwlock_rdlock(&names->lock);
    const char *name = ut_map_get(&names->by_handle, handle);
    if (name)
        ut_name_list_add(list, separator, name);
    pthread_rwlock_unlock(&names->lock);
    return name != NULL;
}

static bool is_listed(const char *list, const char *separator, const char *name)
{
    const size_t length = strlen(name), gap = strlen(separator);
    for (const char *item = list;; item += gap) {
        if (strncmp(item, name, length) == 0 &&
            (!item[length] || strncmp(item + length, separator, gap) == 0))
            return true;
        item = strstr(item, separator);
        if (!item)
            return false;
    }
}

void ut_name_list_add(struct ut_bytes *list, const char *separator, const char *name)
{
    if (!*name || list->failed || (list->size && is_listed(list->data, separator, name)))
        return;
    UT_KEEP_ERRNO;
    if (list->size)
        ut_bytes_append(list, separator, strlen(separator));
    /* The NUL is stored but not counted, so that the next name overwrites it. */
    ut_bytes_append(list, name, strlen(name) + 1);
    list->size -= !list->failed;
}
