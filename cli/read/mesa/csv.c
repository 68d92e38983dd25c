/* Mesa's CSV, `frame,batch,time_ns,event,a=1, b=2, ctx=0`, also as a spreadsheet saves it. */
#include <inttypes.h>
#include <strings.h>

#include "base/log.h"
#include "read/bounds.h"
#include "read/lines.h"
#include "read/mesa/cells.h"
#include "read/mesa/stream.h"
#include "read/scan.h"

#define MESA_HEADER UT_TEXT("frame,batch,time_ns,event,")

struct csv_reader {
    struct ut_lines lines;
    struct ut_mesa_stream stream;
    char separator;
    bool is_from_spreadsheet; /* a spreadsheet drops the separator that ends Mesa's rows */
    bool has_remarks;         /* the user has added a column, which follows a row's context */
    bool names_contexts;
    uint64_t damaged_rows, first_damaged_line;
    struct ut_bytes joined, unquoted;
};

struct row {
    struct ut_mesa_place place;
    uint64_t time_ns;
    struct ut_text name, args;
};

enum header {
    HEADER,
    HEADER_WITH_REMARKS,
    REARRANGED_HEADER,
    NO_HEADER,
};

enum verdict {
    ROW,
    ROW_WITH_ROUNDED_NUMBER,
    DAMAGED_ROW,
    OTHER_LINE,
};

/* Returns the first character of the line that spreadsheets use between cells, or 0. */
static char separator_of(struct ut_text line)
{
    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] == ',' || line.data[i] == ';' || line.data[i] == '\t' ||
            line.data[i] == '|')
            return line.data[i];
    }
    return 0;
}

static enum header header_of(struct ut_text line, char separator)
{
    static const char *const titles[] = {"frame", "batch", "time_ns", "event"};
    size_t found = 0, in_place = 0, titled = 0;
    for (size_t column = 0; line.size; column++) {
        struct ut_text cell = ut_trim(ut_take_cell(&line, separator).text);
        titled += cell.size > 0;
        for (size_t i = 0; i < UT_COUNT(titles); i++) {
            if (cell.size == strlen(titles[i]) &&
                strncasecmp(cell.data, titles[i], cell.size) == 0) {
                found++;
                in_place += column == i;
            }
        }
    }
    if (in_place == UT_COUNT(titles))
        return titled > in_place ? HEADER_WITH_REMARKS : HEADER;
    return found >= UT_COUNT(titles) - 1 ? REARRANGED_HEADER : NO_HEADER;
}

/* The fast path, for a row in Mesa's exact form whose tracepoint has been seen before. */
static inline const struct ut_mesa_tracepoint *parse_plain_row(struct csv_reader *reader,
                                                               struct row *row)
{
    struct ut_text line = reader->lines.text;
    char separator = reader->separator;
    uint64_t frame, batch, time_ns;
    if (!ut_take_number(&line, &frame) || !ut_take_char(&line, separator) ||
        !ut_take_number(&line, &batch) || !ut_take_char(&line, separator) ||
        !ut_take_timestamp(&line, &time_ns) || !ut_take_char(&line, separator))
        return NULL;
    const char *name_end = memchr(line.data, separator, line.size);
    if (!name_end)
        return NULL;
    row->place.frame = (uint32_t)frame;
    row->place.batch = batch;
    row->time_ns = time_ns;
    struct ut_text name = ut_take(&line, (size_t)(name_end - line.data));
    ut_take(&line, 1);
    row->args = line;
    return ut_mesa_known_tracepoint(&reader->stream.tracepoints, name);
}

static enum verdict parse_any_row(struct ut_text line, char separator, struct row *row)
{
    uint64_t frame = 0;
    uint64_t *const numbers[] = {&frame, &row->place.batch, &row->time_ns};
    size_t numeric = 0, plain = 0;
    for (size_t i = 0; i < UT_COUNT(numbers); i++) {
        struct ut_text cell = ut_trim(ut_take_cell(&line, separator).text);
        numeric += cell.size && ut_is_digit(*cell.data);
        plain += ut_parse_whole_number(cell, numbers[i]);
    }
    if (numeric < 2)
        return OTHER_LINE;
    struct ut_text event = ut_trim(ut_take_cell(&line, separator).text);
    row->place.frame = (uint32_t)frame;
    row->name = ut_take_identifier(&event);
    row->args = line;
    if (!row->name.size || event.size || numeric < UT_COUNT(numbers))
        return DAMAGED_ROW;
    return plain == UT_COUNT(numbers) ? ROW : ROW_WITH_ROUNDED_NUMBER;
}

static bool starts_at(struct ut_text line, struct ut_text rest)
{
    (void)rest;
    char separator = separator_of(line);
    struct row row;
    return separator &&
           (header_of(line, separator) != NO_HEADER ||
            (parse_any_row(line, separator, &row) == ROW && ut_mesa_names_a_range(row.name)));
}

/* Takes a last cell `ctx=N` off the arguments. */
static inline bool take_context(struct row *row, char separator)
{
    struct ut_text args = row->args;
    bool is_quoted = ut_ends_with(args, UT_TEXT("\""));
    args.size -= is_quoted;
    struct ut_text digits = {args.data + args.size, 0};
    for (; args.size && ut_is_digit(args.data[args.size - 1]); args.size--)
        digits = (struct ut_text){digits.data - 1, digits.size + 1};
    if (!ut_ends_with(args, UT_TEXT("ctx=")))
        return false;

    args.size -= strlen("ctx=");
    while (ut_ends_with(args, UT_TEXT(" ")))
        args.size--;
    if (is_quoted && !ut_ends_with(args, UT_TEXT("\"")))
        return false;
    args.size -= is_quoted;
    if ((args.size && args.data[args.size - 1] != separator) ||
        !ut_take_number(&digits, &row->place.context))
        return false;
    row->args = args;
    return true;
}

static bool take_context_before_remarks(struct row *row, char separator)
{
    struct row shorter = *row;
    for (const char *end; (end = memrchr(shorter.args.data, separator, shorter.args.size));) {
        shorter.args.size = (size_t)(end - shorter.args.data);
        if (take_context(&shorter, separator)) {
            *row = shorter;
            return true;
        }
    }
    return false;
}

/* Also drops the empty cells at the end, where all cells are quoted. */
static inline struct ut_text trim_args(struct ut_text args, char separator)
{
    args = ut_trim_row(args, separator);
    while (UT_UNLIKELY(ut_ends_with(args, UT_TEXT("\"")))) {
        struct ut_text before = {args.data, args.size - 1};
        before.size -= ut_ends_with(before, UT_TEXT(" "));
        if (!ut_ends_with(before, UT_TEXT("\"")))
            break;
        before.size--;
        if (before.size && before.data[before.size - 1] != separator)
            break;
        args = ut_trim_row(before, separator);
    }
    return args;
}

/* Whether the last cell is one that utrace quoted for its line break: free text, or `name=...`. */
static bool ends_inside_quotes(struct ut_text args, char separator)
{
    for (bool is_first = true; args.size; is_first = false) {
        struct ut_cell cell = ut_take_cell(&args, separator);
        if (cell.is_open) {
            ut_skip_any(&cell.text, "\" ");
            return is_first ||
                   (ut_take_identifier(&cell.text).size && ut_take_char(&cell.text, '='));
        }
    }
    return false;
}

/* The size of the unread text up to a quote that closes a cell; 0 where the next quote does not. */
static size_t size_of_open_cell(struct csv_reader *reader)
{
    struct ut_input *input = reader->lines.input;
    if (ut_input_available(input) < UT_LIMIT_VALUE)
        ut_input_fill(input, UT_LIMIT_VALUE);
    struct ut_text rest = {input->at, UT_MIN(ut_input_available(input), UT_LIMIT_VALUE)};
    size_t size = ut_take(&rest, ut_find_closing_quote(rest)).size + 1;
    if (!ut_take_char(&rest, '"'))
        return 0;
    bool ends_cell = rest.size == 0 || *rest.data == reader->separator || *rest.data == '\n' ||
                     *rest.data == '\r';
    return ends_cell ? size : 0;
}

/* Makes `args` span the lines of its quoted cells. Other texts of the line become invalid. */
static bool join_lines(struct csv_reader *reader, struct ut_text *args)
{
    struct ut_lines *lines = &reader->lines;
    struct ut_bytes *joined = &reader->joined;
    ut_bytes_clear(joined);
    ut_bytes_append(joined, args->data, args->size);
    for (size_t cells = 0; cells < UT_LIMIT_ARGS; cells++) {
        uint64_t cell_end = size_of_open_cell(reader) + ut_input_offset(lines->input);
        bool goes_on = ut_input_offset(lines->input) < cell_end;
        while (ut_input_offset(lines->input) < cell_end && ut_lines_next(lines)) {
            ut_bytes_append(joined, "\n", 1);
            ut_bytes_append(joined, lines->text.data, lines->text.size);
        }
        if (joined->failed)
            return ut_input_out_of_memory(lines->input);
        if (joined->size > UT_LIMIT_LINE)
            return ut_lines_fail(lines, "the row is longer than the limit of 80 MiB");
        *args = ut_bytes_text(joined);
        if (!goes_on || !ends_inside_quotes(*args, reader->separator))
            break;
    }
    return true;
}

static void split_args(struct csv_reader *reader, struct ut_text args)
{
    while (args.size) {
        struct ut_cell cell = ut_take_cell(&args, reader->separator);
        ut_mesa_add_piece(&reader->stream, ut_cell_value(cell, &reader->unquoted));
    }
    if (reader->unquoted.failed)
        ut_input_out_of_memory(reader->lines.input);
}

/* Decides whether to keep a last row that has no line break. It is kept if only its arguments can
 * have been cut short. */
static bool keeps_unfinished_row(struct csv_reader *reader, bool has_args, bool has_context)
{
    struct ut_text line = ut_trim(reader->lines.text);
    bool ends_cell = ut_ends_with(line, (struct ut_text){&reader->separator, 1});
    bool lost_context = reader->names_contexts && !has_context;
    bool is_whole = !lost_context && (has_context || ends_cell || reader->is_from_spreadsheet);
    if (!is_whole)
        ut_lines_cut_short(&reader->lines);
    return is_whole || (has_args && !lost_context);
}

static inline void add_row(struct csv_reader *reader, const struct ut_mesa_tracepoint *tracepoint,
                           struct row *row)
{
    char separator = reader->separator;
    if (row->args.size && UT_UNLIKELY(memchr(row->args.data, '"', row->args.size)) &&
        reader->lines.end == UT_LINE_WHOLE && ends_inside_quotes(row->args, separator) &&
        !join_lines(reader, &row->args))
        return;

    row->args = trim_args(row->args, separator);
    row->place.context = 0;
    bool has_context = row->args.size && take_context(row, separator);
    if (UT_UNLIKELY(reader->has_remarks) && !has_context)
        has_context = take_context_before_remarks(row, separator);
    if (UT_UNLIKELY(reader->lines.end != UT_LINE_WHOLE) &&
        !keeps_unfinished_row(reader, row->args.size > 0, has_context))
        return;
    reader->names_contexts = has_context;

    if (ut_mesa_needs_args(&reader->stream, tracepoint))
        split_args(reader, ut_trim_row(row->args, separator));
    ut_mesa_add(&reader->stream, tracepoint, &row->place, row->time_ns);
}

static void skip_line(struct csv_reader *reader, enum verdict verdict)
{
    struct ut_lines *lines = &reader->lines;
    if (lines->end != UT_LINE_WHOLE && lines->text.size && ut_is_digit(*lines->text.data)) {
        ut_lines_cut_short(lines);
    } else if (verdict == ROW_WITH_ROUNDED_NUMBER) {
        ut_lines_fail(lines, "a frame, batch or time_ns is not a plain whole number; a spreadsheet "
                             "must save them with all their digits and no separators");
    } else if (verdict == DAMAGED_ROW && reader->damaged_rows++ == 0) {
        reader->first_damaged_line = lines->number;
    }
}

static const struct ut_mesa_tracepoint *parse_odd_line(struct csv_reader *reader, struct row *row)
{
    struct ut_lines *lines = &reader->lines;
    enum verdict verdict = parse_any_row(lines->text, reader->separator, row);
    if (verdict != ROW && ut_lines_skip_overwritten(lines))
        verdict = parse_any_row(lines->text, reader->separator, row);
    if (verdict == ROW)
        return ut_mesa_look_up(&reader->stream, row->name);
    skip_line(reader, verdict);
    return NULL;
}

static void read_rows(struct csv_reader *reader)
{
    struct ut_lines *lines = &reader->lines;
    if (!ut_lines_next(lines))
        return;
    reader->separator = separator_of(lines->text);
    enum header header = header_of(lines->text, reader->separator);
    if (header == REARRANGED_HEADER) {
        ut_lines_fail(lines, "the first columns must be frame, batch, time_ns and event");
        return;
    }
    reader->has_remarks = header == HEADER_WITH_REMARKS;
    reader->is_from_spreadsheet = header != NO_HEADER && !ut_text_equal(lines->text, MESA_HEADER);
    do {
        struct row row;
        const struct ut_mesa_tracepoint *tracepoint = parse_plain_row(reader, &row);
        if (UT_UNLIKELY(!tracepoint))
            tracepoint = parse_odd_line(reader, &row);
        if (tracepoint)
            add_row(reader, tracepoint, &row);
    } while (ut_lines_next(lines));
}

static void read_csv(const struct ut_read_job *job)
{
    struct csv_reader reader = {.lines = ut_lines_of(job), .stream.job = job};
    read_rows(&reader);
    if (reader.damaged_rows && !job->input->failed) {
        job->input->damaged = true;
        ut_log("%s: warning: skipped damaged rows: %" PRIu64 ", the first at line %" PRIu64,
               job->input->name, reader.damaged_rows, reader.first_damaged_line);
    }
    ut_mesa_stream_fini(&reader.stream);
    ut_bytes_fini(&reader.joined);
    ut_bytes_fini(&reader.unquoted);
}

const struct ut_line_format ut_mesa_csv_format = {"Mesa CSV", starts_at, read_csv};
