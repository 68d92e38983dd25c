/* What is worked out once for each use of a macro that takes typed arguments. */
#pragma once

#include <utrace/cpu.h>

#include "base/format.h"
#include "model/schema.h"

/* A macro's list of arguments, in the model's terms. Texts borrow from the program. */
struct ut_call_args {
    enum u_trace_role role;
    uint32_t count;
    struct ut_arg args[U_TRACE_MAX_ARGS];
};

/* Keeps the first U_TRACE_MAX_ARGS arguments, and U_TRACE_MAX_NAME bytes of their texts in all. */
void ut_call_args_read(struct ut_call_args *call, const struct u_trace_arg *args, uint32_t count);

struct ut_call_site {
    struct ut_call_site *next;
    struct ut_schema *schema; /* its name is the format, or the plain name */
    struct ut_format *format; /* NULL for a plain name */
    const char *group;
};

/* The slow half of ut_call_site_get(). */
const struct ut_call_site *ut_call_site_create(struct u_trace_site *site, const char *group,
                                               const struct ut_call_args *call, const char *name,
                                               bool is_format);

/* The description of `site`, which the first call makes and which is never freed. NULL where the
 * name has to be formatted at once: without a site, for an unusual format, or when memory runs
 * out. Thread safe, and keeps errno. */
static inline const struct ut_call_site *ut_call_site_get(struct u_trace_site *site,
                                                          const char *group,
                                                          const struct ut_call_args *call,
                                                          const char *name, bool is_format)
{
    if (!site)
        return NULL;
    /* Pairs with the release that publishes it. */
    const struct ut_call_site *known = __atomic_load_n(&site->format, __ATOMIC_ACQUIRE);
    if (UT_UNLIKELY(!known))
        known = ut_call_site_create(site, group, call, name, is_format);
    return known->schema ? known : NULL;
}
