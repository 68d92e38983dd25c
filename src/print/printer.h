/* One context's text, CSV or JSON output. One thread at a time calls a printer; printers that name
 * the same file share it, and their batches never interleave. Failures are reported here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <utrace/tracepoint.h>

#include "print/file.h"

struct ut_printer;

/* `pattern` is as for ut_output_open(), with `context` for %i. A file keeps the format of the
 * printer that opened it first. Says why and returns NULL on failure. */
struct ut_printer *ut_printer_open(enum ut_print_format format, const char *pattern,
                                   unsigned context);

/* Makes sure that the frame is printed, even if no event follows. */
void ut_printer_begin_frame(struct ut_printer *printer, uint32_t frame);

/* `batch` counts from 0 in each frame. A batch with no event prints nothing. */
void ut_printer_begin_batch(struct ut_printer *printer, uint32_t frame, uint32_t batch);

/* `time_ns` is the GPU's own, with U_TRACE_NO_TIMESTAMP already resolved. `payload` and `indirect`
 * are as for ut_fields_read(), and borrowed for the call. Takes no lock. */
void ut_printer_event(struct ut_printer *printer, uint64_t time_ns, const struct u_tracepoint *tp,
                      const void *payload, const void *indirect);

/* Returns how many of the batch's events were dropped for lack of memory. */
uint32_t ut_printer_end_batch(struct ut_printer *printer);

/* Ends the frame of the last batch. Does nothing where that frame has ended already. */
void ut_printer_end_frame(struct ut_printer *printer);

/* Writes what is buffered. Call it before the thread sleeps; large amounts go out by themselves. */
void ut_printer_flush(struct ut_printer *printer);

/* Ends an open frame, flushes and frees the printer. Accepts NULL, and a forked child's copy. */
void ut_printer_close(struct ut_printer *printer);
