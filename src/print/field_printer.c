#include "print/field_printer.h"

#include <stdlib.h>

#include "base/escape.h"
#include "base/format_piece.h"

static void format_unusual(struct ut_bytes *out, const char *format, va_list *args)
{
    char *text;
    const int size = vasprintf(&text, format, *args);
    if (size < 0) {
        out->failed = true;
        return;
    }
    ut_bytes_append(out, text, (size_t)size);
    free(text);
}

/* A quote opens a cell only right after its comma, so the space and the name go inside. */
static void put_csv_cell(struct ut_bytes *out, struct ut_text before, struct ut_text value)
{
    const bool quoted = ut_csv_needs_quotes(value);
    const bool has_comma = before.size && before.data[0] == ',';
    /* A spreadsheet would run free text that starts like a formula. */
    const bool guarded = !before.size && value.size && strchr("=+-@", value.data[0]);
    ut_bytes_append(out, ",", has_comma);
    ut_bytes_append(out, "\"", quoted);
    ut_bytes_append(out, " ", guarded);
    ut_bytes_append(out, before.data + has_comma, before.size - has_comma);
    ut_escape_csv(out, value);
    ut_bytes_append(out, "\"", quoted);
}

/* Writes the value at the end of `out`, which starts at `start`, once more and escaped. */
static void escape_value(struct ut_bytes *out, unsigned style, struct ut_text before, size_t start)
{
    struct ut_bytes value = {0};
    ut_bytes_append(&value, out->data + start, out->size - start);
    out->failed |= value.failed;
    out->size = start;
    if (style == UT_PRINT_CSV) {
        out->size -= before.size;
        put_csv_cell(out, before, ut_bytes_text(&value));
    } else {
        (style == UT_PRINT_JSON ? ut_escape_json : ut_escape_terminal)(out, ut_bytes_text(&value));
    }
    ut_bytes_fini(&value);
}

/* Starts the next field, and returns where its value begins. */
static size_t begin_field(const struct u_trace_field_printer *printer)
{
    struct ut_bytes *out = printer->out;
    const struct ut_text before = printer->next->before[printer->style];
    char *at = ut_bytes_room(out, before.size + UT_COPY_BLOCK);
    if (at)
        out->size = (size_t)(ut_copy_blocks(at, before) - out->data);
    return out->size;
}

static void end_field(struct u_trace_field_printer *printer, size_t start)
{
    const struct ut_field_layout *field = printer->next++;
    struct ut_bytes *out = printer->out;
    if (out->failed)
        return;
    const struct ut_text before = field->before[printer->style];
    const struct ut_text value = {out->data + start, out->size - start};
    const bool is_whole_cell = printer->style == UT_PRINT_CSV && before.size == 0;
    if (printer->arg) {
        *printer->arg = field->arg;
        printer->arg++->value.size = value.size;
    } else if (is_whole_cell || !(field->plain || ut_text_is_plain(value))) {
        escape_value(out, printer->style, before, start);
    }
}

static bool keeps_number(const struct u_trace_field_printer *printer)
{
    return printer->arg && printer->next->arg.type != U_TRACE_VALUE_TEXT;
}

/* Of the 64 bits, only those that the conversion would print count. */
static inline void keep_number(struct u_trace_field_printer *printer, uint64_t bits)
{
    const struct ut_field_layout *field = printer->next++;
    const struct ut_format_piece *piece = field->format->pieces;
    struct ut_arg *arg = printer->arg++;
    *arg = field->arg;
    arg->number.uint = arg->type == U_TRACE_VALUE_INT ? (uint64_t)ut_format_signed(piece, bits)
                                                      : ut_format_unsigned(piece, bits);
}

void u_trace_print_field(struct u_trace_field_printer *printer, const char *format, ...)
{
    if (printer->next == printer->end)
        return;
    const struct ut_format *parsed = printer->next->format;
    union ut_format_value values[UT_FORMAT_MAX_ARGS];
    va_list args;
    va_start(args, format);
    ut_format_fetch(parsed, &args, values);
    if (keeps_number(printer)) {
        keep_number(printer, values[0].integer);
    } else {
        const size_t start = begin_field(printer);
        if (parsed->unusual)
            format_unusual(printer->out, format, &args);
        else
            ut_format_apply(parsed, values, printer->out);
        end_field(printer, start);
    }
    va_end(args);
}

/* Out of line, to keep the path for bare integers short. */
__attribute__((noinline)) static void print_any_integer(struct u_trace_field_printer *printer,
                                                        uint64_t value)
{
    const size_t start = begin_field(printer);
    ut_format_apply(printer->next->format, &(union ut_format_value){value}, printer->out);
    end_field(printer, start);
}

static void keep_integers(struct u_trace_field_printer *printer, const uint64_t *values,
                          uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (UT_LIKELY(keeps_number(printer)))
            keep_number(printer, values[i]);
        else
            print_any_integer(printer, values[i]);
    }
}

void u_trace_print_integers(struct u_trace_field_printer *printer, const uint64_t *values,
                            uint32_t count)
{
    if (printer->arg) {
        keep_integers(printer, values, count);
        return;
    }
    struct ut_bytes *out = printer->out;
    for (const uint64_t *end = values + count; values < end; values++) {
        const struct ut_field_layout *field = printer->next;
        const struct ut_text before = field->before_integer[printer->style];
        const size_t start = out->size;
        if (UT_UNLIKELY(!field->integer.bare ||
                        out->capacity - start <= before.size + UT_COPY_BLOCK)) {
            print_any_integer(printer, *values);
            continue;
        }
        char *line = out->data + start;
        const size_t size =
            (size_t)(ut_format_bare(ut_copy_blocks(line, before), &field->integer, *values) - line);
        out->size = start + size;
        printer->next = field + 1;
    }
}

void ut_field_printer_run_by_hand(struct u_trace_field_printer *printer,
                                  const struct u_tracepoint *tp, const void *payload,
                                  const void *indirect)
{
    char *text = NULL;
    size_t size = 0;
    void *aligned = calloc(1, (size_t)tp->indirect_sz + 1);
    FILE *stream = aligned ? open_memstream(&text, &size) : NULL;
    if (stream) {
        tp->print(stream, payload, indirect ? memcpy(aligned, indirect, tp->indirect_sz) : aligned);
        if (fclose(stream) == 0 && text) {
            if (size && text[size - 1] == '\n')
                text[size - 1] = '\0';
            u_trace_print_field(printer, "%s", text);
        }
    }
    free(text);
    free(aligned);
}
