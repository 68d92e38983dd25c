/* Sums hotspots by their shader, whatever labels they are under. */
#pragma once

#include "analysis/hotspots.h"

struct ut_shader_group {
    struct ut_text name; /* or the start of its hash */
    uint64_t count, self_ns;
    size_t hotspots;
};

struct ut_shader_groups {
    UT_VECTOR(struct ut_shader_group) list; /* longest first; the caller frees its items */
    uint64_t whole_ns;                      /* of all GPU hotspots */
    /* The first is much longer than any hotspot, as when each layer of a model has a label. */
    bool tell_more;
};

struct ut_shader_groups ut_group_by_shader(const struct ut_hotspots *hotspots, bool steady);
