/* Mesa's text format: `TIME DELTA: name: a=1, b=2, `, or indented and with no second colon. */
#include "read/bounds.h"
#include "read/lines.h"
#include "read/mesa/stream.h"
#include "read/scan.h"

#define BATCH_START UT_TEXT("+----- NS -----+")
#define BATCH_END UT_TEXT("ELAPSED: ")
#define FRAME_END UT_TEXT("END OF FRAME ")
#define TIME_DIGITS 16
#define LOOK_AHEAD (2 * UT_MIB)

struct text_reader {
    struct ut_lines lines;
    struct ut_mesa_stream stream;
    struct ut_mesa_place place;
    bool in_batch;
};

struct row {
    uint64_t time_ns;
    struct ut_text name, rest;
};

/* The delta is not used: Mesa's overflows after two seconds. */
static bool parse_row(struct ut_text line, struct row *row)
{
    uint64_t delta;
    ut_skip_blanks(&line);
    const char *start = line.data;
    if (!ut_take_timestamp(&line, &row->time_ns) || line.data - start < TIME_DIGITS)
        return false;
    ut_skip_blanks(&line);
    if (!(ut_take_char(&line, '+') || ut_take_char(&line, '-')) || !ut_take_number(&line, &delta) ||
        !ut_take_char(&line, ':'))
        return false;
    ut_skip_blanks(&line);
    row->name = ut_take_identifier(&line);
    row->rest = line;
    return row->name.size > 0;
}

static bool parse_frame_end(struct ut_text line, struct ut_mesa_place *place)
{
    uint64_t frame, context;
    if (!ut_take_prefix(&line, FRAME_END) || !ut_take_number(&line, &frame))
        return false;
    bool has_context = ut_take_prefix(&line, UT_TEXT(" (ctx ")) && ut_take_number(&line, &context);
    place->frame = (uint32_t)frame;
    place->context = has_context ? context : 0;
    return true;
}

static bool starts_at(struct ut_text line, struct ut_text rest)
{
    (void)rest;
    struct row row;
    return ut_starts_with(line, BATCH_START) || parse_row(line, &row);
}

static bool find_frame_end(const struct ut_input *input, struct ut_mesa_place *place)
{
    const char *found =
        memmem(input->at, ut_input_available(input), FRAME_END.data, FRAME_END.size);
    size_t size = found ? (size_t)(input->end - found) : 0;
    bool is_whole = found && (input->ended || memchr(found, '\n', size));
    return is_whole && parse_frame_end((struct ut_text){found, size}, place);
}

/* The text format gives a frame's number and context only after its rows, so this searches ahead
 * for them. If the frame is too long to search, `place` is left as it was. */
static void look_ahead(struct text_reader *reader)
{
    struct ut_input *input = reader->lines.input;
    if (!find_frame_end(input, &reader->place)) {
        ut_input_fill(input, LOOK_AHEAD);
        find_frame_end(input, &reader->place);
    }
}

static void split_args(struct ut_mesa_stream *stream, struct ut_text args)
{
    ut_take_char(&args, ':');
    args = ut_trim(args);
    args.size -= ut_ends_with(args, UT_TEXT(","));
    while (args.size) {
        const char *comma = memmem(args.data, args.size, ", ", 2);
        ut_mesa_add_piece(stream, ut_take(&args, comma ? (size_t)(comma - args.data) : args.size));
        ut_take_char(&args, ',');
    }
}

static void add_row(struct text_reader *reader, const struct row *row)
{
    if (reader->lines.end != UT_LINE_WHOLE) {
        ut_lines_cut_short(&reader->lines);
        if (row->rest.size == 0)
            return; /* its name may be cut too */
    }
    const struct ut_mesa_tracepoint *tracepoint = ut_mesa_look_up(&reader->stream, row->name);
    if (!tracepoint)
        return;
    if (ut_mesa_needs_args(&reader->stream, tracepoint))
        split_args(&reader->stream, row->rest);
    ut_mesa_add(&reader->stream, tracepoint, &reader->place, row->time_ns);
}

static void end_frame(struct text_reader *reader, struct ut_mesa_place ended)
{
    ut_mesa_end_frame(&reader->stream, reader->place.context);
    reader->in_batch = false;
    reader->place.frame = ended.frame + 1;
    look_ahead(reader);
}

/* False for a line that is not the trace's. */
static bool read_line(struct text_reader *reader)
{
    struct ut_text line = reader->lines.text;
    struct ut_mesa_place ended;
    struct row row;
    if (parse_row(line, &row)) {
        add_row(reader, &row);
        return true;
    }
    ut_skip_blanks(&line);
    if (parse_frame_end(line, &ended)) {
        end_frame(reader, ended);
    } else if (ut_starts_with(line, BATCH_START) || ut_starts_with(line, BATCH_END)) {
        reader->in_batch = ut_starts_with(line, BATCH_START);
        reader->place.batch++;
    } else {
        return false;
    }
    return true;
}

static void read_text(const struct ut_read_job *job)
{
    struct text_reader reader = {.lines = ut_lines_of(job), .stream.job = job};
    look_ahead(&reader);
    while (ut_lines_next(&reader.lines)) {
        if (!read_line(&reader) && ut_lines_skip_overwritten(&reader.lines))
            read_line(&reader);
    }
    if (reader.in_batch)
        ut_lines_cut_short(&reader.lines);
    ut_mesa_stream_fini(&reader.stream);
}

const struct ut_line_format ut_mesa_text_format = {"Mesa text", starts_at, read_text};
