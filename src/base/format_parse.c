/* Splits a printf format into pieces. */
#include <stdlib.h>

#include "base/format.h"
#include "base/format_piece.h"

#define MAX_PIECES (UT_FORMAT_MAX_ARGS + 1)

struct parser {
    const char *at, *end;
    struct ut_format_piece pieces[MAX_PIECES];
    struct ut_format_arg args[UT_FORMAT_MAX_ARGS];
    uint32_t piece_count, arg_count;
};

/* How an integer is passed, for each length modifier. A longer one precedes its own prefix. */
static const struct length {
    char modifier[3];
    uint8_t unused_bits;
    enum ut_format_class if_signed, if_unsigned;
} lengths[] = {
    {"hh", 56, UT_FORMAT_INT, UT_FORMAT_INT},
    {"h", 48, UT_FORMAT_INT, UT_FORMAT_INT},
    {"ll", 0, UT_FORMAT_LONG_LONG, UT_FORMAT_LONG_LONG},
    {"l", 0, UT_FORMAT_LONG, UT_FORMAT_UNSIGNED_LONG},
    {"j", 0, UT_FORMAT_LONG_LONG, UT_FORMAT_LONG_LONG},
    {"z", 0, UT_FORMAT_PTRDIFF, UT_FORMAT_SIZE},
    {"t", 0, UT_FORMAT_PTRDIFF, UT_FORMAT_SIZE},
    {"", 32, UT_FORMAT_INT, UT_FORMAT_INT},
};

static bool accept(struct parser *parser, const char *word)
{
    const size_t size = strlen(word);
    if ((size_t)(parser->end - parser->at) < size || memcmp(parser->at, word, size) != 0)
        return false;
    parser->at += size;
    return true;
}

static bool add_arg(struct parser *parser, enum ut_format_class type, int32_t precision)
{
    if (parser->arg_count == UT_FORMAT_MAX_ARGS)
        return false;
    parser->args[parser->arg_count++] = (struct ut_format_arg){type, precision};
    return true;
}

static uint8_t parse_flags(struct parser *parser)
{
    static const char all[] = UT_FORMAT_FLAGS;
    uint8_t flags = 0;
    for (; parser->at < parser->end; parser->at++) {
        const char *flag = strchr(all, *parser->at);
        if (!flag)
            break;
        flags |= 1u << (flag - all);
    }
    return flags;
}

/* No digits mean 0. Stops at INT32_MAX. */
static int32_t parse_number(struct parser *parser)
{
    int64_t number = 0;
    for (; parser->at < parser->end && *parser->at >= '0' && *parser->at <= '9'; parser->at++)
        number = UT_MIN(number * 10 + (*parser->at - '0'), INT32_MAX);
    return (int32_t)number;
}

static bool parse_sizes(struct parser *parser, struct ut_format_piece *piece)
{
    piece->star_width = accept(parser, "*");
    if (!piece->star_width)
        piece->width = parse_number(parser);
    piece->precision = UT_FORMAT_NO_PRECISION;
    if (accept(parser, "."))
        piece->precision = accept(parser, "*") ? UT_FORMAT_STAR_PRECISION : parse_number(parser);

    const int stars = piece->star_width + (piece->precision == UT_FORMAT_STAR_PRECISION);
    for (int i = 0; i < stars; i++) {
        if (!add_arg(parser, UT_FORMAT_INT, UT_FORMAT_NO_PRECISION))
            return false;
    }
    return piece->width <= UT_FORMAT_MAX_WIDTH;
}

static bool add_integer(struct parser *parser, struct ut_format_piece *piece,
                        const struct length *length)
{
    if (piece->conversion == 'i')
        piece->conversion = 'd';
    piece->unused_bits = length->unused_bits;
    piece->bare = piece->conversion != 'o' && !piece->flags && !piece->width &&
                  !piece->star_width && piece->precision == UT_FORMAT_NO_PRECISION;
    return add_arg(parser, piece->conversion == 'd' ? length->if_signed : length->if_unsigned,
                   UT_FORMAT_NO_PRECISION);
}

/* Parses what follows a %. False where it is unusual. */
static bool parse_conversion(struct parser *parser, struct ut_format_piece *piece)
{
    piece->flags = parse_flags(parser);
    if (!parse_sizes(parser, piece))
        return false;
    const struct length *length = lengths;
    while (!accept(parser, length->modifier))
        length++;
    if (parser->at == parser->end)
        return false;

    const char conversion = piece->conversion = *parser->at++;
    const bool unmodified = !length->modifier[0];
    if (conversion == 's')
        return unmodified && add_arg(parser, UT_FORMAT_STRING, piece->precision);
    if (piece->precision > UT_FORMAT_MAX_WIDTH)
        return false;
    if (strchr("diouxX", conversion))
        return add_integer(parser, piece, length);
    if (strchr("aAeEfFgG", conversion))
        return (unmodified || strcmp(length->modifier, "l") == 0) &&
               add_arg(parser, UT_FORMAT_DOUBLE, UT_FORMAT_NO_PRECISION);
    /* C defines only a width, and its side, for these. */
    if (!unmodified || (piece->flags & ~UT_FORMAT_LEFT) ||
        piece->precision != UT_FORMAT_NO_PRECISION)
        return false;
    return (conversion == 'c' && add_arg(parser, UT_FORMAT_INT, UT_FORMAT_NO_PRECISION)) ||
           (conversion == 'p' && add_arg(parser, UT_FORMAT_POINTER, UT_FORMAT_NO_PRECISION));
}

/* Until the format is built, a literal is its source, with each %% still doubled. */
static bool parse_pieces(struct parser *parser)
{
    while (parser->at < parser->end) {
        struct ut_format_piece *piece = &parser->pieces[parser->piece_count++];
        const char *start = parser->at;
        while (parser->at < parser->end) {
            if (*parser->at != '%')
                parser->at++;
            else if (!accept(parser, "%%"))
                break;
        }
        *piece = (struct ut_format_piece){.literal = {start, (size_t)(parser->at - start)}};
        if (accept(parser, "%") && !parse_conversion(parser, piece))
            return false;
    }
    return true;
}

static char *copy_literal(char *out, struct ut_text *literal, bool undouble)
{
    char *start = out;
    for (size_t i = 0; i < literal->size; i += 1 + (undouble && literal->data[i] == '%'))
        *out++ = literal->data[i];
    *literal = (struct ut_text){start, (size_t)(out - start)};
    return out;
}

static struct ut_format *build(const struct parser *parser, size_t text_size, bool unusual,
                               void *(*allocate)(size_t count, size_t size))
{
    const size_t pieces_size = parser->piece_count * sizeof(parser->pieces[0]);
    const size_t args_size = parser->arg_count * sizeof(parser->args[0]);
    struct ut_format *format =
        allocate(1, sizeof(*format) + pieces_size + args_size + text_size + UT_COPY_BLOCK);
    if (!format)
        return NULL;

    struct ut_format_piece *pieces = memcpy(format + 1, parser->pieces, pieces_size);
    struct ut_format_arg *args = memcpy(pieces + parser->piece_count, parser->args, args_size);
    char *text = (char *)(args + parser->arg_count);
    for (uint32_t i = 0; i < parser->piece_count; i++)
        text = copy_literal(text, &pieces[i].literal, !unusual);
    *format = (struct ut_format){unusual, parser->arg_count, args, parser->piece_count, pieces};
    return format;
}

struct ut_format *ut_format_parse_with(struct ut_text text,
                                       void *(*allocate)(size_t count, size_t size))
{
    if (text.size == 0)
        text = UT_TEXT("");
    struct parser parser;
    parser.at = text.data;
    parser.end = text.data + text.size;
    parser.piece_count = parser.arg_count = 0;

    const bool unusual = memchr(text.data, '\0', text.size) || !parse_pieces(&parser);
    if (unusual) {
        parser.pieces[0] = (struct ut_format_piece){.literal = text};
        parser.piece_count = 1;
        parser.arg_count = 0;
    }
    return build(&parser, text.size, unusual, allocate);
}

struct ut_format *ut_format_parse(struct ut_text text)
{
    return ut_format_parse_with(text, calloc);
}
