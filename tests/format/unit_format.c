/* Holds the formatter to snprintf's bytes, and the parser to safety on any text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/digits.h"
#include "base/format.h"
#include "base/hash.h"

static uint64_t next_random(void)
{
    static uint64_t seed = 20240301;
    return ut_hash_number(seed++);
}

#define PICK(array) ((array)[next_random() % UT_COUNT(array)])

/* Of every size, and often next to a power of ten or two. */
static uint64_t random_integer(void)
{
    uint64_t value = next_random() >> next_random() % 64;
    if (next_random() % 3 == 0) {
        const uint64_t base = next_random() % 2 ? 10 : 2;
        value = 1;
        for (uint64_t power = next_random() % (base == 2 ? 65 : 20); power; power--)
            value *= base;
        value -= next_random() % 2;
    }
    return next_random() % 4 ? value : -value;
}

static double random_double(void)
{
    static const double special[] = {0.0, -0.0, 0.5, 0.875, DBL_MAX, -DBL_MIN, INFINITY, NAN};
    return next_random() % 4 ? (double)(int64_t)random_integer() / 4096 : PICK(special);
}

static void check(const char *text, ...)
{
    va_list args, again;
    va_start(args, text);
    va_copy(again, args);
    char *expected;
    const int size = vasprintf(&expected, text, again);
    assert_true(size >= 0);

    struct ut_format *format = ut_format_parse(ut_text_of(text));
    union ut_format_value values[UT_FORMAT_MAX_ARGS];
    struct ut_bytes out = {0};
    ut_format_fetch(format, &args, values);
    ut_format_apply(format, values, &out);
    if (format->unusual || out.failed ||
        !ut_text_equal(ut_bytes_text(&out), (struct ut_text){expected, (size_t)size}))
        fail_msg("'%s' gave '%.*s', not '%s'", text, (int)out.size, out.data, expected);

    ut_bytes_fini(&out);
    free(format);
    free(expected);
    va_end(again);
    va_end(args);
}

struct random_format {
    char text[200];
    int star_count, stars[2];
};

static char *put_size(struct random_format *format, char *at)
{
    switch (next_random() % 4) {
    case 0:
        format->stars[format->star_count++] = (int)(next_random() % 60) - 20;
        return stpcpy(at, "*");
    case 1:
        return at + sprintf(at, "%u", (unsigned)(next_random() % 30) + 1);
    default:
        return at;
    }
}

static struct random_format random_format(const char *flags, bool has_precision, const char *length,
                                          const char *conversions)
{
    static const char *const literals[] = {
        "", "", "0x", "100%% of ", "%%", "a literal that is longer than one block of bytes"};
    struct random_format format = {0};
    char *at = stpcpy(stpcpy(format.text, PICK(literals)), "%");
    while (next_random() % 5 < 2)
        *at++ = flags[next_random() % strlen(flags)];
    at = put_size(&format, at);
    if (has_precision && next_random() % 3 == 0)
        at = put_size(&format, stpcpy(at, "."));
    sprintf(at, "%s%c%s", length, conversions[next_random() % strlen(conversions)], PICK(literals));
    return format;
}

#define CHECK_RANDOM(flags, has_precision, length, conversions, value)                           \
    do {                                                                                         \
        const struct random_format f = random_format(flags, has_precision, length, conversions); \
        if (f.star_count == 2)                                                                   \
            check(f.text, f.stars[0], f.stars[1], value);                                        \
        else if (f.star_count == 1)                                                              \
            check(f.text, f.stars[0], value);                                                    \
        else                                                                                     \
            check(f.text, value);                                                                \
    } while (0)

#define CHECK_INTEGER(length, type) \
    CHECK_RANDOM("-+ #0", true, length, "diouxX", (type)random_integer())

static void random_integers_match_snprintf(void **state)
{
    (void)state;
    for (int round = 0; round < 10000; round++) {
        CHECK_INTEGER("hh", int);
        CHECK_INTEGER("h", int);
        CHECK_INTEGER("", int);
        CHECK_INTEGER("l", long);
        CHECK_INTEGER("ll", long long);
        CHECK_INTEGER("j", intmax_t);
        CHECK_INTEGER("z", size_t);
        CHECK_INTEGER("t", ptrdiff_t);
    }
}

static void other_random_conversions_match_snprintf(void **state)
{
    static const char *const strings[] = {NULL, "", "a", "shadow pass", "caf\xc3\xa9 %d"};
    (void)state;
    for (int round = 0; round < 10000; round++) {
        CHECK_RANDOM("-+ #0", true, round % 2 ? "l" : "", "aAeEfFgG", random_double());
        CHECK_RANDOM("-", true, "", "s", PICK(strings));
        CHECK_RANDOM("-", false, "", "c", (int)(next_random() % 256));
        CHECK_RANDOM("-", false, "", "p", (void *)(uintptr_t)random_integer());
    }
}

static void several_conversions_keep_their_order(void **state)
{
    const char unterminated[3] = {'a', 'b', 'c'};
    (void)state;
    check("");
    check("%ux%u of %s at %.2f%%, %*d|%-*.*s|%llx%c", 1920, 1080, "rgba8", 99.5, 4, -3, 6, 3,
          unterminated, 1ull << 63, '!');
}

static void every_group_of_four_digits_is_right(void **state)
{
    (void)state;
    for (unsigned group = 0; group < 10000; group++) {
        const uint64_t value = group * UINT64_C(1000100010001);
        char got[UT_DIGITS_ROOM], expected[UT_DIGITS_ROOM];
        *ut_digits_sixteen(got, value) = '\0';
        sprintf(expected, "%016llu", (unsigned long long)value);
        assert_string_equal(got, expected);
    }
}

static void assert_gives(struct ut_text text, const union ut_format_value *values, bool unusual,
                         struct ut_text expected)
{
    struct ut_format *format = ut_format_parse(text);
    struct ut_bytes out = {0};
    ut_format_apply(format, values, &out);
    assert_int_equal(format->unusual, unusual);
    assert_int_equal(out.size, expected.size);
    assert_memory_equal(out.data, expected.data, expected.size);
    ut_bytes_fini(&out);
    free(format);
}

static void unusual_formats_give_their_own_text(void **state)
{
    static const char *const formats[] = {
        "%n",   "%d %hn", "%m",     "%ls",     "%lc", "%Lf", "%1$d", "%*1$d",           "%'d",
        "%% %", "%5",     "%4097d", "%.4097f", "%y",  "%5%", "%hs",  "%99999999999999d"};
    (void)state;
    for (size_t i = 0; i < UT_COUNT(formats); i++)
        assert_gives(ut_text_of(formats[i]), NULL, true, ut_text_of(formats[i]));
    assert_gives(UT_TEXT("%\0d"), NULL, true, UT_TEXT("%\0d"));

#define EIGHT "%d%d%d%d%d%d%d%d"
    const union ut_format_value zeros[UT_FORMAT_MAX_ARGS] = {{0}};
    assert_gives(UT_TEXT(EIGHT EIGHT EIGHT EIGHT "."), zeros, false,
                 UT_TEXT("00000000000000000000000000000000."));
    const struct ut_text too_many = UT_TEXT(EIGHT EIGHT EIGHT EIGHT "%d");
    assert_gives(too_many, NULL, true, too_many);
}

static void values_of_a_32_bit_program_keep_their_sign(void **state)
{
    const union ut_format_value values[] = {{(uint64_t)(int32_t)-1}, {UINT32_MAX}, {UINT32_MAX}};
    (void)state;
    assert_gives(UT_TEXT("%ld %lu %d"), values, false, UT_TEXT("-1 4294967295 -1"));
}

static void random_text_and_values_stay_in_bounds(void **state)
{
    static const char alphabet[] = "%%%%%%**..-+ #019hlzjtLdiuxXoscpfgan$\xff";
    (void)state;
    for (int round = 0; round < 50000; round++) {
        const size_t size = next_random() % 10 + 1;
        char *text = malloc(size);
        for (size_t i = 0; i < size; i++)
            text[i] = PICK(alphabet);
        struct ut_format *format = ut_format_parse((struct ut_text){text, size});
        free(text);

        union ut_format_value values[UT_FORMAT_MAX_ARGS];
        for (uint32_t i = 0; i < format->arg_count; i++) {
            values[i].integer = random_integer();
            if (format->args[i].type == UT_FORMAT_STRING)
                values[i].string = UT_TEXT("text");
        }
        struct ut_bytes out = {0};
        ut_format_apply(format, values, &out);
        assert_false(out.failed);
        assert_in_range(out.size, 0, size + format->arg_count * (UT_FORMAT_MAX_WIDTH + 400u));
        ut_bytes_fini(&out);
        free(format);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_integers_match_snprintf),
        cmocka_unit_test(other_random_conversions_match_snprintf),
        cmocka_unit_test(several_conversions_keep_their_order),
        cmocka_unit_test(every_group_of_four_digits_is_right),
        cmocka_unit_test(unusual_formats_give_their_own_text),
        cmocka_unit_test(values_of_a_32_bit_program_keep_their_sign),
        cmocka_unit_test(random_text_and_values_stay_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
