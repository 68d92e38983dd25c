#include "read/perfetto/driver_queues.h"

#include "base/macros.h"

/* ANV, hasvk, iris and radeonsi have a hardware queue for each of these kinds of range, and name
 * it PROCESS-ENGINE-NUMBER-KIND. */
static const struct kind {
    const char *name;
    enum u_trace_role role;
} kinds[] = {
    {"queue", U_TRACE_ROLE_INTERVAL},      {"frame", U_TRACE_ROLE_INTERVAL},
    {"cmd-buffer", U_TRACE_ROLE_NONE}, /* also labels and state changes */
    {"generate-draws", U_TRACE_ROLE_NONE}, {"internal-ops", U_TRACE_ROLE_NONE},
    {"stall", U_TRACE_ROLE_NONE},          {"compute", U_TRACE_ROLE_DISPATCH},
    {"as-build", U_TRACE_ROLE_NONE},       {"RT", U_TRACE_ROLE_DISPATCH},
    {"render-pass", U_TRACE_ROLE_PASS},    {"blorp", U_TRACE_ROLE_TRANSFER},
    {"draw", U_TRACE_ROLE_DRAW},           {"draw_mesh", U_TRACE_ROLE_DRAW},
};

/* Removes "-" and `suffix` from the end of the text, if they are there. */
static bool drop_suffix(struct ut_text *text, struct ut_text suffix)
{
    if (text->size <= suffix.size)
        return false;
    const char *dash = text->data + text->size - suffix.size - 1;
    if (*dash != '-' || memcmp(dash + 1, suffix.data, suffix.size) != 0)
        return false;
    text->size -= suffix.size + 1;
    return true;
}

static bool drop_number(struct ut_text *text)
{
    struct ut_text digits = {text->data + text->size, 0};
    for (; digits.size < text->size && digits.data[-1] >= '0' && digits.data[-1] <= '9';
         digits.size++)
        digits.data--;
    return digits.size && drop_suffix(text, digits);
}

struct ut_driver_queue ut_driver_queue_of(struct ut_text name, bool is_indexed)
{
    /* Turnip keeps the labels of its main queue apart. Its second queue bins at the same time as
     * the first one draws, and so stays a track of its own. */
    const struct ut_text adreno = UT_TEXT("GPU Queue 0");
    if (is_indexed && (ut_text_equal(name, adreno) || ut_text_equal(name, UT_TEXT("Annotations"))))
        return (struct ut_driver_queue){.engine = adreno, .is_mesas = true};

    for (const struct kind *kind = kinds; !is_indexed && kind < kinds + UT_COUNT(kinds); kind++) {
        struct ut_text engine = name;
        if (drop_suffix(&engine, ut_text_of(kind->name)) && drop_number(&engine))
            return (struct ut_driver_queue){.engine = engine,
                                            .is_mesas = true,
                                            .ends_frames = strcmp(kind->name, "frame") == 0,
                                            .role = kind->role};
    }
    return (struct ut_driver_queue){0};
}
