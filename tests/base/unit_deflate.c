/* What our compressor writes, zlib reads back unchanged. */
/* test-libs: z */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/huffman.h"
#include "base/packet_deflate.h"

enum {
    LARGE = 160 << 10
};

static uint32_t random_below(uint32_t limit)
{
    static uint64_t state;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % limit;
}

/* Returns the compressed size, or 0 where the compressor declined. The block is copied to memory of
 * its exact size, so that the sanitizer sees any read beyond it. */
static size_t round_trip(const char *bytes, size_t size)
{
    char *block = malloc(size), *back = malloc(size);
    struct ut_packet_deflate *compressor = ut_packet_deflate_create();
    struct ut_bytes out = {0};
    memcpy(block, bytes, size);
    if (ut_packet_deflate_block(compressor, (struct ut_text){block, size}, &out)) {
        uLongf back_size = size, used = out.size;
        assert_int_equal(uncompress2((Bytef *)back, &back_size, (Bytef *)out.data, &used), Z_OK);
        assert_int_equal(used, out.size);
        assert_int_equal(back_size, size);
        assert_memory_equal(back, bytes, size);
    }
    const size_t compressed = out.size;
    ut_bytes_fini(&out);
    free(compressor);
    free(block);
    free(back);
    return compressed;
}

static char data[LARGE];

static void fill_with_noise(uint32_t values)
{
    for (size_t i = 0; i < LARGE; i++)
        data[i] = (char)random_below(values);
}

static void one_repeated_byte_shrinks_to_almost_nothing(__attribute__((unused)) void **state)
{
    memset(data, 0xff, LARGE); /* also the largest sums for the checksum */
    assert_in_range(round_trip(data, LARGE), 1, 1000);
}

static void noise_and_tiny_blocks_are_declined(__attribute__((unused)) void **state)
{
    fill_with_noise(256);
    for (size_t size = 1; size <= LARGE; size = size * 3 + 1)
        assert_int_equal(round_trip(data, size), 0);
}

static void literals_alone_are_coded_by_frequency(__attribute__((unused)) void **state)
{
    fill_with_noise(64);
    assert_in_range(round_trip(data, LARGE), LARGE * 6 / 8, LARGE * 13 / 16);
}

static void matches_of_every_length_and_distance_survive(__attribute__((unused)) void **state)
{
    for (int round = 0; round < 40; round++) {
        fill_with_noise(256);
        for (size_t at = 1; at < LARGE; at += random_below(4)) {
            const size_t reach = 2u << random_below(17);
            const size_t distance = 1 + random_below(UT_MIN(at, reach));
            for (size_t left = random_below(300); left && at < LARGE; left--, at++)
                data[at] = data[at - distance];
        }
        assert_int_not_equal(round_trip(data, LARGE - random_below(LARGE / 2)), 0);
    }
}

static void a_match_reaches_back_one_window_and_no_further(__attribute__((unused)) void **state)
{
    for (size_t distance = 32768; distance <= 32769; distance++) {
        fill_with_noise(256);
        for (size_t at = distance; at < LARGE; at++)
            data[at] = data[at - distance];
        assert_int_equal(round_trip(data, LARGE) != 0, distance == 32768);
    }
}

/* Counts that grow as Fibonacci's numbers give the deepest tree. */
static void codes_are_complete_and_at_most_15_bits(__attribute__((unused)) void **state)
{
    uint32_t counts[30] = {1, 1}, space = 0;
    for (size_t i = 2; i < UT_COUNT(counts); i++)
        counts[i] = counts[i - 1] + counts[i - 2];
    struct ut_huffman_code codes[UT_COUNT(counts)];
    ut_huffman_build(counts, UT_COUNT(counts), codes);
    for (size_t i = 0; i < UT_COUNT(counts); i++) {
        assert_in_range(codes[i].length, 1, 15);
        space += 1u << (15 - codes[i].length);
    }
    assert_int_equal(space, 1u << 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_repeated_byte_shrinks_to_almost_nothing),
        cmocka_unit_test(noise_and_tiny_blocks_are_declined),
        cmocka_unit_test(literals_alone_are_coded_by_frequency),
        cmocka_unit_test(matches_of_every_length_and_distance_survive),
        cmocka_unit_test(a_match_reaches_back_one_window_and_no_further),
        cmocka_unit_test(codes_are_complete_and_at_most_15_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
