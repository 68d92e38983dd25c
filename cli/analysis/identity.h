/* What tells one piece of GPU work from another of the same name, such as its shader or its size,
 * and what is worth saying about a costly CPU call. Both come from an event's arguments. */
#pragma once

#include "analysis/memory.h"
#include "base/intern.h"
#include "model/event.h"

/* The GPU ranges of one label and role that do the same work. Texts are empty where unknown. */
struct ut_work_kind {
    uint32_t label;
    enum u_trace_role role;
    struct ut_text name;        /* of its shaders or its pipeline */
    struct ut_text attachments; /* their names */
    struct ut_text labels;      /* those inside a pass that a tiler cannot time */
    struct ut_text shader;      /* the hash, in hexadecimal */
    struct ut_text shaders;     /* the short hashes of a pass's pipelines */
    struct ut_text size, formats;
    /* The same kind of pass with any set of several pipelines, and with any size. Each is this
     * kind itself where there is nothing to leave out. */
    uint32_t any_pipelines, any_size;
    uint32_t pipeline_sets, sizes; /* how many kinds point to this one in those two ways */
};

/* What a scope compiled, allocated or made. */
struct ut_detail {
    uint64_t bytes;
    struct ut_text shader, name, size, cache;
};

#define UT_NO_DETAIL 0

/* Zeroed means empty. Past a limit, new work is told apart by its label alone. */
struct ut_identities {
    UT_VECTOR(struct ut_work_kind) kinds;
    UT_VECTOR(struct ut_detail) details; /* a detail's number is its index plus one */
    UT_VECTOR(uint32_t) plain_kinds;     /* by label: the last kind without identity, plus one */
    struct ut_map kinds_by_hash, details_by_hash;
    struct ut_intern texts;
    struct ut_bytes scratch, joined;
    size_t distinct_kinds;
};

static inline bool ut_role_has_identity(enum u_trace_role role)
{
    return role == U_TRACE_ROLE_NONE || role == U_TRACE_ROLE_PASS || role == U_TRACE_ROLE_DRAW ||
           role == U_TRACE_ROLE_DISPATCH;
}

/* Whether a range's argument of this name may go into its kind. */
bool ut_arg_identifies_work(struct ut_text name);

/* The slow half of ut_work_kind_of(). */
uint32_t ut_work_kind_find(struct ut_identities *identities, uint32_t label,
                           const struct ut_event *range);

/* The index in `kinds` of a RANGE event with this label. */
static inline uint32_t ut_work_kind_of(struct ut_identities *identities, uint32_t label,
                                       const struct ut_event *range)
{
    bool is_plain = !range->arg_count || !ut_role_has_identity(range->role);
    if (is_plain && label < identities->plain_kinds.capacity) {
        uint32_t kind = identities->plain_kinds.items[label];
        if (kind && identities->kinds.items[kind - 1].role == range->role)
            return kind - 1;
    }
    return ut_work_kind_find(identities, label, range);
}

/* The number of the detail that has the event's arguments as well as those of `earlier`. */
uint32_t ut_detail_of(struct ut_identities *identities, uint32_t earlier,
                      const struct ut_event *event);

/* As much of a shader's hash as is shown. */
static inline struct ut_text ut_short_hash(struct ut_text shader)
{
    return (struct ut_text){shader.data, UT_MIN(shader.size, 8)};
}

/* The name that GPU work with this shader had. Pipelines are named only after they are made. */
struct ut_text ut_shader_name(const struct ut_identities *identities, struct ut_text shader);

void ut_identities_fini(struct ut_identities *identities);
