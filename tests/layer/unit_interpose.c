/* test-sources: interpose/names.c interpose/objects.c interpose/shaders.c interpose/spirv.c */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "interpose/names.h"
#include "interpose/shaders.h"
#include "interpose/spirv.h"

#define CASE(name) static void name(__attribute__((unused)) void **state)
#define WORD(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (uint32_t)(d) << 24)

/* clang-format off */
static const uint32_t module[] = {
    0x07230203, 0x00010000, 0, 9, 0,
    5 << 16 | 11, 6, WORD('D', 'e', 'b', 'u'), WORD('g', 'I', 'n', 'f'), 'o', /* OpExtInstImport */
    4 << 16 | 15, 5, 1, 'k',                                                  /* OpEntryPoint */
    6 << 16 | 16, 1, 17, 8, 4, 2,                                             /* LocalSize */
    3 << 16 | 7, 4, WORD('i', 'n', 't', 0),                                   /* OpString */
    4 << 16 | 7, 5, WORD('C', ':', '\\', 'a'), WORD('.', 'f', 'x', 0),        /* OpString */
    3 << 16 | 5, 7, WORD('f', '(', ';', 0),                                   /* OpName */
    6 << 16 | 12, 2, 8, 6, 35, 5,                                             /* DebugSource */
};
/* clang-format on */

CASE(a_source_file_is_found_in_non_semantic_debug_information)
{
    struct ut_spirv_summary summary;
    ut_spirv_summarize(&summary, module, sizeof(module));
    assert_string_equal(summary.source_file, "a.fx");
    assert_string_equal(summary.only_function, "f");
    assert_int_equal(ut_spirv_find_kernel(&summary, "k")->size[1].value, 4);
    assert_null(ut_spirv_find_kernel(&summary, "main"));
}

/* Each copy is a block of exactly its size, so AddressSanitizer sees any read beyond it. */
CASE(a_module_that_is_cut_or_damaged_is_read_within_its_bounds)
{
    static const uint32_t damages[] = {0, 1 << 16 | 7, 2 << 16 | 15, 0xffff0005, UINT32_MAX};
    for (size_t size = sizeof(uint32_t); size < sizeof(module); size += sizeof(uint32_t)) {
        for (size_t at = 0; at < size / sizeof(uint32_t); at++) {
            for (size_t i = 0; i < UT_COUNT(damages); i++) {
                uint32_t *copy = memcpy(malloc(size), module, size);
                copy[at] = damages[i];
                struct ut_spirv_summary summary;
                ut_spirv_summarize(&summary, copy, size);
                assert_string_equal(summary.source_file, "");
                assert_in_range(summary.kernel_count, 0, 1);
                free(copy);
            }
        }
    }
}

static void add_stage(struct ut_program *program, const char *entry, const char *module_name)
{
    ut_program_add_stage(program, &(struct ut_shader_stage){.entry_point = entry,
                                                            .source_file = "",
                                                            .module_name = module_name,
                                                            .only_function = ""});
}

CASE(stages_join_their_names_and_a_better_source_replaces_them)
{
    struct ut_program program = {0};
    add_stage(&program, "main", "vertex");
    assert_string_equal(program.name, "");
    add_stage(&program, "vs", "");
    add_stage(&program, "fs", "");
    assert_string_equal(program.name, "vs+fs");
    add_stage(&program, "gs", "terrain");
    add_stage(&program, "ts", "terrain");
    add_stage(&program, "ms", "");
    assert_string_equal(program.name, "terrain");
}

CASE(a_name_list_holds_each_name_once)
{
    struct ut_bytes list = {0};
    for (const char *const *name = (const char *[]){"ab", "a", "", "b", "ab", "b", NULL}; *name;
         name++)
        ut_name_list_add(&list, ", ", *name);
    assert_string_equal(ut_name_list_text(&list), "ab, a, b");
    ut_bytes_fini(&list);
}

CASE(a_pass_with_too_many_programs_says_so)
{
    struct ut_program_set set = {0};
    for (uint64_t i = 1; i <= 100; i++)
        ut_program_set_add(&set, i << 32, i == 1 ? "first" : i == 100 ? "last" : "");
    const struct ut_value_text shown = ut_program_hashes_text(&set.members);
    assert_int_equal(set.members.count, UT_PROGRAM_SET_CAPACITY);
    assert_memory_equal(shown.text, "00000001+00000002+", 18);
    assert_string_equal(shown.text + 15 * 9, "00000010+...");
    assert_string_equal(ut_name_list_text(&set.names), "first");
    ut_program_set_fini(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_file_is_found_in_non_semantic_debug_information),
        cmocka_unit_test(a_module_that_is_cut_or_damaged_is_read_within_its_bounds),
        cmocka_unit_test(stages_join_their_names_and_a_better_source_replaces_them),
        cmocka_unit_test(a_name_list_holds_each_name_once),
        cmocka_unit_test(a_pass_with_too_many_programs_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
