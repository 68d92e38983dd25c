#include "model/schema.h"

#include <errno.h>
#include <stdlib.h>

struct ut_joined_schema {
    struct ut_joined_schema *next;
    const struct ut_schema *end;
    struct ut_schema *result;
};

/* Traces hold these words, so they never change. The generator has the same lists. */
static const char *const role_words[] = {
    [U_TRACE_ROLE_NONE] = "",
    [U_TRACE_ROLE_SUBMIT] = "submit",
    [U_TRACE_ROLE_WAIT_GPU] = "wait_gpu",
    [U_TRACE_ROLE_POLL_GPU] = "poll_gpu",
    [U_TRACE_ROLE_PRESENT] = "present",
    [U_TRACE_ROLE_WAIT_DISPLAY] = "wait_display",
    [U_TRACE_ROLE_COMPILE] = "compile",
    [U_TRACE_ROLE_ALLOCATE] = "allocate",
    [U_TRACE_ROLE_MAP] = "map",
    [U_TRACE_ROLE_CREATE] = "create",
    [U_TRACE_ROLE_CONTAINER] = "container",
    [U_TRACE_ROLE_INTERVAL] = "interval",
    [U_TRACE_ROLE_LABEL] = "label",
    [U_TRACE_ROLE_PASS] = "pass",
    [U_TRACE_ROLE_DRAW] = "draw",
    [U_TRACE_ROLE_DISPATCH] = "dispatch",
    [U_TRACE_ROLE_TRANSFER] = "transfer",
    [U_TRACE_ROLE_THREAD_TIMES] = "thread_times",
};

static const char *const type_words[] = {
    [U_TRACE_VALUE_TEXT] = "text", [U_TRACE_VALUE_UINT] = "uint", [U_TRACE_VALUE_INT] = "int",
    [U_TRACE_VALUE_REAL] = "real", [U_TRACE_VALUE_BOOL] = "bool",
};

static const char *const unit_words[] = {
    [U_TRACE_UNIT_NONE] = "",         [U_TRACE_UNIT_BYTES] = "bytes", [U_TRACE_UNIT_NS] = "ns",
    [U_TRACE_UNIT_PIXELS] = "pixels", [U_TRACE_UNIT_ID] = "id",
};

const char *ut_role_word(enum u_trace_role role)
{
    return role_words[role];
}

const char *ut_unit_word(enum u_trace_unit unit)
{
    return unit_words[unit];
}

const char *ut_value_type_word(enum u_trace_value_type type)
{
    return type_words[type];
}

static void append_word(struct ut_bytes *out, const char *word)
{
    ut_bytes_append(out, word, strlen(word));
    ut_bytes_append(out, "\t", 1);
}

static void end_line(struct ut_bytes *out, const struct ut_text *name)
{
    if (name)
        ut_bytes_append(out, name->data, name->size);
    ut_bytes_append(out, "\n", 1);
}

void ut_schema_append(struct ut_bytes *out, enum u_trace_role role, const struct ut_text *name,
                      const struct ut_arg *args, uint32_t arg_count)
{
    append_word(out, role_words[role]);
    end_line(out, name);
    for (uint32_t i = 0; i < arg_count; i++) {
        append_word(out, type_words[args[i].type]);
        append_word(out, unit_words[args[i].unit]);
        ut_notation_append_format(out, args[i].notation);
        ut_bytes_append(out, "\t", 1);
        end_line(out, name ? &args[i].name : NULL);
    }
}

/* Takes the text before `separator`, and the separator, off the front of `rest`. */
static struct ut_text take_until(struct ut_text *rest, char separator)
{
    const char *end = memchr(rest->data, separator, rest->size);
    const struct ut_text part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    const size_t taken = part.size + (end != NULL);
    *rest = (struct ut_text){rest->data + taken, rest->size - taken};
    return part;
}

static unsigned take_word(struct ut_text *line, const char *const *words, unsigned count)
{
    const struct ut_text word = take_until(line, '\t');
    while (--count && !ut_text_equal(word, ut_text_of(words[count])))
        continue;
    return count;
}

/* False when memory runs out. */
static bool parse_arg(struct ut_arg *arg, struct ut_text line)
{
    arg->type = take_word(&line, type_words, UT_COUNT(type_words));
    arg->unit = take_word(&line, unit_words, UT_COUNT(unit_words));
    const struct ut_text format_text = take_until(&line, '\t');
    arg->name = line;
    if (!format_text.size)
        return true;
    struct ut_format *format = ut_format_parse(format_text);
    if (!format)
        return false;
    ut_notation_of_format(format, &arg->notation);
    free(format);
    return true;
}

struct ut_schema *ut_schema_parse(struct ut_text text)
{
    uint32_t count = 0;
    for (size_t i = 0; text.data && i + 1 < text.size; i++)
        count += text.data[i] == '\n';
    if (count > UT_MAX_SCHEMA_ARGS || !text.data || !text.size) {
        errno = EINVAL;
        return NULL;
    }
    struct ut_schema *schema =
        calloc(1, sizeof(*schema) + count * sizeof(schema->args[0]) + text.size);
    if (!schema)
        return NULL;
    text.data = memcpy(schema->args + count, text.data, text.size);
    schema->text = text;
    schema->name = take_until(&text, '\n');
    schema->role = take_word(&schema->name, role_words, UT_COUNT(role_words));
    schema->arg_count = count;
    for (uint32_t i = 0; i < count; i++) {
        if (!parse_arg(&schema->args[i], take_until(&text, '\n'))) {
            free(schema);
            errno = ENOMEM;
            return NULL;
        }
    }
    return schema;
}

static struct ut_schema *parse_and_free(struct ut_bytes *text)
{
    struct ut_schema *schema = text->failed ? NULL : ut_schema_parse(ut_bytes_text(text));
    const int error = text->failed ? ENOMEM : errno;
    ut_bytes_fini(text);
    errno = error;
    return schema;
}

static bool fits_a_line(struct ut_text name)
{
    return !name.size ||
           !(memchr(name.data, '\n', name.size) || memchr(name.data, '\0', name.size));
}

struct ut_schema *ut_schema_create(enum u_trace_role role, struct ut_text name,
                                   const struct ut_arg *args, uint32_t arg_count)
{
    bool fits = fits_a_line(name);
    for (uint32_t i = 0; i < arg_count; i++)
        fits &= fits_a_line(args[i].name);
    if (!fits) {
        errno = EINVAL;
        return NULL;
    }
    struct ut_bytes text = {0};
    ut_schema_append(&text, role, &name, args, arg_count);
    return parse_and_free(&text);
}

static struct ut_schema *create_joined(const struct ut_schema *start, const struct ut_schema *end)
{
    struct ut_text end_args = end->text;
    take_until(&end_args, '\n');
    struct ut_bytes text = {0};
    ut_bytes_append(&text, start->text.data, start->text.size);
    ut_bytes_append(&text, end_args.data, end_args.size);
    return parse_and_free(&text);
}

const struct ut_schema *ut_schema_join(const struct ut_schema *start, const struct ut_schema *end)
{
    if (!end->arg_count)
        return start;
    _Atomic(struct ut_joined_schema *) *list = &((struct ut_schema *)start)->joined;
    struct ut_joined_schema *joined = atomic_load(list);
    for (; joined; joined = joined->next) {
        if (joined->end == end)
            return joined->result;
    }

    joined = malloc(sizeof(*joined));
    if (!joined || !(joined->result = create_joined(start, end))) {
        free(joined);
        return NULL;
    }
    /* Threads that race here each add an entry, and either one will do. */
    joined->end = end;
    joined->next = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &joined->next, joined))
        continue;
    return joined->result;
}

void ut_schema_destroy(struct ut_schema *schema)
{
    for (struct ut_joined_schema *joined = schema ? schema->joined : NULL, *next; joined;
         joined = next) {
        next = joined->next;
        ut_schema_destroy(joined->result);
        free(joined);
    }
    free(schema);
}
