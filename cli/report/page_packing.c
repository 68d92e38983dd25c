/* The text is Base64 of a zlib stream, which page/detail.js unpacks. The stream is a sequence of
 * protobuf's varints. A text is its size and then its bytes, and a list is its length and then its
 * items. Times are multiples of a unit, from the start of the run. Frames and ranges are stored
 * column by column and as differences, since that compresses best. In order:
 *
 *     the unit, the run's length, the ranges left out, the longest of them, whether tags were lost
 *     the list of paths, of kinds and of tags
 *     the frames
 *     the list of tracks, each with its ranges
 */
#include "report/page_packing.h"

#include <zlib.h>

#include "base/escape.h"
#include "perfetto/encode.h"
#include "report/shorten.h"

#define MAX_TEXT_SIZE 300

/* With more ranges than this, times are rounded to about a hundredth of a typical range. */
#define MOST_EXACT_RANGES 100000
#define UNITS_IN_A_RANGE 100
#define UNITS_IN_A_FRAME 1000

enum frame_column {
    FRAME_COUNT,
    FRAME_FLAGS,
    FRAME_LEFT_OUT,
    FRAME_NUMBER,
    FRAME_LENGTH,
    FRAME_GAP,
    FRAME_TIME,
    FRAME_WORST,
    FRAME_GPU,
    FRAME_COLUMNS,
};

enum range_column {
    RANGE_KIND,
    RANGE_TAG,
    RANGE_LENGTH,
    RANGE_GAP,
    RANGE_SELF,
    RANGE_WAITED,
    RANGE_COLUMNS,
};

/* Gives small numbers to the keys in use, in the order of their first use. */
struct numbering {
    struct ut_bytes items;
    struct ut_map by_key; /* the number plus one */
};

struct packer {
    const struct ut_page_detail *detail;
    const struct ut_analysis *analysis;
    uint64_t origin_ns, end_ns, unit_ns;
    struct numbering paths, kinds, tags;
    struct ut_bytes text, shortened;
};

static void put_number(struct ut_bytes *out, uint64_t value)
{
    out->size = (size_t)(ut_pb_store_varint(ut_must(ut_bytes_room(out, UT_PB_MAX_VARINT)), value) -
                         out->data);
}

static void put_difference(struct ut_bytes *out, uint64_t value, uint64_t reference)
{
    put_number(out, value >= reference ? 2 * (value - reference) : 2 * (reference - value) - 1);
}

static void put_text(struct ut_bytes *out, struct ut_text text)
{
    put_number(out, text.size);
    ut_bytes_append(out, text.data, text.size);
}

/* Puts the name that was gathered in `packer->text`, and empties that. */
static void put_name(struct packer *packer, struct ut_bytes *out)
{
    ut_append_shortened(&packer->shortened, ut_bytes_text(&packer->text), MAX_TEXT_SIZE,
                        ut_utf8_repair);
    put_text(out, ut_bytes_text(&packer->shortened));
    ut_bytes_clear(&packer->shortened);
    ut_bytes_clear(&packer->text);
}

/* Puts a count and then the parts, which it frees. */
static void put_parts(struct ut_bytes *out, size_t count, struct ut_bytes *parts, size_t part_count)
{
    put_number(out, count);
    for (size_t i = 0; i < part_count; i++) {
        out->failed |= parts[i].failed;
        ut_bytes_append(out, parts[i].data, parts[i].size);
        ut_bytes_fini(&parts[i]);
    }
}

/* Returns whether the key is new, and the caller must then append its item. */
static bool find_number(struct numbering *numbering, uint64_t key, size_t *number)
{
    uintptr_t found = (uintptr_t)ut_map_get(&numbering->by_key, key);
    *number = found ? found - 1 : numbering->by_key.count;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    if (!found && !ut_map_put(&numbering->by_key, key, (void *)(*number + 1)))
        ut_out_of_memory();
    return !found;
}

static size_t number_path(struct packer *packer, const struct ut_range_node *node)
{
    size_t number, parent = node->depth > 1 ? number_path(packer, node->parent) + 1 : 0;
    if (find_number(&packer->paths, (uintptr_t)node, &number)) {
        put_number(&packer->paths.items, parent);
        ut_label_append(&packer->analysis->labels, node->label, &packer->text);
        put_name(packer, &packer->paths.items);
    }
    return number;
}

static size_t number_kind(struct packer *packer, uint32_t index)
{
    const struct ut_hotspots *hotspots = &packer->analysis->hotspots;
    const struct ut_page_kind *kind = packer->detail->kinds.items[index];
    size_t number;
    if (find_number(&packer->kinds, index, &number)) {
        put_number(&packer->kinds.items, number_path(packer, kind->node));
        if (kind->hotspot != UT_NO_HOTSPOT)
            ut_hotspot_title(hotspots, hotspots->list.items[kind->hotspot], &packer->text);
        put_name(packer, &packer->kinds.items);
    }
    return number;
}

static size_t number_tag(struct packer *packer, uint32_t tag)
{
    size_t number;
    if (find_number(&packer->tags, tag, &number))
        put_text(&packer->tags.items,
                 tag ? ut_intern_text(&packer->detail->tags, tag) : UT_TEXT(""));
    return number;
}

static uint64_t in_units(const struct packer *packer, uint64_t ns)
{
    return ns / packer->unit_ns + (2 * (ns % packer->unit_ns) >= packer->unit_ns);
}

static uint64_t moment_of(const struct packer *packer, uint64_t time_ns)
{
    return in_units(packer, time_ns - packer->origin_ns);
}

/* The chart follows the process that the report's figures do. */
static bool is_charted(const struct packer *packer, const struct ut_page_frame *frame)
{
    return frame->count && frame->process == packer->analysis->frames.main;
}

static void put_frames(const struct packer *packer, struct ut_bytes *out)
{
    struct ut_bytes columns[FRAME_COLUMNS] = {0};
    uint64_t count = 0, last_number = 0, last_end = 0;
    for (size_t i = 0; i < packer->detail->frames.count; i++) {
        const struct ut_page_frame *frame = &packer->detail->frames.items[i];
        if (!is_charted(packer, frame))
            continue;
        uint64_t start = moment_of(packer, frame->start_ns), end = moment_of(packer, frame->end_ns);
        bool is_whole = frame->sum_ns == frame->end_ns - frame->start_ns && frame->count == 1;
        uint64_t time = is_whole ? end - start : in_units(packer, frame->sum_ns / frame->count);
        put_number(&columns[FRAME_COUNT], frame->count);
        put_number(&columns[FRAME_FLAGS], (unsigned)frame->untimed | (unsigned)frame->startup << 1);
        put_number(&columns[FRAME_LEFT_OUT], frame->left_out);
        put_difference(&columns[FRAME_NUMBER], frame->number, last_number);
        put_number(&columns[FRAME_LENGTH], end - start);
        put_difference(&columns[FRAME_GAP], start, last_end);
        put_difference(&columns[FRAME_TIME], end - start, time);
        put_number(&columns[FRAME_WORST],
                   in_units(packer, frame->worst_ns - frame->sum_ns / frame->count));
        put_number(&columns[FRAME_GPU], in_units(packer, frame->gpu_sum_ns / frame->count));
        last_number = frame->number;
        last_end = end;
        count++;
    }
    put_parts(out, (size_t)count, columns, FRAME_COLUMNS);
}

/* A range starts after the end of the one before it, or else inside that one: the gap's lowest bit
 * says which. A self time of 0 stands for the whole length. */
static void put_ranges(struct packer *packer, const struct ut_page_range *ranges, size_t count,
                       struct ut_bytes *out)
{
    struct ut_bytes columns[RANGE_COLUMNS] = {0};
    uint64_t last_start = 0, last_end = 0;
    for (const struct ut_page_range *range = ranges; range != ranges + count; range++) {
        uint64_t start = moment_of(packer, range->start_ns), end = moment_of(packer, range->end_ns);
        bool all_self = range->self_ns == range->end_ns - range->start_ns;
        put_number(&columns[RANGE_KIND], number_kind(packer, range->kind));
        put_number(&columns[RANGE_TAG], number_tag(packer, range->tag));
        put_number(&columns[RANGE_LENGTH], end - start);
        put_number(&columns[RANGE_GAP],
                   start >= last_end ? 2 * (start - last_end) : 2 * (start - last_start) + 1);
        put_number(&columns[RANGE_SELF], all_self ? 0 : in_units(packer, range->self_ns) + 1);
        put_number(&columns[RANGE_WAITED], in_units(packer, range->waited_ns));
        last_start = start;
        last_end = end;
    }
    put_parts(out, count, columns, RANGE_COLUMNS);
}

static void put_tracks(struct packer *packer, struct ut_bytes *out)
{
    const struct ut_page_range *ranges = packer->detail->ranges.items;
    struct ut_bytes tracks = {0};
    size_t count = 0;
    for (size_t first = 0, end = 0; first < packer->detail->ranges.count; first = end, count++) {
        while (end < packer->detail->ranges.count && ranges[end].track == ranges[first].track)
            end++;
        const struct ut_track_info *track = &packer->analysis->tracks.items[ranges[first].track];
        ut_bytes_printf(&packer->text, "%s", track->name);
        put_name(packer, &tracks);
        put_number(&tracks, track->gpu);
        put_number(&tracks, (uint32_t)track->tid);
        put_ranges(packer, ranges + first, end - first, &tracks);
    }
    put_parts(out, count, &tracks, 1);
}

static struct ut_bytes serialise(struct packer *packer)
{
    struct ut_bytes body = {0}, out = {0};
    put_frames(packer, &body);
    put_tracks(packer, &body);

    put_number(&out, packer->unit_ns);
    put_number(&out, moment_of(packer, packer->end_ns));
    put_number(&out, packer->detail->left_out);
    put_number(&out, packer->detail->longest_left_out_ns);
    put_number(&out, packer->detail->tags_lost);
    struct numbering *lists[] = {&packer->paths, &packer->kinds, &packer->tags};
    for (size_t i = 0; i < UT_COUNT(lists); i++) {
        put_parts(&out, lists[i]->by_key.count, &lists[i]->items, 1);
        ut_map_fini(&lists[i]->by_key);
        *lists[i] = (struct numbering){0};
    }
    ut_bytes_append(&out, body.data, body.size);
    if (out.failed || body.failed)
        ut_out_of_memory();
    ut_bytes_fini(&body);
    return out;
}

static struct ut_bytes base64(const unsigned char *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct ut_bytes text = {0};
    ut_must(ut_bytes_room(&text, size / 3 * 4 + 4));
    for (size_t bit = 0; bit < 8 * size; bit += 6) {
        unsigned pair =
            (unsigned)bytes[bit / 8] << 8 | (bit / 8 + 1 < size ? bytes[bit / 8 + 1] : 0);
        text.data[text.size++] = digits[pair >> (10 - bit % 8) & 63];
    }
    return text;
}

static struct ut_bytes pack_once(struct packer *packer)
{
    struct ut_bytes plain = serialise(packer);
    uLongf size = compressBound(plain.size);
    unsigned char *compressed = ut_must(malloc(size));
    if (compress(compressed, &size, (const Bytef *)plain.data, plain.size) != Z_OK)
        ut_out_of_memory();
    struct ut_bytes text = base64(compressed, size);
    free(compressed);
    ut_bytes_fini(&plain);
    return text;
}

/* By track, and then in time, with a parent before a child that starts with it. */
static int compare_ranges(const void *left, const void *right, void *detail)
{
    const struct ut_page_range *a = left, *b = right;
    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    struct ut_page_kind **kinds = ((const struct ut_page_detail *)detail)->kinds.items;
    uint32_t a_depth = kinds[a->kind]->node->depth, b_depth = kinds[b->kind]->node->depth;
    if (a_depth != b_depth)
        return a_depth < b_depth ? -1 : 1;
    return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

static void choose_scale(struct packer *packer)
{
    const struct ut_page_detail *detail = packer->detail;
    struct ut_distribution lengths = {0};
    size_t no_budget = 0;
    packer->origin_ns = UINT64_MAX;
    for (size_t i = 0; i < detail->ranges.count; i++) {
        const struct ut_page_range *range = &detail->ranges.items[i];
        ut_distribution_add(&lengths, range->end_ns - range->start_ns, &no_budget);
        packer->origin_ns = UT_MIN(packer->origin_ns, range->start_ns);
        packer->end_ns = UT_MAX(packer->end_ns, range->end_ns);
    }
    for (size_t i = 0; i < detail->frames.count; i++) {
        if (is_charted(packer, &detail->frames.items[i])) {
            packer->origin_ns = UT_MIN(packer->origin_ns, detail->frames.items[i].start_ns);
            packer->end_ns = UT_MAX(packer->end_ns, detail->frames.items[i].end_ns);
        }
    }
    packer->origin_ns = UT_MIN(packer->origin_ns, packer->end_ns);

    uint64_t most_ns = ut_distribution_percentiles(&lengths).median / UNITS_IN_A_RANGE;
    if (packer->analysis->frames.main)
        most_ns = UT_MIN(most_ns, packer->analysis->frames.main->typical_ns / UNITS_IN_A_FRAME);
    ut_distribution_fini(&lengths);
    packer->unit_ns = 1;
    while (detail->ranges.count > MOST_EXACT_RANGES && packer->unit_ns <= most_ns / 10)
        packer->unit_ns *= 10;
}

struct ut_bytes ut_page_pack(struct ut_page_detail *detail, const struct ut_analysis *analysis,
                             size_t size_limit)
{
    if (detail->ranges.count)
        qsort_r(detail->ranges.items, detail->ranges.count, sizeof(struct ut_page_range),
                compare_ranges, detail);
    struct packer packer = {.detail = detail, .analysis = analysis};
    choose_scale(&packer);
    struct ut_bytes text = pack_once(&packer);
    /* The frames alone may exceed the limit, and then some ranges stay all the same. */
    while (text.size > size_limit && detail->ranges.count > size_limit / 200) {
        double part = 0.85 * (double)size_limit / (double)text.size;
        ut_page_detail_thin(detail, analysis, (size_t)(part * (double)detail->ranges.count));
        ut_bytes_fini(&text);
        text = pack_once(&packer);
    }
    ut_bytes_fini(&packer.text);
    ut_bytes_fini(&packer.shortened);
    return text;
}
