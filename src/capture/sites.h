/* A reader's copies of a region's sites, made as records refer to them. Not thread safe. */
#pragma once

#include "base/format.h"
#include "capture/layout.h"
#include "capture/stream.h"

/* What came of decoding a record. */
enum ut_outcome {
    UT_DECODED,
    UT_DROPPED, /* the event is lost, but the chunk can be read on */
    UT_DAMAGED, /* the rest of the chunk cannot be trusted */
};

struct ut_site {
    struct ut_name name;
    struct ut_format *format; /* parsed on first use */
    struct ut_schema *schema; /* likewise, for a site that holds one; `name` is then the schema's */
    char group[];             /* and the name, after its NUL */
};

/* Set `region` and `stream`, which it borrows; zero the rest. */
struct ut_sites {
    const struct ut_region *region;
    struct ut_stream *stream;
    struct ut_site **by_id;
    size_t capacity, memory;
};

/* The slow path of ut_sites_find(). */
enum ut_outcome ut_sites_load(struct ut_sites *sites, uint32_t id);

/* Sets `*site` only where it returns UT_DECODED. The site lasts until ut_sites_fini(). */
static inline enum ut_outcome ut_sites_find(struct ut_sites *sites, uint32_t id,
                                            struct ut_site **site)
{
    enum ut_outcome outcome = UT_DECODED;
    if (UT_UNLIKELY(id >= sites->capacity || !sites->by_id[id]))
        outcome = ut_sites_load(sites, id);
    if (outcome == UT_DECODED)
        *site = sites->by_id[id];
    return outcome;
}

/* The same for a site that holds a schema, which it parses. */
enum ut_outcome ut_sites_find_schema(struct ut_sites *sites, uint32_t id, struct ut_site **found);

void ut_sites_fini(struct ut_sites *sites);
