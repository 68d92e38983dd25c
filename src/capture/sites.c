#include "capture/sites.h"

#include <errno.h>
#include <stdlib.h>

enum ut_outcome ut_sites_load(struct ut_sites *sites, uint32_t id)
{
    struct ut_text group, name;
    if (!ut_region_site(sites->region, id, &group, &name))
        return UT_DAMAGED;
    /* Valid sites do not overlap, so together they are no larger than the table. */
    size_t size = group.size + 1 + name.size;
    if (sites->memory + size > sites->region->sites_size)
        return UT_DAMAGED;
    if (!UT_ARRAY_RESERVE(sites->by_id, sites->capacity, (size_t)id + 1))
        return UT_DROPPED;
    struct ut_site *site = calloc(1, sizeof(*site) + size);
    if (!site)
        return UT_DROPPED;

    memcpy(site->group, group.data, group.size);
    site->name.text =
        (struct ut_text){memcpy(site->group + group.size + 1, name.data, name.size), name.size};
    site->name.id = ut_stream_name_id(sites->stream, site->name.text);
    sites->memory += size;
    sites->by_id[id] = site;
    return UT_DECODED;
}

enum ut_outcome ut_sites_find_schema(struct ut_sites *sites, uint32_t id, struct ut_site **found)
{
    enum ut_outcome outcome = ut_sites_find(sites, id, found);
    if (outcome != UT_DECODED || UT_LIKELY((*found)->schema))
        return outcome;
    struct ut_site *site = *found;
    if (!(site->schema = ut_schema_parse(site->name.text)))
        return errno == ENOMEM ? UT_DROPPED : UT_DAMAGED;
    /* In a reader, a schema's id is that of its text in the stream's names, which unlike a site's
     * id is unique across regions. */
    site->schema->id = site->name.id;
    site->name =
        (struct ut_name){site->schema->name, ut_stream_name_id(sites->stream, site->schema->name)};
    return UT_DECODED;
}

void ut_sites_fini(struct ut_sites *sites)
{
    for (size_t id = 0; id < sites->capacity; id++) {
        if (sites->by_id[id]) {
            free(sites->by_id[id]->format);
            ut_schema_destroy(sites->by_id[id]->schema);
        }
        free(sites->by_id[id]);
    }
    free(sites->by_id);
}
