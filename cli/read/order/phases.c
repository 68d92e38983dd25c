#include "read/order/phases.h"

#include "base/hash.h"
#include "model/known_roles.h"

static bool is_among(char phase, const char *phases)
{
    return phase && strchr(phases, phase);
}

bool ut_phase_is_async(char phase)
{
    return is_among(phase, "benSTpF");
}

bool ut_phase_is_slice(char phase)
{
    return is_among(phase, "XBEiIR") || ut_phase_is_async(phase);
}

/* The older kind does not nest, and an operation's name is a part of its identity. */
uint64_t ut_phase_async_stack(char phase, uint64_t id, struct ut_text category, struct ut_text name)
{
    const uint64_t stack = ut_hash_bytes(category.data, category.size, id);
    return is_among(phase, "STpF") ? ut_hash_bytes(name.data, name.size, stack) : stack;
}

void ut_phase_add(struct ut_slices *slices, char phase, struct ut_event *event, uint64_t stack)
{
    event->role = ut_known_scope_role(event->name.text);
    if (is_among(phase, "BbSEeF")) {
        event->type = is_among(phase, "BbS") ? UT_EVENT_BEGIN : UT_EVENT_END;
        ut_slices_add(slices, event, stack);
        return;
    }
    event->type = phase == 'X' ? UT_EVENT_BEGIN : UT_EVENT_INSTANT;
    event->duration_ns = phase == 'X' ? event->duration_ns : 0;
    if (event->duration_ns > INT64_MAX || event->time_ns + event->duration_ns < event->time_ns) {
        event->type = UT_EVENT_UNMATCHED;
        event->count = 1;
        event->duration_ns = 0;
    }
    ut_slices_add_complete(slices, event, stack);
}
