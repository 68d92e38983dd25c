#include "report/json_writer.h"

#include <float.h>
#include <math.h>

#include "base/digits.h"
#include "base/escape.h"
#include "report/shorten.h"

/* Passes on yajl's output. It also escapes what JSON allows but its readers must not get: "<",
 * which could end a script in an HTML page, and the control characters above ASCII's, which a
 * terminal obeys. Both occur only inside strings, and yajl never splits a character between two
 * calls. */
static void print(void *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte == 0xc2 && i + 1 < size && (unsigned char)text[i + 1] < 0xa0)
            fprintf(out, "\\u%04x", (unsigned char)text[++i]);
        else if (byte == '<' || byte == 0x7f)
            fprintf(out, "\\u%04x", byte);
        else
            fputc_unlocked(byte, out);
    }
}

static void write_string(struct ut_json *json, struct ut_text text)
{
    ut_bytes_clear(&json->scratch);
    ut_append_shortened(&json->scratch, text, json->text_limit, ut_utf8_repair);
    const char *repaired = json->scratch.size ? json->scratch.data : "";
    yajl_gen_string(json->generator, (const unsigned char *)repaired, json->scratch.size);
}

static void write_key(struct ut_json *json, const char *key)
{
    if (key)
        yajl_gen_string(json->generator, (const unsigned char *)key, strlen(key));
}

void ut_json_open(struct ut_json *json, const char *key, char bracket)
{
    if (!json->depth++) {
        json->generator = ut_must(yajl_gen_alloc(NULL));
        yajl_gen_config(json->generator, yajl_gen_print_callback, print, json->out);
        yajl_gen_config(json->generator, yajl_gen_beautify, !json->compact);
        yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
    }
    write_key(json, key);
    if (bracket == '{')
        yajl_gen_map_open(json->generator);
    else
        yajl_gen_array_open(json->generator);
}

void ut_json_close(struct ut_json *json, char bracket)
{
    if (bracket == '}')
        yajl_gen_map_close(json->generator);
    else
        yajl_gen_array_close(json->generator);
    if (--json->depth)
        return;
    if (json->compact)
        fputc('\n', json->out);
    yajl_gen_free(json->generator);
    ut_bytes_fini(&json->scratch);
}

void ut_json_text(struct ut_json *json, const char *key, struct ut_text text)
{
    write_key(json, key);
    write_string(json, text);
}

/* yajl's own integers are signed, so they cannot hold every time. */
void ut_json_integer(struct ut_json *json, const char *key, uint64_t value)
{
    char digits[UT_DIGITS_ROOM];
    write_key(json, key);
    yajl_gen_number(json->generator, digits, (size_t)(ut_digits_decimal(digits, value) - digits));
}

void ut_json_bool(struct ut_json *json, const char *key, bool value)
{
    write_key(json, key);
    yajl_gen_bool(json->generator, value);
}

static void write_real(struct ut_json *json, const char *key, double value, bool precise)
{
    char digits[DBL_MAX_10_EXP + sizeof("-0.00")];
    write_key(json, key);
    if (isfinite(value))
        yajl_gen_number(
            json->generator, digits,
            (size_t)snprintf(digits, sizeof(digits), precise ? "%.15g" : "%.2f", value));
    else
        yajl_gen_null(json->generator);
}

void ut_json_real(struct ut_json *json, const char *key, double value)
{
    write_real(json, key, value, false);
}

void ut_json_precise(struct ut_json *json, const char *key, double value)
{
    write_real(json, key, value, true);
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
        write_string(json, parts.args[i].name);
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
