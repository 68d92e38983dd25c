#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/escape.h"

#define BAD "\xef\xbf\xbd"

static void check(void (*escape)(struct ut_bytes *, struct ut_text), struct ut_text text,
                  const char *expected)
{
    struct ut_bytes out = {0};
    escape(&out, text);
    ut_bytes_append(&out, "", 1);
    assert_string_equal(out.data, expected);
    ut_bytes_fini(&out);
}

static void valid_utf8_is_kept(void **state)
{
    const struct ut_text text =
        UT_TEXT("a\xc2\xa0\xe0\xa0\x80\xed\x9f\xbf\xf0\x90\x80\x80\xf4\x8f\xbf\xbf");
    (void)state;
    assert_true(ut_utf8_is_valid(text));
    check(ut_utf8_repair, text, text.data);
    check(ut_escape_json, text, text.data);
    check(ut_escape_terminal, text, text.data);
    check(ut_escape_json, (struct ut_text){0}, "");
}

static void each_invalid_byte_is_replaced(void **state)
{
    static const char *const cases[][2] = {
        {"\x80", BAD},
        {"\xff!", BAD "!"},
        {"\xc0\xaf", BAD BAD},                 /* overlong */
        {"\xe0\x9f\xbf", BAD BAD BAD},         /* overlong */
        {"\xed\xa0\x80", BAD BAD BAD},         /* a surrogate */
        {"\xf4\x90\x80\x80", BAD BAD BAD BAD}, /* past U+10FFFF */
        {"x\xe2\x82", "x" BAD BAD},            /* cut short */
        {"\xe2(\xc3\xa9", BAD "(\xc3\xa9"},
    };
    (void)state;
    for (size_t i = 0; i < UT_COUNT(cases); i++) {
        assert_false(ut_utf8_is_valid(ut_text_of(cases[i][0])));
        check(ut_utf8_repair, ut_text_of(cases[i][0]), cases[i][1]);
    }
}

static void each_output_escapes_in_its_own_way(void **state)
{
    const struct ut_text text = UT_TEXT("\"a\\\",\n\r\t\0\x1b\x7f\xc2\x9b\xff");
    (void)state;
    check(ut_escape_json, text, "\\\"a\\\\\\\",\\n\\r\\t\\u0000\\u001b\\u007f\\u009b" BAD);
    check(ut_escape_terminal, text, "\"a\\\",\\n\\r\\t\\x00\\x1b\\x7f\\xc2\\x9b\\xff");
    check(ut_escape_csv, text, "\"\"a\\\"\",\n\r\\t\\x00\\x1b\\x7f\\xc2\\x9b\\xff");
}

static void only_commas_quotes_and_line_breaks_need_csv_quotes(void **state)
{
    (void)state;
    for (int byte = 1; byte < 256; byte++) {
        const char text[] = {'a', (char)byte};
        assert_int_equal(ut_csv_needs_quotes((struct ut_text){text, 2}),
                         strchr(",\"\n\r", byte) != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valid_utf8_is_kept),
        cmocka_unit_test(each_invalid_byte_is_replaced),
        cmocka_unit_test(each_output_escapes_in_its_own_way),
        cmocka_unit_test(only_commas_quotes_and_line_breaks_need_csv_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
