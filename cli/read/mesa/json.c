/* Reads Mesa's JSON, which is often invalid, by filtering its lines before yajl parses them. The
 * program's own output is skipped, and unescaped values are repaired. After a misplaced bracket, a
 * new parser starts at the next known key. */
#include <inttypes.h>

#include "read/bounds.h"
#include "read/mesa/json_events.h"
#include "read/mesa/json_repair.h"
#include "read/scan.h"

#define PUNCTUATION "[]{}, \t\r\n"
#define PEEK_SIZE ((size_t)256)

struct json_reader {
    struct ut_lines lines;
    struct ut_json_events events;
    yajl_handle parser;     /* NULL between documents */
    uint64_t token_count;   /* when the parser last finished a token */
    size_t unfinished_size; /* bytes that it has been given since */
    struct ut_bytes joined, repaired;
};

/* The keys at which parsing can restart, each with the JSON that must come before it. */
static const struct {
    const char *key, *opening;
} entries[] = {
    {"\"frame\"", "[{"},
    {"\"ctx\"", "[{"},
    {"\"batches\"", "[{"},
    {"\"events\"", "[{\"batches\":[{"},
    {"\"event\"", "[{\"batches\":[{\"events\":[{"},
};

static struct ut_text after_punctuation(struct ut_text text)
{
    ut_skip_any(&text, PUNCTUATION);
    return text;
}

static bool starts_with_key(struct ut_text text)
{
    const char *end = ut_take_char(&text, '"') ? memchr(text.data, '"', text.size) : NULL;
    if (!end)
        return false;
    ut_take(&text, (size_t)(end - text.data) + 1);
    ut_skip_blanks(&text);
    return ut_take_char(&text, ':');
}

static bool has(struct ut_text text, const char *part)
{
    return memmem(text.data, UT_MIN(text.size, PEEK_SIZE), part, strlen(part)) != NULL;
}

static bool starts_at(struct ut_text line, struct ut_text rest)
{
    struct ut_text all = {line.data, line.size + rest.size};
    struct ut_text key = after_punctuation(line);
    if (ut_starts_with(key, UT_TEXT("\"frame\"")) || ut_starts_with(key, UT_TEXT("\"batches\"")) ||
        ut_starts_with(key, UT_TEXT("\"ctx\""))) {
        ut_take(&all, line.size - key.size);
        return has(all, "\"batches\"");
    }
    /* A context that never had a batch. */
    if (all.size > PEEK_SIZE || !ut_take_char(&all, '['))
        return false;
    ut_skip_any(&all, " \r\n");
    if (!ut_take_char(&all, ']'))
        return false;
    ut_skip_any(&all, " \r\n");
    return all.size == 0;
}

static void stop_parser(struct json_reader *reader)
{
    if (reader->parser)
        yajl_free(reader->parser);
    reader->parser = NULL;
    ut_json_events_restart(&reader->events);
}

static bool start_parser(struct json_reader *reader, struct ut_text key)
{
    for (size_t i = 0; i < UT_COUNT(entries); i++) {
        if (ut_starts_with(key, ut_text_of(entries[i].key))) {
            reader->parser = yajl_alloc(&ut_json_callbacks, NULL, &reader->events);
            yajl_config(reader->parser, yajl_dont_validate_strings, 1);
            yajl_parse(reader->parser, (const uint8_t *)entries[i].opening,
                       strlen(entries[i].opening));
            return true;
        }
    }
    return false;
}

static void refuse_syntax(struct json_reader *reader)
{
    unsigned char *error = yajl_get_error(reader->parser, 0, NULL, 0);
    const char *cause = error ? (const char *)error : "";
    ut_input_fail(reader->lines.input, "line %" PRIu64 ": invalid JSON: %.*s", reader->lines.number,
                  (int)strcspn(cause, "\n"), cause);
    yajl_free_error(reader->parser, error);
}

/* Refuses an overlong token, which yajl would otherwise buffer without limit. */
static void bound_token(struct json_reader *reader, size_t size)
{
    bool made_progress = reader->token_count != reader->events.token_count;
    reader->token_count = reader->events.token_count;
    reader->unfinished_size = made_progress ? 0 : reader->unfinished_size + size;
    if (reader->unfinished_size > UT_LIMIT_VALUE)
        ut_lines_fail(&reader->lines, "a JSON value is longer than the limit of 1 MiB");
}

static void feed(struct json_reader *reader, struct ut_text text)
{
    while (text.size && !reader->lines.input->failed) {
        if (!reader->parser) {
            text = after_punctuation(text);
            if (!start_parser(reader, text))
                return;
        }
        yajl_status status = yajl_parse(reader->parser, (const uint8_t *)text.data, text.size);
        if (status == yajl_status_ok) {
            bound_token(reader, text.size);
            return;
        }
        bool loses_data = after_punctuation(text).size || reader->events.event_depth;
        if (status == yajl_status_error && loses_data)
            refuse_syntax(reader);
        ut_take(&text, UT_MIN(yajl_get_bytes_consumed(reader->parser), text.size));
        stop_parser(reader);
    }
}

/* Extends `line` over the line breaks inside its values. False where they never end. */
static bool join_params(struct json_reader *reader, struct ut_text *line)
{
    struct ut_lines *lines = &reader->lines;
    struct ut_bytes *joined = &reader->joined;
    ut_bytes_clear(joined);
    ut_bytes_append(joined, line->data, line->size);
    do {
        if (lines->end != UT_LINE_WHOLE || !ut_lines_next(lines))
            return false;
        ut_bytes_append(joined, "\n", 1);
        ut_bytes_append(joined, lines->text.data, lines->text.size);
        if (joined->failed)
            return ut_input_out_of_memory(lines->input);
        if (joined->size > UT_LIMIT_VALUE)
            return ut_lines_fail(lines, "the params are longer than the limit of 1 MiB");
    } while (!ut_ends_with(ut_trim(lines->text), UT_PARAMS_END));
    *line = ut_trim(ut_bytes_text(joined));
    return true;
}

static void feed_params(struct json_reader *reader, struct ut_text line)
{
    struct ut_bytes *repaired = &reader->repaired;
    bool is_one_line = ut_ends_with(line, UT_PARAMS_END);
    if (!is_one_line && ut_params_are_valid(line)) {
        feed(reader, line);
        return;
    }
    if (!is_one_line && !join_params(reader, &line))
        return;

    ut_bytes_clear(repaired);
    ut_params_repair(repaired, line);
    if (repaired->failed)
        ut_input_out_of_memory(reader->lines.input);
    else if (repaired->size == line.size || (is_one_line && ut_params_are_valid(line)))
        feed(reader, line);
    else
        feed(reader, ut_bytes_text(repaired));
}

/* False for a line that is not the trace's. */
static bool read_line(struct json_reader *reader)
{
    struct ut_text line = reader->lines.text, content = after_punctuation(line);
    if (content.size && !starts_with_key(content))
        return false;
    if (reader->parser && reader->lines.end != UT_LINE_GOES_ON &&
        ut_starts_with(line, UT_PARAMS_START))
        feed_params(reader, ut_trim(line));
    else
        feed(reader, line);
    return true;
}

static void read_json(const struct ut_read_job *job)
{
    struct json_reader reader = {.lines = ut_lines_of(job), .events.stream.job = job};
    struct ut_lines *lines = &reader.lines;
    reader.events.lines = lines;
    lines->splits_long_lines = true;

    for (bool goes_on = false; ut_lines_next(lines); goes_on = lines->end == UT_LINE_GOES_ON) {
        if (goes_on)
            feed(&reader, lines->text);
        else if (!read_line(&reader) && lines->end == UT_LINE_GOES_ON)
            ut_lines_refuse_length(lines);

        if (lines->end == UT_LINE_HOLE && reader.parser) {
            ut_lines_cut_short(lines);
            stop_parser(&reader);
        }
    }
    if (reader.parser)
        ut_lines_cut_short(lines);
    stop_parser(&reader);
    ut_mesa_stream_fini(&reader.events.stream);
    ut_bytes_fini(&reader.joined);
    ut_bytes_fini(&reader.repaired);
}

const struct ut_line_format ut_mesa_json_format = {"Mesa JSON", starts_at, read_json};
