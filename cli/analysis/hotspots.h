/* Work, split as its author thinks of it. On the GPU a hotspot is one kind of work under one path
 * of labels, so two passes with different shaders or sizes are two hotspots. On the CPU it is a
 * path of scopes. Hotspots form one tree for each domain. */
#pragma once

#include "analysis/amounts.h"
#include "analysis/identity.h"
#include "analysis/labels.h"
#include "analysis/numbered_labels.h"
#include "analysis/series.h"

#define UT_NO_HOTSPOT UINT32_MAX

struct ut_sums {
    uint64_t count, total_ns, self_ns;
};

struct ut_hotspot_amounts {
    struct ut_amounts all, steady;
};

struct ut_hotspot {
    struct ut_hotspot *parent, *first_child, *next_sibling;
    const struct ut_range_node *node;   /* its path in the tree of ranges */
    struct ut_sums all, steady;         /* over the selection, and over its part after start-up */
    struct ut_series *by_frame;         /* of self times; NULL past a limit */
    struct ut_hotspot_amounts *amounts; /* NULL where its ranges had none */
    uint64_t spread_ns; /* the self time of scopes that last many frames, which `by_frame` lacks */
    uint64_t gpu_idle_ns; /* of its steady total on the feeding threads, the GPU idled this long */
    uint32_t index;       /* in the list */
    uint32_t kind, first_kind; /* of GPU work: what it all has in common, and the first of it */
    enum u_trace_role role;
    bool gpu;
    bool counts;    /* it stands for labels that differ only in a number */
    bool labelled;  /* a label around it names it */
    bool ambiguous; /* its title needs the hash and the formats, to differ from its siblings' */
    bool async;     /* some of it was on a track of asynchronous slices */
    bool remainder; /* it stands for the GPU work that a program's own ranges leave out */
};

/* Set `labels`; zero the rest. */
struct ut_hotspots {
    const struct ut_labels *labels;
    struct ut_identities identities;
    struct ut_numbered_labels numbered;
    struct ut_hotspot gpu, cpu;          /* the roots, which stand for no work */
    UT_VECTOR(struct ut_hotspot *) list; /* by index */
    struct ut_map by_parent_and_kind;
};

/* Finds or adds the hotspot of GPU work inside `parent`, whose place among the ranges is `node`. */
struct ut_hotspot *ut_hotspots_gpu(struct ut_hotspots *hotspots, struct ut_hotspot *parent,
                                   uint32_t kind, const struct ut_range_node *node);

/* Adds a hotspot, for the caller to complete. */
struct ut_hotspot *ut_hotspots_add(struct ut_hotspots *hotspots, struct ut_hotspot *parent,
                                   const struct ut_range_node *node, enum u_trace_role role);

/* Call it once all are added, before asking for titles. */
void ut_hotspots_finish(struct ut_hotspots *hotspots);

/* Appends a title such as "shadows > render_pass 2048x2048", unescaped. */
void ut_hotspot_title(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                      struct ut_bytes *out);

/* The same for the hotspot together with all that is inside it. */
void ut_hotspot_subtree_title(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                              struct ut_bytes *out);

/* Whether its self time is only what lies between the ranges inside it. */
static inline bool ut_hotspot_is_between_ranges(const struct ut_hotspot *hotspot)
{
    return (hotspot->role == U_TRACE_ROLE_CONTAINER || hotspot->role == U_TRACE_ROLE_LABEL) &&
           hotspot->first_child;
}

/* Whether it is a pass, a draw or a dispatch that has only a hash or a size to go by. */
bool ut_hotspot_lacks_name(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot);

struct ut_hotspot_ranking {
    UT_VECTOR(const struct ut_hotspot *) list; /* the caller frees its items */
    uint64_t self_ns;                          /* of all in the list */
};

/* The hotspots of a domain that were charged any time, longest self time first. Scopes that wait
 * for the GPU or the display are no work, and are left out. */
struct ut_hotspot_ranking ut_hotspots_rank(const struct ut_hotspots *hotspots, bool gpu,
                                           bool steady);

static inline bool ut_role_waits(enum u_trace_role role)
{
    return role == U_TRACE_ROLE_WAIT_GPU || role == U_TRACE_ROLE_POLL_GPU ||
           role == U_TRACE_ROLE_PRESENT || role == U_TRACE_ROLE_WAIT_DISPLAY;
}

void ut_hotspots_fini(struct ut_hotspots *hotspots);
