/* The protobuf encoder and decoder, against each other and against known bytes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "perfetto/encode.h"

static void known_bytes(void **state)
{
    (void)state;
    struct ut_bytes out = {0};
    size_t message = ut_pb_open(&out, 3);
    ut_pb_uint(&out, 1, 150);
    ut_pb_close(&out, message);
    ut_pb_text(&out, 17, UT_TEXT("a\xff"));
    ut_pb_fixed64(&out, 2, 0x0102);
    struct ut_text expected = UT_TEXT("\x1a\x03\x08\x96\x01"
                                      "\x8a\x01\x04\x61\xef\xbf\xbd"
                                      "\x11\x02\x01\0\0\0\0\0\0");
    assert_int_equal(out.size, expected.size);
    assert_memory_equal(out.data, expected.data, expected.size);
    ut_bytes_fini(&out);
}

/* With and without bytes behind it, since the decoder reads a word at a time where it can. */
static void numbers_of_every_width_come_back(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift < 64; shift++) {
        uint64_t value = UINT64_C(0xd6e8feb86659fd93) >> shift;
        struct ut_bytes out = {0};
        ut_pb_uint(&out, 1, value);
        ut_pb_fixed64(&out, 2, UINT64_MAX);
        ut_pb_uint(&out, 3, value);
        assert_int_equal(ut_pb_find(ut_bytes_text(&out), 1).value, value);
        assert_int_equal(ut_pb_find(ut_bytes_text(&out), 2).value, UINT64_MAX);
        assert_int_equal(ut_pb_find(ut_bytes_text(&out), 3).value, value);
        ut_bytes_fini(&out);
    }
}

static void a_field_cut_anywhere_is_malformed(void **state)
{
    (void)state;
    const struct ut_text fields[] = {
        UT_TEXT("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
        UT_TEXT("\x8a\x01\x03xyz"),
        UT_TEXT("\x09xxxxxxxx"),
        UT_TEXT("\x0dxxxx"),
    };
    for (size_t i = 0; i < UT_COUNT(fields); i++) {
        for (size_t size = 1; size <= fields[i].size; size++) {
            char *exact = malloc(size);
            assert_non_null(exact);
            memcpy(exact, fields[i].data, size);
            assert_int_equal(ut_pb_is_well_formed((struct ut_text){exact, size}),
                             size == fields[i].size);
            free(exact);
        }
    }
}

static void nonsense_is_malformed(void **state)
{
    (void)state;
    assert_true(ut_pb_is_well_formed((struct ut_text){0}));
    assert_false(ut_pb_is_well_formed(UT_TEXT("\0\0")));
    assert_false(ut_pb_is_well_formed(UT_TEXT("\x0b")));
    assert_false(ut_pb_is_well_formed(UT_TEXT("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")));
    assert_false(ut_pb_is_well_formed(UT_TEXT("\x0a\x81\x80\x80\x80\x10x")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_bytes),
        cmocka_unit_test(numbers_of_every_width_come_back),
        cmocka_unit_test(a_field_cut_anywhere_is_malformed),
        cmocka_unit_test(nonsense_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
