#include "read/mesa/json_repair.h"

#include <yajl/yajl_parse.h>

#include "base/escape.h"
#include "read/scan.h"

#define AFTER_KEY UT_TEXT("\": \"")
#define AFTER_VALUE UT_TEXT("\", \"")

bool ut_params_are_valid(struct ut_text line)
{
    ut_take(&line, UT_PARAMS_START.size - strlen("{\""));
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_config(parser, yajl_allow_trailing_garbage, !ut_ends_with(line, UT_PARAMS_END));
    bool is_valid = yajl_parse(parser, (const uint8_t *)line.data, line.size) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_valid;
}

static bool take_key(struct ut_text *text)
{
    return ut_take_identifier(text).size && ut_take_prefix(text, AFTER_KEY);
}

/* A value ends where the next key starts, but not inside JSON of its own. */
static size_t size_of_value(struct ut_text rest)
{
    bool holds_json = ut_starts_with(rest, UT_TEXT("{\"")) || ut_starts_with(rest, UT_TEXT("[{"));
    long depth = 0;
    for (size_t size = 0; size < rest.size; size++) {
        struct ut_text next = {rest.data + size, rest.size - size};
        depth += holds_json * ((*next.data == '{') - (*next.data == '}'));
        if (depth <= 0 && ut_take_prefix(&next, AFTER_VALUE) && take_key(&next))
            return size;
    }
    return rest.size;
}

static void copy(struct ut_bytes *out, struct ut_text text)
{
    ut_bytes_append(out, text.data, text.size);
}

void ut_params_repair(struct ut_bytes *out, struct ut_text line)
{
    copy(out, ut_take(&line, UT_PARAMS_START.size));
    line.size -= UT_MIN(line.size, UT_PARAMS_END.size);
    for (struct ut_text value = line; take_key(&value); value = line) {
        copy(out, ut_take(&line, line.size - value.size));
        ut_escape_json(out, ut_take(&line, size_of_value(line)));
        if (ut_take_prefix(&line, AFTER_VALUE))
            copy(out, AFTER_VALUE);
    }
    copy(out, line);
    copy(out, UT_PARAMS_END);
}
