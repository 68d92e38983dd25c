#include "report/json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "report/shorten.h"

/* The document's members, and the objects in its arrays, each get a line. */
static void start_value(struct ut_json *json, const char *key, bool is_object)
{
    if (json->needs_comma)
        fputc(',', json->out);
    if (json->depth == 1 || (json->depth == 2 && is_object && !key))
        fprintf(json->out, "\n%*s", 2 * (int)json->depth, "");
    else if (json->needs_comma && key)
        fputc(' ', json->out);
    if (key)
        fprintf(json->out, "\"%s\": ", key);
    json->needs_comma = true;
}

void ut_json_open(struct ut_json *json, const char *key, char bracket)
{
    start_value(json, key, bracket == '{');
    fputc(bracket, json->out);
    json->depth++;
    json->needs_comma = false;
}

void ut_json_close(struct ut_json *json, char bracket)
{
    json->needs_comma = true;
    if (--json->depth) {
        fputc(bracket, json->out);
        return;
    }
    fprintf(json->out, "\n%c\n", bracket);
    ut_bytes_fini(&json->scratch);
}

static void write_string(struct ut_json *json, struct ut_text text)
{
    ut_bytes_clear(&json->scratch);
    ut_append_shortened(&json->scratch, text, json->text_limit, ut_escape_json);
    fputc('"', json->out);
    for (size_t i = 0; i < json->scratch.size; i++) {
        if (json->scratch.data[i] == '<')
            fputs("\\u003c", json->out);
        else
            fputc_unlocked(json->scratch.data[i], json->out);
    }
    fputc('"', json->out);
}

void ut_json_text(struct ut_json *json, const char *key, struct ut_text text)
{
    start_value(json, key, false);
    write_string(json, text);
}

void ut_json_integer(struct ut_json *json, const char *key, uint64_t value)
{
    start_value(json, key, false);
    fprintf(json->out, "%" PRIu64, value);
}

void ut_json_bool(struct ut_json *json, const char *key, bool value)
{
    start_value(json, key, false);
    fputs(value ? "true" : "false", json->out);
}

void ut_json_real(struct ut_json *json, const char *key, double value)
{
    start_value(json, key, false);
    if (isfinite(value))
        fprintf(json->out, "%.2f", value);
    else
        fputs("null", json->out);
}

void ut_json_label(struct ut_json *json, const struct ut_labels *labels, uint32_t label, bool gpu)
{
    struct ut_label parts = ut_label_parts(labels, label);
    ut_json_text(json, "name", parts.name);
    ut_json_string(json, "domain", gpu ? "gpu" : "cpu");
    if (!parts.arg_count)
        return;
    ut_json_open(json, "by", '{');
    for (size_t i = 0; i < parts.arg_count; i++) {
        fputs(i ? ", " : "", json->out);
        write_string(json, parts.args[i].name);
        fputs(": ", json->out);
        write_string(json, parts.args[i].value);
    }
    ut_json_close(json, '}');
}

void ut_json_label_text(struct ut_json *json, const char *key, const struct ut_labels *labels,
                        uint32_t label)
{
    struct ut_bytes text = {0};
    ut_label_append(labels, label, &text);
    ut_json_text(json, key, ut_bytes_text(&text));
    ut_bytes_fini(&text);
}

static void write_ancestry(struct ut_json *json, const struct ut_labels *labels,
                           const struct ut_range_node *node)
{
    if (node->depth > 1)
        write_ancestry(json, labels, node->parent);
    ut_json_label_text(json, NULL, labels, node->label);
}

void ut_json_path(struct ut_json *json, const struct ut_labels *labels,
                  const struct ut_range_node *node)
{
    ut_json_open(json, "path", '[');
    write_ancestry(json, labels, node);
    ut_json_close(json, ']');
}
