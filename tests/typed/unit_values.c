/* A number prints as its tracepoint's format would print it, and survives every form of storage. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "model/packed_args.h"

static struct ut_arg arg_for(const char *text)
{
    struct ut_arg arg = {.name = UT_TEXT("a\tname")};
    struct ut_format *format = ut_format_parse(ut_text_of(text));
    arg.type = ut_notation_of_format(format, &arg.notation);
    free(format);
    return arg;
}

/* Takes the notation through a schema's text, and the value through its packed and printed forms.
 */
static void check(const char *format, enum u_trace_value_type type, union ut_number number,
                  const char *expected)
{
    struct ut_arg arg = arg_for(format);
    assert_int_equal(arg.type, type);
    arg.number = number;
    struct ut_schema *schema = ut_schema_create(U_TRACE_ROLE_DRAW, UT_TEXT("draw"), &arg, 1);
    for (int has_schema = 0; has_schema < 2; has_schema++) {
        const struct ut_schema *used = has_schema ? schema : NULL;
        char bytes[64];
        struct ut_text packed = {bytes, (size_t)(ut_pack_args(bytes, used, &arg, 1) - bytes)};
        assert_int_equal(packed.size, ut_packed_args_size(used, &arg, 1));
        struct ut_arg loaded;
        assert_false(ut_unpack_args(&(struct ut_text){bytes, packed.size - 1}, used, &loaded, 1));
        assert_true(ut_unpack_args(&packed, used, &loaded, 1));
        assert_true(ut_text_equal(loaded.name, arg.name));

        struct ut_bytes text = {0};
        ut_arg_append(&text, &loaded);
        union ut_number scanned;
        assert_true(ut_notation_scan(ut_bytes_text(&text), loaded.notation, type, &scanned));
        assert_int_equal(scanned.uint, number.uint);
        ut_bytes_append(&text, "", 1);
        assert_string_equal(text.data, expected);
        ut_bytes_fini(&text);
    }
    ut_schema_destroy(schema);
}

#define CHECK(format, type, member, value)                                                   \
    do {                                                                                     \
        char expected[400];                                                                  \
        (void)snprintf(expected, sizeof(expected), format, value);                           \
        check(format, U_TRACE_VALUE_##type, (union ut_number){.member = (value)}, expected); \
    } while (0)

static void numbers_print_as_printf_does(void **state)
{
    (void)state;
    static const uint64_t values[] = {
        0, 1, 10, 0xb, 0xabcdef, 12345678901234567, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX};
    for (size_t i = 0; i < UT_COUNT(values); i++) {
        CHECK("%" PRIu64, UINT, uint, values[i]);
        CHECK("%08" PRIu64, UINT, uint, values[i]);
        CHECK("%-24" PRIu64, UINT, uint, values[i]);
        CHECK("%" PRIx64, UINT, uint, values[i]);
        CHECK("0x%" PRIX64, UINT, uint, values[i]);
        CHECK("0x%016" PRIx64, UINT, uint, values[i]);
        CHECK("%#" PRIx64, UINT, uint, values[i]);
        CHECK("%" PRId64, INT, sint, (int64_t)values[i]);
        CHECK("%+6.3" PRIi64, INT, sint, (int64_t)values[i]);
        CHECK("% " PRId64, INT, sint, (int64_t)values[i]);
    }
    CHECK("%f", REAL, real, -1e300);
    CHECK("%8.2f", REAL, real, 0.25);
    CHECK("%g", REAL, real, 1e-9);
    CHECK("%a", REAL, real, 0.1);
    check("%p", U_TRACE_VALUE_UINT, (union ut_number){0}, "(nil)");
    check("%p", U_TRACE_VALUE_UINT, (union ut_number){0xf00}, "0xf00");
}

static void other_formats_give_text(void **state)
{
    (void)state;
    static const char *const formats[] = {"",     "%s",  "%c",    "%o",     "%ux%u", "%u ms", "n%u",
                                          "0x%u", "%*d", "%100u", "%.100f", "%Lf",   "%%"};
    for (size_t i = 0; i < UT_COUNT(formats); i++)
        assert_int_equal(arg_for(formats[i]).type, U_TRACE_VALUE_TEXT);
}

static void words_of_a_later_version_read_as_none(void **state)
{
    (void)state;
    struct ut_schema *schema = ut_schema_parse(UT_TEXT("encode\tx\nvector\tjoules\t%s\ta\nuint"));
    assert_int_equal(schema->role, U_TRACE_ROLE_NONE);
    assert_int_equal(schema->arg_count, 2);
    assert_int_equal(schema->args[0].type, U_TRACE_VALUE_TEXT);
    assert_int_equal(schema->args[0].unit, U_TRACE_UNIT_NONE);
    assert_int_equal(schema->args[1].type, U_TRACE_VALUE_UINT);
    ut_schema_destroy(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_print_as_printf_does),
        cmocka_unit_test(other_formats_give_text),
        cmocka_unit_test(words_of_a_later_version_read_as_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
