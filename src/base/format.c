/* Applies a parsed format to values. */
#include "base/format.h"

#include <stdio.h>

#include "base/format_piece.h"

/* The longest number without its precision: %f of the largest double, with sign and point. */
#define DOUBLE_ROOM 330

/* A conversion, with each `*` filled in. */
struct layout {
    unsigned flags;
    size_t width;
    int precision; /* negative for none */
};

/* What a conversion gives, before it is padded to its width. */
struct parts {
    struct ut_text prefix;
    size_t zeros;
    struct ut_text body;
};

static void put_padded(struct ut_bytes *out, struct layout layout, struct parts parts)
{
    const size_t size = parts.prefix.size + parts.zeros + parts.body.size;
    const size_t padding = layout.width > size ? layout.width - size : 0;
    char *at = ut_bytes_room(out, size + padding);
    if (!at)
        return;
    out->size += size + padding;

    if (padding) {
        const bool left = layout.flags & UT_FORMAT_LEFT;
        memset(left ? at + size : at, ' ', padding);
        at += left ? 0 : padding;
    }
    for (size_t i = 0; i < parts.prefix.size; i++)
        *at++ = parts.prefix.data[i];
    if (parts.zeros)
        memset(at, '0', parts.zeros);
    memcpy(at + parts.zeros, parts.body.data, parts.body.size);
}

static char *octal_digits(char *out, uint64_t value)
{
    char *end = out + (64 - __builtin_clzll(value | 1) + 2) / 3;
    for (char *at = end; at > out; value >>= 3)
        *--at = (char)('0' + (value & 7));
    return end;
}

static struct ut_text integer_prefix(char conversion, unsigned flags, uint64_t value)
{
    if (conversion == 'd' && (flags & (UT_FORMAT_PLUS | UT_FORMAT_SPACE)))
        return flags & UT_FORMAT_PLUS ? UT_TEXT("+") : UT_TEXT(" ");
    if ((conversion == 'x' || conversion == 'X') && (flags & UT_FORMAT_ALTERNATE) && value)
        return conversion == 'x' ? UT_TEXT("0x") : UT_TEXT("0X");
    return UT_TEXT("");
}

static void put_integer(struct ut_bytes *out, const struct ut_format_piece *piece,
                        struct layout layout, uint64_t value)
{
    char digits[UT_DIGITS_ROOM + 1] = "";
    value = ut_format_unsigned(piece, value);
    const bool octal = piece->conversion == 'o';
    const char *end = octal ? octal_digits(digits, value) : ut_format_bare(digits, piece, value);
    const bool negative = digits[0] == '-';
    struct parts parts = {
        .prefix = negative ? UT_TEXT("-") : integer_prefix(piece->conversion, layout.flags, value),
        .body = {digits + negative, (size_t)(end - digits) - negative},
    };
    if (value == 0 && layout.precision == 0)
        parts.body.size = 0;

    size_t least = layout.precision < 0 ? 0 : (size_t)layout.precision;
    if (layout.precision < 0 && layout.width > parts.prefix.size &&
        (layout.flags & (UT_FORMAT_ZERO | UT_FORMAT_LEFT)) == UT_FORMAT_ZERO)
        least = layout.width - parts.prefix.size;
    if (octal && (layout.flags & UT_FORMAT_ALTERNATE) && (value || parts.body.size == 0))
        least = UT_MAX(least, parts.body.size + 1);
    parts.zeros = least > parts.body.size ? least - parts.body.size : 0;
    put_padded(out, layout, parts);
}

static void put_string(struct ut_bytes *out, struct layout layout, struct ut_text string)
{
    const size_t most = layout.precision < 0 ? SIZE_MAX : (size_t)layout.precision;
    if (!string.data)
        string = most < sizeof("(null)") - 1 ? UT_TEXT("") : UT_TEXT("(null)");
    string.size = UT_MIN(string.size, most);
    put_padded(out, layout, (struct parts){.body = string});
}

static void put_pointer(struct ut_bytes *out, struct layout layout, uint64_t value)
{
    char digits[UT_DIGITS_ROOM];
    const struct ut_text hex = {digits, (size_t)(ut_digits_hex(digits, value, 'a') - digits)};
    put_padded(out, layout,
               value ? (struct parts){UT_TEXT("0x"), 0, hex}
                     : (struct parts){.body = UT_TEXT("(nil)")});
}

static void put_double(struct ut_bytes *out, char conversion, struct layout layout, double value)
{
    char format[sizeof("%" UT_FORMAT_FLAGS "*.*f")] = "%";
    char *end = format + 1;
    for (unsigned i = 0; UT_FORMAT_FLAGS[i]; i++) {
        if (layout.flags & 1u << i)
            *end++ = UT_FORMAT_FLAGS[i];
    }
    *stpcpy(end, "*.*") = conversion;

    const size_t room = DOUBLE_ROOM + layout.width + (size_t)UT_MAX(layout.precision, 0);
    char *at = ut_bytes_room(out, room);
    const int size =
        at ? snprintf(at, room, format, (int)layout.width, layout.precision, value) : -1;
    if (size >= 0 && (size_t)size < room)
        out->size += (size_t)size;
    else
        out->failed = true;
}

/* Returns the first value that it did not use. Out of line, to keep the common loop small. */
__attribute__((noinline)) static const union ut_format_value *
put_conversion(struct ut_bytes *out, const struct ut_format_piece *piece,
               const union ut_format_value *value)
{
    struct layout layout = {piece->flags, (size_t)piece->width, piece->precision};
    if (piece->star_width) {
        const int64_t width = (int32_t)value++->integer;
        layout.flags |= width < 0 ? UT_FORMAT_LEFT : 0;
        layout.width = (size_t)UT_MIN(UT_MAX(width, -width), UT_FORMAT_MAX_WIDTH);
    }
    if (piece->precision == UT_FORMAT_STAR_PRECISION) {
        const int32_t limit = piece->conversion == 's' ? INT32_MAX : UT_FORMAT_MAX_WIDTH;
        const int32_t precision = (int32_t)value++->integer;
        layout.precision = UT_MIN(precision, limit);
    }

    switch (piece->conversion) {
    case 's':
        put_string(out, layout, value->string);
        break;
    case 'c':
        put_string(out, layout, (struct ut_text){&(char){(char)value->integer}, 1});
        break;
    case 'p':
        put_pointer(out, layout, value->integer);
        break;
    case 'd':
    case 'o':
    case 'u':
    case 'x':
    case 'X':
        put_integer(out, piece, layout, value->integer);
        break;
    default:
        put_double(out, piece->conversion, layout, value->real);
    }
    return value + 1;
}

void ut_format_apply(const struct ut_format *format, const union ut_format_value *values,
                     struct ut_bytes *out)
{
    const struct ut_format_piece *piece = format->pieces, *end = piece + format->piece_count;
    for (; piece < end; piece++) {
        char *at = ut_bytes_room(out, piece->literal.size + UT_COPY_BLOCK);
        if (!at)
            return;
        at = ut_copy_blocks(at, piece->literal);
        if (piece->bare)
            at = ut_format_bare(at, piece, values++->integer);
        out->size = (size_t)(at - out->data);
        if (!piece->bare && piece->conversion)
            values = put_conversion(out, piece, values);
    }
}

static struct ut_text measure(const char *string, int32_t precision)
{
    if (!string)
        return (struct ut_text){0};
    return precision < 0 ? ut_text_of(string)
                         : (struct ut_text){string, strnlen(string, (size_t)precision)};
}

void ut_format_fetch(const struct ut_format *format, va_list *args, union ut_format_value *values)
{
    uint64_t last_integer = 0;
    for (uint32_t i = 0; i < format->arg_count; i++) {
        const struct ut_format_arg arg = format->args[i];
        if (arg.type == UT_FORMAT_STRING) {
            const bool star = arg.precision == UT_FORMAT_STAR_PRECISION;
            values[i].string =
                measure(va_arg(*args, const char *), star ? (int32_t)last_integer : arg.precision);
        } else if (arg.type == UT_FORMAT_DOUBLE) {
            values[i].real = va_arg(*args, double);
        } else {
            values[i].integer = last_integer = ut_format_fetch_integer(arg.type, args);
        }
    }
}
