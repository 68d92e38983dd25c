#include "read/perfetto/interned.h"

#include <errno.h>

#include "model/known_roles.h"
#include "read/scan.h"

struct ut_read_entry *ut_read_entry_add(struct ut_trace_reader *reader, struct ut_map *table,
                                        uint64_t key, struct ut_text text)
{
    struct ut_read_entry *entry =
        ut_reader_alloc_in(reader, table, key, sizeof(*entry) + text.size);
    if (entry) {
        if (text.size)
            memcpy(entry->bytes, text.data, text.size);
        entry->name.text = (struct ut_text){entry->bytes, text.size};
        entry->range_role = ut_known_range_role(text);
        entry->may_be_label = !entry->range_role;
    }
    return entry;
}

static void note_category(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                          struct ut_text category)
{
    if (ut_text_equal(category, UT_TEXT(UT_CATEGORY_VERSION)) ||
        ut_text_equal(category, UT_TEXT(UT_CATEGORY_VERSION_1)))
        sequence->is_ours = true;
    else if (ut_text_equal(category, UT_TEXT(UT_CATEGORY_FILE_START)))
        reader->unended_files++;
    else if (ut_text_equal(category, UT_TEXT(UT_CATEGORY_FILE_END)))
        reader->unended_files--;
    else if (ut_starts_with(category, UT_TEXT(UT_CATEGORY_VERSION_PREFIX)))
        ut_reader_fail(reader, "is in a newer format than this utrace reads");
    reader->is_from_utrace |= sequence->is_ours || reader->unended_files > 0;
}

static enum ut_read_table table_of(uint32_t field_number)
{
    switch (field_number) {
    case UT_INTERNED_CATEGORY:
        return UT_TABLE_CATEGORY;
    case UT_INTERNED_EVENT_NAME:
        return UT_TABLE_EVENT_NAME;
    case UT_INTERNED_ANNOTATION_NAME:
        return UT_TABLE_ANNOTATION_NAME;
    case UT_INTERNED_ANNOTATION_STRING:
        return UT_TABLE_ANNOTATION_STRING;
    case UT_INTERNED_GPU_SPECIFICATION:
        return UT_TABLE_SPECIFICATION;
    case UT_INTERNED_GRAPHICS_CONTEXT:
        return UT_TABLE_CONTEXT;
    default:
        return UT_TABLE_COUNT;
    }
}

static void add_entry(struct ut_trace_reader *reader, struct ut_map *table, struct ut_text message)
{
    struct ut_read_entry *entry =
        ut_read_entry_add(reader, table, ut_pb_find(message, UT_ENTRY_IID).value,
                          ut_pb_find(message, UT_ENTRY_TEXT).bytes);
    if (entry)
        entry->pid = (int32_t)ut_pb_find(message, UT_ENTRY_CONTEXT_PID).value;
}

static void add_schema(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                       uint64_t stage_iid, struct ut_text text)
{
    struct ut_schema *parsed = ut_schema_parse(text);
    if (!parsed) {
        if (errno == ENOMEM)
            ut_input_out_of_memory(reader->input);
        else
            ut_reader_fail(reader, "holds a damaged schema");
        return;
    }
    struct ut_read_entry *stage = ut_map_get(&sequence->tables[UT_TABLE_SPECIFICATION], stage_iid);
    if (stage) {
        stage->range_role = parsed->role ? parsed->role : stage->range_role;
        stage->may_be_label = false;
    }
    struct ut_read_schema *schema =
        ut_reader_alloc_in(reader, &sequence->tables[UT_TABLE_STAGE_SCHEMA], stage_iid,
                           sizeof(*schema) + parsed->arg_count * sizeof(schema->args[0]));
    for (uint32_t i = 0; schema && i < parsed->arg_count; i++) {
        const struct ut_arg *arg = &parsed->args[i];
        schema->args[schema->arg_count++] =
            (struct ut_read_arg_type){arg->notation, arg->type, arg->unit};
        if (stage && parsed->role == U_TRACE_ROLE_TRANSFER && arg->unit == U_TRACE_UNIT_BYTES) {
            stage->wanted_args = UT_ALL_ARGS;
            stage->unwanted_args = 0;
        }
    }
    ut_schema_destroy(parsed);
}

void ut_read_interned_data(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                           struct ut_text message)
{
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        enum ut_read_table table = table_of(field.number);
        uint64_t iid = ut_pb_find(field.bytes, UT_ENTRY_IID).value;
        if (table == UT_TABLE_ANNOTATION_STRING && sequence->is_ours && iid >= UT_IID_STAGE_SCHEMA)
            add_schema(reader, sequence, iid - UT_IID_STAGE_SCHEMA,
                       ut_pb_find(field.bytes, UT_ENTRY_TEXT).bytes);
        else if (table != UT_TABLE_COUNT)
            add_entry(reader, &sequence->tables[table], field.bytes);
        if (table == UT_TABLE_CATEGORY)
            note_category(reader, sequence, ut_pb_find(field.bytes, UT_ENTRY_TEXT).bytes);
    }
    ut_reader_check(reader, &pb);
}
