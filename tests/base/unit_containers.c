#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file_name.h"
#include "base/hash.h"
#include "base/intern.h"

static void map_agrees_with_an_array(void **state)
{
    (void)state;
    enum {
        KEYS = 500
    };
    static char values[KEYS];
    void *model[KEYS] = {0};
    struct ut_map map = {0};
    for (uint64_t step = 1; step < 100000; step++) {
        uint64_t random = ut_hash_number(step), key = random % KEYS;
        assert_ptr_equal(ut_map_get(&map, key), model[key]);
        if (random >> 63) {
            model[key] = &values[(random >> 32) % KEYS];
            assert_true(ut_map_put(&map, key, model[key]));
        } else {
            assert_ptr_equal(ut_map_remove(&map, key), model[key]);
            model[key] = NULL;
        }
    }
    ut_map_fini(&map);
}

static void interned_texts_keep_their_numbers(void **state)
{
    (void)state;
    struct ut_intern table = {0};
    struct ut_bytes text = {0};
    for (unsigned i = 0; i < 2000; i++) {
        ut_bytes_clear(&text);
        ut_bytes_printf(&text, "%*u", (int)(i % 1000), i % 1000);
        assert_int_equal(ut_intern_find(&table, ut_bytes_text(&text)), i < 1000 ? 0 : i - 999);
        assert_int_equal(ut_intern_add(&table, ut_bytes_text(&text)), i % 1000 + 1);
        assert_string_equal(ut_intern_text(&table, i % 1000 + 1).data, text.data);
    }
    ut_bytes_fini(&text);
    ut_intern_fini(&table);
}

static void a_number_goes_before_the_extensions(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"t.pftrace", "t.7.pftrace"},
                                           {"a.b/t", "a.b/t.7"},
                                           {"v1.2.csv.gz", "v1.2.7.csv.gz"},
                                           {"a/.hidden", "a/.hidden.7"},
                                           {"t.gz", "t.7.gz"}};
    for (size_t i = 0; i < UT_COUNT(cases); i++) {
        struct ut_bytes name = {0};
        ut_file_name_number(&name, cases[i][0], 7);
        assert_string_equal(name.data, cases[i][1]);
        ut_bytes_fini(&name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(interned_texts_keep_their_numbers),
        cmocka_unit_test(a_number_goes_before_the_extensions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
