#include "perfetto/sources.h"

#include <fnmatch.h>

#include "model/sink.h"
#include "perfetto/encode.h"
#include "perfetto/fields.h"

enum field {
    REGISTER_DESCRIPTOR = 1,
    SOURCE_NAME = 1,
    SOURCE_WILL_NOTIFY_ON_STOP = 2,
    SOURCE_HANDLES_STATE_CLEAR = 4,
    SOURCE_TRACK_EVENT = 6,
    TRACK_EVENT_CATEGORY = 1,
    CATEGORY_NAME = 1,
    CONFIG_NAME = 1,
    CONFIG_TARGET_BUFFER = 2,
    CONFIG_SESSION = 4,
    CONFIG_TRACK_EVENT = 113,
    DISABLED_CATEGORY = 1,
    ENABLED_CATEGORY = 2,
};

/* The more specific a match is, the more it counts. */
enum match {
    NO_MATCH,
    MATCH_ALL,
    MATCH_PATTERN,
    MATCH_EXACT,
};

static const char *const categories[] = {UT_CATEGORY, "mesa.default"};

void ut_source_describe(struct ut_bytes *out, struct ut_text name)
{
    size_t descriptor = ut_pb_open(out, REGISTER_DESCRIPTOR);
    ut_pb_text(out, SOURCE_NAME, name);
    ut_pb_uint(out, SOURCE_WILL_NOTIFY_ON_STOP, true);
    ut_pb_uint(out, SOURCE_HANDLES_STATE_CLEAR, true);
    if (ut_text_equal(name, UT_TEXT(UT_SOURCE_CPU))) {
        size_t track_event = ut_pb_open(out, SOURCE_TRACK_EVENT);
        size_t category = ut_pb_open(out, TRACK_EVENT_CATEGORY);
        ut_pb_text(out, CATEGORY_NAME, UT_TEXT(UT_CATEGORY));
        ut_pb_close(out, category);
        ut_pb_close(out, track_event);
    }
    ut_pb_close(out, descriptor);
}

static enum match match_categories(struct ut_text glob)
{
    char pattern[128] = "";
    if (!glob.size || glob.size >= sizeof(pattern))
        return NO_MATCH;
    memcpy(pattern, glob.data, glob.size);
    if (strcmp(pattern, "*") == 0)
        return MATCH_ALL;
    for (size_t i = 0; i < UT_COUNT(categories); i++) {
        if (fnmatch(pattern, categories[i], 0) == 0)
            return strcmp(pattern, categories[i]) == 0 ? MATCH_EXACT : MATCH_PATTERN;
    }
    return NO_MATCH;
}

/* As in Perfetto's own library, a category that no entry matches is on. */
static bool is_enabled(struct ut_text track_event_config)
{
    enum match enabled = NO_MATCH, disabled = NO_MATCH;
    struct ut_pb_reader reader = ut_pb_reader_of(track_event_config);
    for (struct ut_pb_field field; ut_pb_next(&reader, &field);) {
        enum match match = match_categories(field.bytes);
        if (field.number == ENABLED_CATEGORY)
            enabled = UT_MAX(enabled, match);
        else if (field.number == DISABLED_CATEGORY)
            disabled = UT_MAX(disabled, match);
    }
    return enabled >= disabled;
}

bool ut_source_read_config(struct ut_text message, struct ut_source_config *config)
{
    struct ut_text track_event = ut_pb_find(message, CONFIG_TRACK_EVENT).bytes;
    *config = (struct ut_source_config){
        .domains = UT_DOMAIN_GPU,
        .target_buffer = (uint32_t)ut_pb_find(message, CONFIG_TARGET_BUFFER).value,
        .session = ut_pb_find(message, CONFIG_SESSION).value,
    };
    if (ut_text_equal(ut_pb_find(message, CONFIG_NAME).bytes, UT_TEXT(UT_SOURCE_CPU)))
        config->domains = is_enabled(track_event) ? UT_DOMAIN_CPU : 0;
    return ut_pb_is_well_formed(message) && ut_pb_is_well_formed(track_event);
}
