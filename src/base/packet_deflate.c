/* RFC 1950 defines the zlib wrapper and its checksum, and RFC 1951 the deflate blocks inside it. */
#include "base/packet_deflate.h"

#include <endian.h>
#include <stdlib.h>

#include "base/huffman.h"

enum {
    MIN_MATCH = 4,
    MAX_MATCH = 258,
    MAX_DISTANCE = 32768,
    HASH_BITS = 12,

    /* The first alphabet holds the literals, the end of a block and the lengths of matches. */
    END_OF_BLOCK = 256,
    FIRST_LENGTH_SYMBOL = 257,
    MAIN_SYMBOLS = 286,
    DISTANCE_SYMBOLS = 30,
    NO_DISTANCE = DISTANCE_SYMBOLS,

    TOKENS_PER_BLOCK = 32768,
    MAX_TOKEN_BYTES = 6,
    MAX_HEADER_BYTES = 256,
};

/* A literal or a match. Both are written by the same steps, which saves a mispredicted branch. */
struct token {
    uint32_t value : 10;          /* the byte, or 256 plus the length */
    uint32_t distance_symbol : 6; /* NO_DISTANCE for a literal */
    uint32_t distance_extra : 16;
};

/* A length or a distance is written as a symbol for its magnitude, and its lower bits as they are.
 */
struct split {
    uint32_t symbol, extra, extra_count;
};

struct bits {
    uint32_t value, count;
};

struct ut_packet_deflate {
    /* For each hash of four bytes, the low half of the last position where a token began with it.
     */
    uint16_t positions[1 << HASH_BITS];
    struct token tokens[TOKENS_PER_BLOCK];
    size_t token_count;
    uint32_t value_counts[256 + MAX_MATCH + 1], distance_counts[DISTANCE_SYMBOLS];
};

struct ut_packet_deflate *ut_packet_deflate_create(void)
{
    return malloc(sizeof(struct ut_packet_deflate));
}

/* Each power of two is divided among 2 to the `precision` symbols. */
static inline struct split split_number(uint32_t number, uint32_t precision)
{
    const uint32_t extra_count = 31 - (uint32_t)__builtin_clz(number | 1u << precision) - precision;
    return (struct split){(extra_count << precision) + (number >> extra_count),
                          number & ((1u << extra_count) - 1), extra_count};
}

static inline struct split split_distance(uint32_t distance)
{
    return split_number(distance - 1, 1);
}

static struct split split_value(uint32_t value)
{
    if (value < 256 + MIN_MATCH)
        return (struct split){.symbol = UT_MIN(value, END_OF_BLOCK)};
    if (value == 256 + MAX_MATCH)
        return (struct split){.symbol = MAIN_SYMBOLS - 1};
    struct split length = split_number(value - 256 - 3, 2);
    length.symbol += FIRST_LENGTH_SYMBOL;
    return length;
}

/* Finding matches. */

static inline uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof(word));
    return le64toh(word);
}

/* May read a word beyond the longest match. */
static inline uint32_t match_length(const char *at, uint32_t distance)
{
    for (uint32_t length = 0; length < MAX_MATCH; length += sizeof(uint64_t)) {
        const uint64_t difference = load_word(at + length) ^ load_word(at + length - distance);
        if (difference)
            return UT_MIN(length + (uint32_t)__builtin_ctzll(difference) / 8, MAX_MATCH);
    }
    return MAX_MATCH;
}

static inline bool starts_match(const char *at, uint32_t distance)
{
    return memcmp(at, at - distance, MIN_MATCH) == 0;
}

/* Returns the distance of a match at `position`, or 0. */
static inline uint32_t find_match(struct ut_packet_deflate *compressor, const char *at,
                                  size_t position, uint32_t last_distance)
{
    uint16_t *seen =
        &compressor->positions[(uint32_t)load_word(at) * 0x9e3779b1u >> (32 - HASH_BITS)];
    /* An entry that is stale or was never set still gives a distance inside the block. */
    const uint32_t candidate = (uint16_t)(position - *seen);
    *seen = (uint16_t)position;
    if (starts_match(at, last_distance))
        return last_distance;
    return candidate - 1 < MAX_DISTANCE && starts_match(at, candidate) ? candidate : 0;
}

static inline struct token count_literal(struct ut_packet_deflate *compressor, char byte)
{
    compressor->value_counts[(uint8_t)byte]++;
    return (struct token){(uint8_t)byte, NO_DISTANCE, 0};
}

static inline struct token count_match(struct ut_packet_deflate *compressor, uint32_t length,
                                       uint32_t distance)
{
    const struct split split = split_distance(distance);
    compressor->value_counts[256 + length]++;
    compressor->distance_counts[split.symbol]++;
    return (struct token){256 + length, split.symbol, split.extra};
}

/* Turns the block's bytes from `position` on into tokens, until they or the room for tokens end.
 * Returns the next position. The last bytes stay literals, so that no read passes the end. */
static size_t find_tokens(struct ut_packet_deflate *compressor, struct ut_text block,
                          size_t position)
{
    memset(compressor->value_counts, 0, sizeof(compressor->value_counts));
    memset(compressor->distance_counts, 0, sizeof(compressor->distance_counts));
    const size_t matches_end = block.size - UT_MIN(block.size, MAX_MATCH + 2 * sizeof(uint64_t));
    struct token *token = compressor->tokens;
    const struct token *end = token + TOKENS_PER_BLOCK;
    if (position == 0)
        *token++ = count_literal(compressor, block.data[position++]);
    for (uint32_t last_distance = 1; token < end && position < block.size;) {
        const char *at = block.data + position;
        const uint32_t distance =
            position < matches_end ? find_match(compressor, at, position, last_distance) : 0;
        if (distance) {
            const uint32_t length = match_length(at, distance);
            *token++ = count_match(compressor, length, distance);
            position += length;
            last_distance = distance;
        } else {
            *token++ = count_literal(compressor, block.data[position++]);
        }
    }
    compressor->token_count = (size_t)(token - compressor->tokens);
    return position;
}

/* Writing bits. */

struct bit_writer {
    char *at;
    uint64_t pending; /* fewer than 8 bits between two calls */
    uint32_t count;
};

/* Takes up to 56 bits, and may store a word at `at`. */
static inline void put_bits(struct bit_writer *writer, uint64_t bits, uint32_t count)
{
    writer->pending |= bits << writer->count;
    writer->count += count;
    memcpy(writer->at, &(uint64_t){htole64(writer->pending)}, sizeof(uint64_t));
    writer->at += writer->count / 8;
    writer->pending >>= writer->count & ~7u;
    writer->count &= 7;
}

static inline struct bits encode(const struct ut_huffman_code *codes, struct split split)
{
    const struct ut_huffman_code code = codes[split.symbol];
    return (struct bits){code.bits | split.extra << code.length, code.length + split.extra_count};
}

/* `codes` holds both alphabets. Their lengths are written in a code of their own, which here gives
 * each length four bits and leaves out the three symbols for runs, which come first. */
static void put_header(struct bit_writer *writer, const struct ut_huffman_code *codes, bool is_last)
{
    enum {
        DYNAMIC_CODES = 2,
        LENGTH_SYMBOLS = 19,
        RUN_SYMBOLS = 3
    };
    put_bits(writer, is_last, 1);
    put_bits(writer, DYNAMIC_CODES, 2);
    put_bits(writer, MAIN_SYMBOLS - 257, 5);
    put_bits(writer, DISTANCE_SYMBOLS - 1, 5);
    put_bits(writer, LENGTH_SYMBOLS - 4, 4);
    for (int i = 0; i < LENGTH_SYMBOLS; i++)
        put_bits(writer, i < RUN_SYMBOLS ? 0 : 4, 3);
    for (int i = 0; i < MAIN_SYMBOLS + DISTANCE_SYMBOLS; i++)
        put_bits(writer, ut_huffman_reverse(codes[i].length, 4), 4);
}

static struct bit_writer put_tokens(struct ut_packet_deflate *compressor, struct bit_writer writer,
                                    bool is_last)
{
    uint32_t main_counts[MAIN_SYMBOLS] = {[END_OF_BLOCK] = 1};
    for (uint32_t value = 0; value < UT_COUNT(compressor->value_counts); value++)
        main_counts[split_value(value).symbol] += compressor->value_counts[value];
    /* A code needs two symbols, even where there is no match. */
    compressor->distance_counts[0]++;
    compressor->distance_counts[1]++;
    struct ut_huffman_code codes[MAIN_SYMBOLS + DISTANCE_SYMBOLS];
    ut_huffman_build(main_counts, MAIN_SYMBOLS, codes);
    ut_huffman_build(compressor->distance_counts, DISTANCE_SYMBOLS, codes + MAIN_SYMBOLS);
    struct bit_writer header = writer; /* a copy, so that the loop keeps `writer` in registers */
    put_header(&header, codes, is_last);
    writer = header;

    struct bits values[UT_COUNT(compressor->value_counts)];
    for (uint32_t value = 0; value < UT_COUNT(values); value++)
        values[value] = encode(codes, split_value(value));
    struct {
        uint16_t bits;
        uint8_t length, total_length;
    } distances[NO_DISTANCE + 1] = {0};
    for (int i = 0; i < DISTANCE_SYMBOLS; i++) {
        distances[i].bits = codes[MAIN_SYMBOLS + i].bits;
        distances[i].length = (uint8_t)codes[MAIN_SYMBOLS + i].length;
        distances[i].total_length = (uint8_t)(distances[i].length + UT_MAX(i / 2 - 1, 0));
    }

    const struct token *end = compressor->tokens + compressor->token_count;
    for (const struct token *token = compressor->tokens; token < end; token++) {
        const struct bits value = values[token->value];
        const unsigned symbol = token->distance_symbol;
        const uint64_t distance = distances[symbol].bits | (uint64_t)token->distance_extra
                                                               << distances[symbol].length;
        put_bits(&writer, value.value | distance << value.count,
                 value.count + distances[symbol].total_length);
    }
    put_bits(&writer, codes[END_OF_BLOCK].bits, codes[END_OF_BLOCK].length);
    return writer;
}

/* The sums go by columns of a square of bytes, a form that compilers turn into vector code. zlib's
 * own function would take as long as finding the matches. */
static uint32_t adler32_of(struct ut_text block)
{
    enum {
        SIDE = 16,
        SQUARE = SIDE * SIDE,
        MODULUS = 65521
    };
    const uint8_t *at = (const uint8_t *)block.data, *end = at + block.size;
    uint64_t sum = 1, sum_of_sums = 0;
    while (end - at >= SQUARE) {
        uint16_t columns[SIDE] = {0}, column_sums[SIDE] = {0};
        for (int row = 0; row < SIDE; row++, at += SIDE) {
            for (int i = 0; i < SIDE; i++)
                column_sums[i] += columns[i] += at[i];
        }
        uint32_t total = 0, weighted = 0;
        for (uint32_t i = 0; i < SIDE; i++) {
            total += columns[i];
            weighted += SIDE * column_sums[i] - i * columns[i];
        }
        sum_of_sums += SQUARE * sum + weighted;
        sum += total;
    }
    for (; at < end; at++)
        sum_of_sums += sum += *at;
    return (uint32_t)(sum_of_sums % MODULUS << 16 | sum % MODULUS);
}

bool ut_packet_deflate_block(struct ut_packet_deflate *compressor, struct ut_text block,
                             struct ut_bytes *out)
{
    /* It stops once it is no smaller, which is at most one deflate block too late. */
    char *start = ut_bytes_room(out, block.size + MAX_HEADER_BYTES +
                                         (size_t)TOKENS_PER_BLOCK * MAX_TOKEN_BYTES);
    if (!start)
        return false;
    memset(compressor->positions, 0, sizeof(compressor->positions));
    struct bit_writer writer = {.at = mempcpy(start, "\x78\x01", 2)}; /* deflate, 32 KiB window */
    for (size_t position = 0; position < block.size && writer.at < start + block.size;) {
        position = find_tokens(compressor, block, position);
        writer = put_tokens(compressor, writer, position == block.size);
    }
    const char *end = mempcpy(writer.at + (writer.count != 0),
                              &(uint32_t){htobe32(adler32_of(block))}, sizeof(uint32_t));
    if (end >= start + block.size)
        return false;
    out->size += (size_t)(end - start);
    return true;
}
