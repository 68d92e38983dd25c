#include "model/notation.h"

#include <stdlib.h>

#include "base/format_piece.h"

enum {
    MAX_WIDTH = 64,
    MAX_PRECISION = 64,
    /* The largest double with %f, its sign and point, and the most decimals. */
    MAX_TEXT = 312 + MAX_PRECISION,
};

static bool is_one_of(char conversion, const char *conversions)
{
    return conversion && strchr(conversions, conversion);
}

static enum u_trace_value_type type_of(char conversion)
{
    if (conversion == 'd')
        return U_TRACE_VALUE_INT;
    if (is_one_of(conversion, "uxXp"))
        return U_TRACE_VALUE_UINT;
    return is_one_of(conversion, "aAeEfFgG") ? U_TRACE_VALUE_REAL : U_TRACE_VALUE_TEXT;
}

enum u_trace_value_type ut_notation_of_format(const struct ut_format *format,
                                              struct ut_notation *notation)
{
    if (format->unusual || format->piece_count != 1 || format->arg_count != 1)
        return U_TRACE_VALUE_TEXT;
    const struct ut_format_piece *piece = &format->pieces[0];
    const enum u_trace_value_type type = type_of(piece->conversion);
    const bool has_0x =
        is_one_of(piece->conversion, "xX") && ut_text_equal(piece->literal, UT_TEXT("0x"));
    if (type == U_TRACE_VALUE_TEXT || (piece->literal.size && !has_0x) ||
        piece->width > MAX_WIDTH || piece->precision > MAX_PRECISION)
        return U_TRACE_VALUE_TEXT;

    if (piece->bare && is_one_of(piece->conversion, "du"))
        *notation = (struct ut_notation){0};
    else
        *notation =
            (struct ut_notation){piece->conversion, piece->flags | (has_0x ? UT_NOTATION_0X : 0),
                                 (uint8_t)piece->width, (int8_t)piece->precision};
    return type;
}

void ut_notation_append_format(struct ut_bytes *out, struct ut_notation notation)
{
    if (type_of(notation.conversion) == U_TRACE_VALUE_TEXT)
        return;
    ut_bytes_printf(out, "%s%%", notation.flags & UT_NOTATION_0X ? "0x" : "");
    for (unsigned i = 0; UT_FORMAT_FLAGS[i]; i++)
        ut_bytes_append(out, &UT_FORMAT_FLAGS[i], notation.flags >> i & 1);
    if (notation.width)
        ut_bytes_printf(out, "%u", notation.width);
    if (notation.precision >= 0)
        ut_bytes_printf(out, ".%d", notation.precision);
    ut_bytes_append(out, &notation.conversion, 1);
}

static void print_with_piece(struct ut_bytes *out, struct ut_notation notation,
                             union ut_number number)
{
    static const char prefix[UT_COPY_BLOCK] = "0x";
    const uint8_t flags = notation.flags & ~UT_NOTATION_0X;
    const struct ut_format_piece piece = {
        .literal = {prefix, notation.flags & UT_NOTATION_0X ? 2 : 0},
        .conversion = notation.conversion,
        .bare = (notation.conversion | ' ') == 'x' && !flags && !notation.width &&
                notation.precision < 0,
        .flags = flags,
        .width = notation.width,
        .precision = notation.precision < 0 ? UT_FORMAT_NO_PRECISION : notation.precision,
    };
    ut_format_apply(&(struct ut_format){.piece_count = 1, .pieces = &piece},
                    &(union ut_format_value){number.uint}, out);
}

static void print_decimal(struct ut_bytes *out, union ut_number number, bool is_signed)
{
    char *at = ut_bytes_room(out, UT_DIGITS_ROOM + 1);
    if (!at)
        return;
    const bool is_negative = is_signed && number.sint < 0;
    *at = '-';
    at = ut_digits_decimal(at + is_negative, is_negative ? -number.uint : number.uint);
    out->size = (size_t)(at - out->data);
}

void ut_notation_print(struct ut_bytes *out, struct ut_notation notation,
                       enum u_trace_value_type type, union ut_number number)
{
    if (UT_UNLIKELY(notation.conversion) && type_of(notation.conversion) == type) {
        print_with_piece(out, notation, number);
    } else if (UT_UNLIKELY(type == U_TRACE_VALUE_REAL)) {
        ut_bytes_printf(out, "%.15g", number.real);
    } else if (UT_UNLIKELY(type == U_TRACE_VALUE_BOOL)) {
        const struct ut_text word = number.uint ? UT_TEXT("true") : UT_TEXT("false");
        ut_bytes_append(out, word.data, word.size);
    } else {
        print_decimal(out, number, type == U_TRACE_VALUE_INT);
    }
}

/* Reads what is nothing but a few digits, which most values are, faster than strtoull(). */
static bool scan_digits(struct ut_text text, unsigned base, uint64_t *number)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned byte = (unsigned char)text.data[i];
        const unsigned digit = byte - '0' < 10  ? byte - '0'
                               : byte - 'a' < 6 ? byte - 'a' + 10
                                                : base;
        if (digit >= base)
            return false;
        sum = sum * base + digit;
    }
    *number = sum;
    return text.size && text.size <= 16;
}

bool ut_notation_scan(struct ut_text text, struct ut_notation notation,
                      enum u_trace_value_type type, union ut_number *number)
{
    if (type == U_TRACE_VALUE_BOOL) {
        number->uint = ut_text_equal(text, UT_TEXT("true"));
        return number->uint || ut_text_equal(text, UT_TEXT("false"));
    }
    const unsigned base =
        (notation.conversion | ' ') == 'x' || notation.conversion == 'p' ? 16 : 10;
    if (notation.flags & UT_NOTATION_0X && text.size > 2)
        text = (struct ut_text){text.data + 2, text.size - 2};
    if (type != U_TRACE_VALUE_REAL && scan_digits(text, base, &number->uint))
        return true;
    if (notation.conversion == 'p' && text.size && memchr(text.data, '(', text.size)) {
        number->uint = 0; /* printed as "(nil)" */
        return true;
    }
    if (!text.size || text.size > MAX_TEXT)
        return false;

    char copy[MAX_TEXT + 1], *end, *comma;
    *(char *)mempcpy(copy, text.data, text.size) = '\0';
    if (type == U_TRACE_VALUE_REAL) {
        /* The program printed it in its own locale. */
        if ((comma = strchr(copy, ',')))
            *comma = '.';
        number->real = strtod(copy, &end);
    } else if (type == U_TRACE_VALUE_INT) {
        number->sint = strtoll(copy, &end, 10);
    } else {
        number->uint = strtoull(copy, &end, (int)base);
    }
    return end != copy && end[strspn(end, " ")] == '\0';
}
