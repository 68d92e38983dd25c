/* Prints the same events again and again, with each allocation failing in turn. Run N goes to the
 * file N in the current folder, and its count of dropped events to standard output.
 * Usage: starved FORMAT_NUMBER */
#include <stdlib.h>

#include "../support/failing_allocator.h"
#include "print/printer.h"

static void print_fields(struct u_trace_field_printer *printer, const void *payload,
                         const void *indirect)
{
    (void)indirect;
    u_trace_print_integers(printer, &(uint64_t){7}, 1);
    u_trace_print_field(printer, "%150s", (const char *)payload);
}

/* Returns how many of its two events were dropped. */
static uint32_t print_batch(struct ut_printer *printer, uint32_t frame)
{
    static const struct u_tracepoint_field fields[] = {{"id", "%d", 0}, {"text", "%150s", 0}};
    static const struct u_tracepoint tp = {
        .name = "label", .field_count = 2, .fields = fields, .print_fields = print_fields};
    if (!printer)
        return 2;
    ut_printer_begin_batch(printer, frame, 0);
    ut_printer_event(printer, 100, &tp, "a,\"b\"", NULL);
    ut_printer_event(printer, 200, &tp, "a,\"b\"", NULL);
    return ut_printer_end_batch(printer);
}

int main(int argc, char **argv)
{
    const enum ut_print_format format = strtol(argv[argc - 1], NULL, 10);
    for (long run = 0; allocation_count() >= run; run++) {
        char name[24];
        snprintf(name, sizeof(name), "%ld", run);
        fail_allocations(run + 1, run + 1);
        struct ut_printer *first = ut_printer_open(format, name, 0);
        struct ut_printer *second = ut_printer_open(format, name, 1);
        uint32_t dropped = 0;
        for (uint32_t batch = 0; batch < 6; batch++)
            dropped += print_batch(batch % 3 ? second : first, batch / 2);
        ut_printer_close(second);
        ut_printer_close(first);
        printf("%u\n", dropped);
    }
    return 0;
}
