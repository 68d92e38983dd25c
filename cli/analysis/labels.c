/* With --by, a label's text is the name and then each argument's name and value, between NULs. */
#include "analysis/labels.h"

#define MAX_CACHED_IDS (1u << 20)
#define MAX_OTHER_ARGS 24

static struct ut_text before_nul(struct ut_text text)
{
    return (struct ut_text){text.data, text.size ? strnlen(text.data, text.size) : 0};
}

static void append_part(struct ut_bytes *out, struct ut_text text)
{
    ut_bytes_append(out, text.data, before_nul(text).size);
    ut_bytes_append(out, "", 1);
}

static void note_other_args(struct ut_labels *labels, const struct ut_event *event)
{
    for (uint32_t i = 0; i < event->arg_count && labels->other_args.count < MAX_OTHER_ARGS; i++)
        ut_intern_add(&labels->other_args, event->args[i].name);
}

static uint32_t find_with_args(struct ut_labels *labels, struct ut_text name,
                               const struct ut_event *event)
{
    struct ut_bytes *key = &labels->scratch;
    ut_bytes_clear(key);
    append_part(key, name);
    for (size_t i = 0; i < labels->by.count; i++) {
        const struct ut_arg *arg = ut_arg_find(event->args, event->arg_count, labels->by.names[i]);
        if (arg) {
            labels->by_seen[i] = true;
            append_part(key, arg->name);
            struct ut_text value = ut_arg_text(arg, &labels->value_scratch);
            labels->by_has_value[i] |= value.size != 0;
            append_part(key, value);
        }
    }
    if (key->failed)
        ut_out_of_memory();

    size_t known = labels->tree->labels.count;
    uint32_t label = ut_range_tree_label(labels->tree, (struct ut_text){key->data, key->size - 1});
    if (labels->tree->labels.count != known)
        note_other_args(labels, event);
    return label;
}

uint32_t ut_label_find(struct ut_labels *labels, const struct ut_name *name,
                       const struct ut_event *event)
{
    if (labels->by.count)
        return find_with_args(labels, name->text, event);

    uint32_t label = ut_range_tree_label(labels->tree, name->text);
    if (name->id && name->id < MAX_CACHED_IDS) {
        UT_RESERVE(labels->of_name_id, name->id + 1);
        labels->of_name_id.items[name->id] = label + 1;
    }
    return label;
}

void ut_label_set_role(struct ut_labels *labels, uint32_t label, enum u_trace_role role)
{
    UT_RESERVE(labels->scope_roles, (size_t)label + 1);
    labels->scope_roles.items[label] = label == UT_OTHER_LABEL ? U_TRACE_ROLE_NONE : (uint8_t)role;
}

enum u_trace_role ut_label_role(const struct ut_labels *labels, uint32_t label)
{
    return label < labels->scope_roles.capacity ? labels->scope_roles.items[label]
                                                : U_TRACE_ROLE_NONE;
}

static struct ut_text take_part(struct ut_text *rest)
{
    struct ut_text part = before_nul(*rest);
    size_t taken = UT_MIN(part.size + 1, rest->size);
    *rest = (struct ut_text){rest->data + taken, rest->size - taken};
    return part;
}

struct ut_label ut_label_parts(const struct ut_labels *labels, uint32_t label)
{
    struct ut_text rest = ut_range_tree_text(labels->tree, label);
    if (!labels->by.count)
        return (struct ut_label){.name = rest};

    struct ut_label parts = {.name = take_part(&rest)};
    while (rest.size) {
        struct ut_arg *arg = &parts.args[parts.arg_count++];
        arg->name = take_part(&rest);
        arg->value = take_part(&rest);
    }
    return parts;
}

uint32_t ut_label_with_results(struct ut_labels *labels, uint32_t label,
                               const struct ut_event *results)
{
    note_other_args(labels, results);
    if (label == UT_OTHER_LABEL)
        return label;
    struct ut_label parts = ut_label_parts(labels, label);
    for (size_t i = 0; i < labels->by.count && parts.arg_count < UT_MAX_BY; i++) {
        const struct ut_arg *arg =
            ut_arg_find(results->args, results->arg_count, labels->by.names[i]);
        if (arg && !ut_arg_find(parts.args, (uint32_t)parts.arg_count, arg->name))
            parts.args[parts.arg_count++] = *arg;
    }
    const uint32_t found = find_with_args(
        labels, parts.name,
        &(struct ut_event){.args = parts.args, .arg_count = (uint32_t)parts.arg_count});
    ut_label_set_role(labels, found, ut_label_role(labels, label));
    return found;
}

void ut_label_append(const struct ut_labels *labels, uint32_t label, struct ut_bytes *out)
{
    struct ut_label parts = ut_label_parts(labels, label);
    ut_bytes_append(out, parts.name.data, parts.name.size);
    for (size_t i = 0; i < parts.arg_count; i++) {
        ut_bytes_append(out, " ", 1);
        ut_bytes_append(out, parts.args[i].name.data, parts.args[i].name.size);
        ut_bytes_append(out, "=", 1);
        ut_bytes_append(out, parts.args[i].value.data, parts.args[i].value.size);
    }
}

void ut_labels_fini(struct ut_labels *labels)
{
    ut_intern_fini(&labels->other_args);
    free(labels->of_name_id.items);
    free(labels->scope_roles.items);
    ut_bytes_fini(&labels->scratch);
    ut_bytes_fini(&labels->value_scratch);
}
