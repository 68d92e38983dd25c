#include "capture/description.h"

#include "base/format_copy.h"
#include "model/packed_args.h"

/* Where memory runs out, the format itself names the scope. */
static enum ut_outcome format_name(struct ut_description_reader *descriptions, struct ut_site *site,
                                   struct ut_text body, struct ut_event *event)
{
    if (!site->format && !(site->format = ut_format_parse(site->name.text)))
        return UT_DECODED;
    union ut_format_value values[UT_FORMAT_MAX_ARGS];
    if (!ut_format_load_args(site->format, body, values))
        return UT_DAMAGED;

    struct ut_bytes *text = &descriptions->formatted;
    ut_bytes_clear(text);
    ut_format_apply(site->format, values, text);
    if (!text->failed) {
        event->name = (struct ut_name){{text->data, UT_MIN(text->size, U_TRACE_MAX_NAME)}, 0};
        event->format = site->name;
    }
    return UT_DECODED;
}

enum ut_outcome ut_description_read_scope(struct ut_description_reader *descriptions,
                                          const struct ut_record *record, struct ut_event *event)
{
    const uint8_t type = (uint8_t)record->stamp;
    const bool is_typed = type == UT_RECORD_TYPED || type == UT_RECORD_TYPED_FORMATTED;
    const bool is_formatted = type == UT_RECORD_FORMATTED || type == UT_RECORD_TYPED_FORMATTED;
    if (!is_typed && !is_formatted && type != UT_RECORD_BEGIN)
        return UT_DAMAGED;

    struct ut_site *site = NULL;
    const enum ut_outcome outcome =
        is_typed ? ut_sites_find_schema(&descriptions->sites, record->subject, &site)
                 : ut_sites_find(&descriptions->sites, record->subject, &site);
    if (outcome == UT_DAMAGED)
        return UT_DAMAGED;
    ut_description_read_site(outcome == UT_DECODED ? site : NULL, event);
    if (outcome != UT_DECODED)
        return UT_DECODED;

    struct ut_text body = {(const char *)(record + 1), record->size};
    if (is_typed) {
        const struct ut_schema *schema = site->schema;
        if (!ut_unpack_args(&body, schema, descriptions->loaded.args, schema->arg_count))
            return UT_DAMAGED;
        /* Skips the padding after the values: a format's arguments are 8-byte aligned. */
        body = (struct ut_text){body.data + body.size % 8, body.size - body.size % 8};
        event->args = descriptions->loaded.args;
        event->arg_count = schema->arg_count;
        event->role = schema->role;
        event->schema = schema;
    }
    return is_formatted ? format_name(descriptions, site, body, event) : UT_DECODED;
}

enum ut_outcome ut_description_read_event(struct ut_description_reader *descriptions,
                                          struct ut_text bytes)
{
    struct ut_site *site = NULL;
    const uint32_t site_id = ut_event_record_site(bytes);
    const enum ut_outcome outcome =
        site_id ? ut_sites_find_schema(&descriptions->sites, site_id, &site) : UT_DECODED;
    if (outcome != UT_DECODED)
        return outcome;
    struct ut_loaded_event *loaded = &descriptions->loaded;
    if (!ut_event_record_load(bytes, site ? site->schema : NULL, loaded))
        return UT_DAMAGED;
    if (site && loaded->event.name.text.data == site->name.text.data)
        loaded->event.name = site->name;
    return UT_DECODED;
}

void ut_description_reader_fini(struct ut_description_reader *descriptions)
{
    ut_sites_fini(&descriptions->sites);
    ut_bytes_fini(&descriptions->formatted);
}
