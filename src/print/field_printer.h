/* Takes the values that a tracepoint's own code produces, and appends them in one style. */
#pragma once

#include "model/event.h"
#include "print/layout.h"

struct u_trace_field_printer {
    struct ut_bytes *out; /* marked as failed when memory runs out */
    unsigned style;
    struct ut_arg *arg; /* in the raw style: where the next value goes */
    const struct ut_field_layout *next, *end;
};

/* The slow half of ut_field_printer_run(). */
void ut_field_printer_run_by_hand(struct u_trace_field_printer *printer,
                                  const struct u_tracepoint *tp, const void *payload,
                                  const void *indirect);

static inline void ut_field_printer_run(struct u_trace_field_printer *printer,
                                        const struct u_tracepoint_cache *layout,
                                        const struct u_tracepoint *tp, const void *payload,
                                        const void *indirect)
{
    if (layout->field_count == 0)
        return;
    printer->next = layout->fields;
    printer->end = layout->fields + layout->field_count;
    if (UT_LIKELY(tp->print_fields))
        tp->print_fields(printer, payload, indirect);
    else
        ut_field_printer_run_by_hand(printer, tp, payload, indirect);
    printer->out->failed |= printer->next != printer->end;
}
