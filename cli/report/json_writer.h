/* Writes JSON to a stream through yajl, with "<" escaped so that it can stand inside an HTML page.
 *
 * A `key` is NULL for an item of an array, and for the document itself. */
#pragma once

#include <stdio.h>
#include <yajl/yajl_gen.h>

#include "analysis/labels.h"

/* Set `out`, `text_limit` and, if wanted, `compact`; zero the rest. Closing the document frees its
 * memory. */
struct ut_json {
    FILE *out;
    size_t text_limit; /* longer strings are shortened */
    bool compact;      /* the document is one line, with no spaces */
    unsigned depth;
    yajl_gen generator;
    struct ut_bytes scratch;
};

/* `bracket` is '{' or '[', and then '}' or ']'. */
void ut_json_open(struct ut_json *json, const char *key, char bracket);
void ut_json_close(struct ut_json *json, char bracket);

void ut_json_text(struct ut_json *json, const char *key, struct ut_text text);
void ut_json_integer(struct ut_json *json, const char *key, uint64_t value);
void ut_json_bool(struct ut_json *json, const char *key, bool value);

/* With two decimals, and with 15 significant digits. Both write null where it is not finite. */
void ut_json_real(struct ut_json *json, const char *key, double value);
void ut_json_precise(struct ut_json *json, const char *key, double value);

static inline void ut_json_string(struct ut_json *json, const char *key, const char *string)
{
    ut_json_text(json, key, ut_text_of(string));
}

/* The members "name", "domain" and, where the label has arguments, "by". */
void ut_json_label(struct ut_json *json, const struct ut_labels *labels, uint32_t label, bool gpu);

/* One string, with the label's arguments after its name. */
void ut_json_label_text(struct ut_json *json, const char *key, const struct ut_labels *labels,
                        uint32_t label);

/* The member "path": such strings, from the outermost range to the node. */
void ut_json_path(struct ut_json *json, const struct ut_labels *labels,
                  const struct ut_range_node *node);
