/* Writes the lines of a batch, with no lock, and hands them to the file in one piece. */
#include "print/printer.h"

#include <errno.h>
#include <stdlib.h>

#include "base/format_piece.h"
#include "base/log.h"
#include "print/field_printer.h"
#include "print/file.h"

#define TEXT_HEADING UT_TEXT("+----- NS -----+ +-- Δ --+  +----- MSG -----\n")
#define JSON_HEADING UT_TEXT(",\n{\"events\": [")

/* Enough for all that a line or a batch's end has besides its layout and its fields. */
#define NUMBERS_ROOM 128

/* After a batch that needed more, the memory is given back. */
#define MAX_IDLE_BUFFER (1 << 20)

struct ut_printer {
    enum ut_print_format format;
    struct ut_print_file *file;
    struct ut_contributor *contributor;
    unsigned number; /* among its file's contexts; all but the first print it in each row */

    struct ut_bytes text;
    uint32_t frame, printed, dropped;
    uint64_t first_ns, last_ns;
    char row_start[2 * UT_COPY_BLOCK]; /* "frame,batch," */
    size_t row_start_size;
    uint64_t round_ns; /* the last time, rounded down to 10^8 ns */
    char round[UT_DIGITS_ROOM];
    size_t round_size; /* how many of those digits are the same for the times just after it */
};

struct ut_printer *ut_printer_open(enum ut_print_format format, const char *pattern,
                                   unsigned context)
{
    struct ut_print_file *file = ut_print_file_acquire(format, pattern, context);
    if (!file)
        return NULL;
    struct ut_printer *printer = calloc(1, sizeof(*printer));
    struct ut_document *document = ut_print_file_lock(file);
    struct ut_contributor *contributor = printer ? ut_document_join(document) : NULL;
    if (contributor)
        *printer = (struct ut_printer){.format = document->format,
                                       .file = file,
                                       .contributor = contributor,
                                       .number = contributor->number,
                                       .round = "00000000",
                                       .round_size = 8};
    ut_print_file_unlock(file);
    if (contributor)
        return printer;

    free(printer);
    ut_print_file_release(file);
    ut_log("cannot print events: out of memory");
    errno = ENOMEM;
    return NULL;
}

void ut_printer_begin_frame(struct ut_printer *printer, uint32_t frame)
{
    struct ut_document *document = ut_print_file_lock(printer->file);
    if (document) {
        ut_document_add_batch(document, printer->contributor, frame, UT_TEXT(""));
        ut_print_file_unlock(printer->file);
    }
}

void ut_printer_begin_batch(struct ut_printer *printer, uint32_t frame, uint32_t batch)
{
    ut_bytes_clear(&printer->text);
    printer->frame = frame;
    printer->printed = printer->dropped = 0;
    printer->first_ns = printer->last_ns = 0;
    if (printer->format == UT_PRINT_CSV) {
        char *at = stpcpy(ut_digits_decimal(printer->row_start, frame), ",");
        at = stpcpy(ut_digits_decimal(at, batch), ",");
        printer->row_start_size = (size_t)(at - printer->row_start);
    }
}

/* As " %+9lld". */
static char *put_delta(char *at, int64_t delta)
{
    const char sign = delta < 0 ? '-' : '+';
    const uint64_t size = delta < 0 ? -(uint64_t)delta : (uint64_t)delta;
    at[0] = at[1] = ' ';
    if (UT_UNLIKELY(size >= UT_TEN_TO_8)) {
        at[1] = sign;
        return ut_digits_decimal(at + 2, size);
    }
    /* Clearing one bit of a '0' makes it a space. */
    const uint64_t digits = ut_digits_spread((uint32_t)size);
    const unsigned zeros = ut_digits_leading_zeros(digits);
    ut_digits_store(at + 2, digits | 0x2020202020202020u | 0x1010101010101010u << zeros * 8);
    at[1 + zeros] = sign;
    return at + 10;
}

/* As %016llu. The digits above the lowest eight change only ten times a second. */
static char *put_sixteen(struct ut_printer *printer, char *at, uint64_t time_ns)
{
    if (UT_UNLIKELY(time_ns - printer->round_ns >= UT_TEN_TO_8)) {
        printer->round_ns = time_ns - time_ns % UT_TEN_TO_8;
        printer->round_size =
            (size_t)(ut_digits_sixteen(printer->round, time_ns) - printer->round) - 8;
    }
    memcpy(at, printer->round, 16);
    return ut_digits_eight(at + printer->round_size, (uint32_t)(time_ns - printer->round_ns));
}

static char *put_time(struct ut_printer *printer, char *at, const struct ut_line_layout *line,
                      uint64_t time_ns)
{
    const enum ut_print_format format = printer->format;
    if (format == UT_PRINT_CSV) {
        at = ut_copy_blocks(at, (struct ut_text){printer->row_start, printer->row_start_size});
        return ut_digits_decimal(at, time_ns);
    }
    if (format == UT_PRINT_JSON)
        at = ut_copy_blocks(at, line->before_time);
    at = put_sixteen(printer, at, time_ns);
    if (format == UT_PRINT_JSON)
        return at;
    return put_delta(at, printer->last_ns ? (int64_t)(time_ns - printer->last_ns) : 0);
}

/* Replaces the line feed at `at - 1`. */
static char *put_context(const struct ut_printer *printer, char *at, bool unstructured)
{
    at = ut_digits_decimal(stpcpy(at - 1, unstructured ? ", ctx=" : "ctx="), printer->number);
    *at = '\n';
    return at + 1;
}

static void put_line(struct ut_printer *printer, const struct u_tracepoint_cache *layout,
                     uint64_t time_ns, const struct u_tracepoint *tp, const void *payload,
                     const void *indirect)
{
    struct ut_bytes *text = &printer->text;
    const struct ut_line_layout *line = &layout->lines[printer->format];
    char *at = ut_bytes_room(text, line->before_time.size + line->after_time.size + NUMBERS_ROOM);
    if (!at)
        return;
    at = ut_copy_blocks(put_time(printer, at, line, time_ns), line->after_time);

    if (layout->field_count) {
        text->size = (size_t)(at - text->data);
        struct u_trace_field_printer fields = {.out = text, .style = printer->format};
        ut_field_printer_run(&fields, layout, tp, payload, indirect);
        at = ut_bytes_room(text, NUMBERS_ROOM);
        if (!at)
            return;
    }
    at = ut_copy_blocks(at, line->end);
    if (UT_UNLIKELY(printer->number && printer->format == UT_PRINT_CSV))
        at = put_context(printer, at, layout->unstructured);
    text->size = (size_t)(at - text->data);
}

void ut_printer_event(struct ut_printer *printer, uint64_t time_ns, const struct u_tracepoint *tp,
                      const void *payload, const void *indirect)
{
    struct ut_bytes *text = &printer->text;
    const size_t start = text->size;
    if (UT_UNLIKELY(start == 0) && printer->format != UT_PRINT_CSV) {
        const struct ut_text heading =
            printer->format == UT_PRINT_JSON ? JSON_HEADING : TEXT_HEADING;
        ut_bytes_append(text, heading.data, heading.size);
    }
    struct u_tracepoint_cache *layout = ut_layout_get(tp);
    if (UT_LIKELY(layout)) {
        put_line(printer, layout, time_ns, tp, payload, indirect);
        ut_layout_put(tp, layout);
    }

    if (UT_UNLIKELY(!layout || text->failed)) {
        text->size = start;
        text->failed = false;
        printer->dropped++;
        return;
    }
    printer->printed++;
    printer->last_ns = time_ns;
    if (!printer->first_ns)
        printer->first_ns = time_ns;
}

static void put_duration(struct ut_printer *printer)
{
    char *at = ut_bytes_room(&printer->text, NUMBERS_ROOM);
    if (!at)
        return;
    const bool json = printer->format == UT_PRINT_JSON;
    const uint64_t duration = UT_MAX(printer->last_ns, printer->first_ns) - printer->first_ns;
    /* This replaces the comma after the last event. */
    at = json ? stpcpy(at - 1, "\n], \"duration_ns\": ") : stpcpy(at, "ELAPSED: ");
    at = ut_digits_decimal(at, duration);
    at = json ? stpcpy(at, "}") : stpcpy(at, " ns\n");
    printer->text.size = (size_t)(at - printer->text.data);
}

uint32_t ut_printer_end_batch(struct ut_printer *printer)
{
    if (printer->printed == 0)
        return printer->dropped;
    if (printer->format != UT_PRINT_CSV)
        put_duration(printer);
    if (printer->text.failed)
        return printer->dropped + printer->printed;

    struct ut_document *document = ut_print_file_lock(printer->file);
    if (document) {
        ut_document_add_batch(document, printer->contributor, printer->frame,
                              ut_bytes_text(&printer->text));
        ut_print_file_unlock(printer->file);
    }
    if (printer->text.capacity > MAX_IDLE_BUFFER)
        ut_bytes_fini(&printer->text);
    return printer->dropped;
}

void ut_printer_end_frame(struct ut_printer *printer)
{
    struct ut_document *document = ut_print_file_lock(printer->file);
    if (document) {
        ut_document_end_frame(document, printer->contributor);
        ut_print_file_unlock(printer->file);
    }
}

void ut_printer_flush(struct ut_printer *printer)
{
    struct ut_document *document = ut_print_file_lock(printer->file);
    if (document) {
        ut_document_flush(document);
        ut_print_file_unlock(printer->file);
    }
}

void ut_printer_close(struct ut_printer *printer)
{
    if (!printer)
        return;
    struct ut_document *document = ut_print_file_lock(printer->file);
    if (!document)
        return; /* the parent's thread may have been in the middle of changing it */
    ut_document_leave(document, printer->contributor);
    ut_print_file_unlock(printer->file);
    ut_print_file_release(printer->file);
    ut_bytes_fini(&printer->text);
    free(printer);
}
