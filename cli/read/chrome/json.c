/* Recognises Chrome's JSON format, and feeds it to yajl. Programs write it with printf while they
 * run, so the array of events may lack its end, and have too many commas or too few. */
#include <inttypes.h>

#include "read/chrome/tokens.h"
#include "read/scan.h"

#define SPACE " \t\r\n"
#define MAX_QUOTED_SIZE 40

static bool has_key(struct ut_text text, struct ut_text key)
{
    for (const char *found;
         text.size && (found = memmem(text.data, text.size, key.data, key.size));) {
        ut_take(&text, (size_t)(found - text.data) + key.size);
        ut_skip_any(&text, SPACE);
        if (ut_take_char(&text, ':'))
            return true;
    }
    return false;
}

enum ut_likeness ut_chrome_likeness(struct ut_text head)
{
    ut_take_prefix(&head, UT_BYTE_ORDER_MARK);
    ut_skip_any(&head, SPACE);
    const bool is_array = ut_take_char(&head, '[');
    ut_skip_any(&head, is_array ? SPACE "," : SPACE);
    if (!ut_take_char(&head, '{'))
        return UT_UNLIKE;
    if (!is_array)
        return has_key(head, UT_TEXT("\"traceEvents\"")) ? UT_CERTAIN : UT_POSSIBLE;
    /* In Mesa's JSON, a tracepoint's argument may have any name. */
    const char *phase = memmem(head.data, head.size, "\"ph\"", strlen("\"ph\""));
    const struct ut_text before = {head.data, phase ? (size_t)(phase - head.data) : 0};
    return phase && !has_key(before, UT_TEXT("\"batches\"")) ? UT_CERTAIN : UT_UNLIKE;
}

/* The parser starts as if it had read `opening`. */
static void start_parser(struct ut_chrome_tokens *tokens, struct ut_text opening)
{
    if (tokens->parser)
        yajl_free(tokens->parser);
    tokens->depth = tokens->array_depth = 0;
    tokens->parser = yajl_alloc(&ut_chrome_callbacks, NULL, tokens);
    yajl_config(tokens->parser, yajl_dont_validate_strings, 1);
    yajl_config(tokens->parser, yajl_allow_multiple_values, 1);
    tokens->chunk_offset = ut_input_offset(tokens->events->job->input) - opening.size;
    yajl_parse(tokens->parser, (const uint8_t *)opening.data, opening.size);
}

/* Quotes a bare word, such as the NaN that Python writes, or else gives yajl's own message. */
static void refuse_syntax(struct ut_chrome_tokens *tokens, uint64_t offset)
{
    struct ut_input *input = tokens->events->job->input;
    struct ut_text rest = {input->at, ut_input_available(input)};
    const uint64_t start = ut_input_offset(input);
    ut_take(&rest, offset > start ? (size_t)UT_MIN(offset - 1 - start, rest.size) : 0);
    const struct ut_text word = ut_take_identifier(&rest);
    if (word.size) {
        ut_input_fail(input, "invalid JSON near byte %" PRIu64 ": %.*s is no number or string",
                      offset, (int)UT_MIN(word.size, MAX_QUOTED_SIZE), word.data);
        return;
    }
    unsigned char *error = yajl_get_error(tokens->parser, 0, NULL, 0);
    const char *cause = error ? (const char *)error : "";
    ut_input_fail(input, "invalid JSON near byte %" PRIu64 ": %.*s", offset,
                  (int)strcspn(cause, "\n"), cause);
    yajl_free_error(tokens->parser, error);
}

/* After a syntax error, goes on with the next event if only commas were wrong. */
static bool resume(struct ut_chrome_tokens *tokens, struct ut_input *input)
{
    if (!ut_chrome_is_between_events(tokens))
        return false;
    if (tokens->resume_offset > tokens->chunk_offset)
        input->at += tokens->resume_offset - tokens->chunk_offset;
    while (ut_input_fill(input, 1) && *input->at && strchr(SPACE ",", *input->at))
        input->at++;
    const bool ends = input->at == input->end || !*input->at;
    if (!ends && *input->at != '{' && *input->at != ']')
        return false;
    start_parser(tokens, tokens->array_depth == 1 ? UT_TEXT("[") : UT_TEXT("{\"traceEvents\":["));
    return true;
}

/* Parses up to the end of the input, or to the NUL bytes that a crash leaves in a file. */
static void parse(struct ut_chrome_tokens *tokens, struct ut_input *input)
{
    /* yajl scans an unfinished token again for each piece, so the pieces grow with it. */
    for (size_t unfinished_size = 0;;) {
        ut_input_fill(input, unfinished_size + 1);
        const size_t size =
            strnlen(input->at, UT_MIN(ut_input_available(input), unfinished_size + UT_MIB / 16));
        if (!size || input->failed)
            return;
        const uint64_t token_count = tokens->token_count;
        tokens->chunk_offset = ut_input_offset(input);
        if (yajl_parse(tokens->parser, (const uint8_t *)input->at, size) == yajl_status_ok) {
            input->at += size;
        } else {
            const uint64_t offset = tokens->chunk_offset + yajl_get_bytes_consumed(tokens->parser);
            if (input->failed || !resume(tokens, input))
                refuse_syntax(tokens, offset);
        }
        unfinished_size = token_count == tokens->token_count ? unfinished_size + size : 0;
        if (unfinished_size > UT_LIMIT_CHROME_VALUE)
            ut_input_fail(input, "near byte %" PRIu64 ", a JSON value passes the limit of 64 MiB",
                          ut_input_offset(input) - unfinished_size);
    }
}

void ut_chrome_read(const struct ut_read_job *job)
{
    struct ut_input *input = job->input;
    struct ut_chrome_events events;
    struct ut_chrome_tokens tokens = {.events = &events};
    ut_chrome_events_init(&events, job);
    if (ut_starts_with((struct ut_text){input->at, ut_input_available(input)}, UT_BYTE_ORDER_MARK))
        input->at += UT_BYTE_ORDER_MARK.size;

    start_parser(&tokens, UT_TEXT(""));
    parse(&tokens, input);
    /* The format allows a bare array to lack its end. */
    if (!tokens.found_events)
        ut_input_fail(input, "not a trace: the JSON object has no array \"traceEvents\"");
    else if (input->at != input->end || tokens.depth > (tokens.array_depth == 1))
        ut_input_cut_short(input, "byte", ut_input_offset(input));
    yajl_free(tokens.parser);
    ut_chrome_tokens_fini(&tokens);
    ut_chrome_events_fini(&events);
}
