#include "perfetto/names.h"

#include "perfetto/encode.h"

/* Numbers a name together with a qualifier, which has no NUL and which `scratch` holds. */
static uint32_t own_iid(struct ut_encoder *encoder, struct ut_text name)
{
    struct ut_bytes *key = &encoder->scratch;
    ut_bytes_append(key, "", 1);
    ut_bytes_append(key, name.data, name.size);
    const uint32_t number = key->failed ? 0 : ut_intern_add(&encoder->own_iids, ut_bytes_text(key));
    encoder->out.failed |= !number;
    return UT_FIRST_OWN_IID + number;
}

uint32_t ut_put_name(struct ut_encoder *encoder, struct ut_sequence *sequence, enum ut_table table,
                     struct ut_name name, unsigned tag)
{
    uint32_t iid = name.id;
    if (!iid || iid >= UT_FIRST_OWN_IID || tag) {
        ut_bytes_clear(&encoder->scratch);
        ut_bytes_append(&encoder->scratch, &(char){(char)tag}, tag != 0);
        iid = own_iid(encoder, name.text);
    }
    const uint32_t tagged = iid | tag << UT_IID_TAG_SHIFT;
    if (ut_sequence_claim(sequence, &encoder->out, table, iid))
        ut_sequence_define(sequence, &encoder->out, table, tagged, name.text);
    return tagged;
}

static bool needs_schema(const struct ut_event *event)
{
    for (uint32_t i = 0; i < event->arg_count; i++) {
        if (event->args[i].type != U_TRACE_VALUE_TEXT)
            return true;
    }
    return event->role != U_TRACE_ROLE_NONE;
}

static uint32_t put_stage_name(struct ut_encoder *encoder, struct ut_sequence *sequence,
                               const struct ut_event *event)
{
    if (!needs_schema(event))
        return ut_put_name(encoder, sequence, UT_TABLE_STAGE_NAMES, event->name, 0);

    struct ut_bytes *key = &encoder->scratch, *out = &encoder->out;
    ut_bytes_clear(key);
    ut_schema_append(key, event->role, NULL, event->args,
                     UT_MIN(event->arg_count, UT_MAX_SCHEMA_ARGS));
    const size_t schema_size = key->size;
    const uint32_t iid = own_iid(encoder, event->name.text);
    if (!out->failed && ut_sequence_claim(sequence, out, UT_TABLE_STAGE_NAMES, iid)) {
        ut_sequence_define(sequence, out, UT_TABLE_STAGE_NAMES, iid, event->name.text);
        ut_sequence_define(sequence, out, UT_TABLE_STRINGS, UT_IID_STAGE_SCHEMA | iid,
                           (struct ut_text){key->data, schema_size});
    }
    return iid;
}

uint32_t ut_put_stage_name(struct ut_encoder *encoder, struct ut_sequence *sequence,
                           const struct ut_event *event)
{
    const uint32_t schema_id = event->schema ? event->schema->id : 0;
    if (!schema_id || !event->name.id)
        return put_stage_name(encoder, sequence, event);

    /* All queues are on the shared sequence, so one cache serves them. */
    struct ut_cached_stage *cached = &encoder->stages[schema_id % UT_COUNT(encoder->stages)];
    if (cached->epoch != encoder->epoch || cached->schema_id != schema_id ||
        cached->name_id != event->name.id || cached->role != event->role)
        *cached = (struct ut_cached_stage){encoder->epoch, schema_id, event->name.id, event->role,
                                           put_stage_name(encoder, sequence, event)};
    return cached->iid;
}
