#include "report/page_detail.h"

#include "base/escape.h"
#include "report/shorten.h"

#define MAX_FRAMES (1u << 18)
#define MAX_RANGES (1u << 20)
#define MAX_TAG_MEMORY (24u << 20)
#define MAX_TAG_PART 300
#define MAX_TAG_SIZE 4000

/* GPU work runs after its frame, so a sample is 1 << this many frames in a row. */
#define SAMPLE_LENGTH_SHIFT 2

static void append_tag_part(struct ut_bytes *tag, struct ut_text text)
{
    text.size = text.size ? strnlen(text.data, text.size) : 0;
    ut_append_shortened(tag, text, MAX_TAG_PART, ut_utf8_repair);
}

static uint32_t on_tag(struct ut_observer *observer, const struct ut_event *event)
{
    struct ut_page_detail *detail = UT_CONTAINER_OF(observer, struct ut_page_detail, observer);
    struct ut_bytes *tag = &detail->scratch;
    ut_bytes_clear(tag);
    if (event->type == UT_EVENT_BEGIN && event->format.text.size)
        append_tag_part(tag, event->name.text);
    for (uint32_t i = 0; i < event->arg_count && tag->size < MAX_TAG_SIZE; i++) {
        ut_bytes_append(tag, "", 1);
        append_tag_part(tag, event->args[i].name);
        ut_bytes_append(tag, "", 1);
        append_tag_part(tag, ut_arg_text(&event->args[i], &detail->value));
    }
    if (!tag->size)
        return 0;
    uint32_t number = detail->tags.memory < MAX_TAG_MEMORY
                          ? ut_intern_add(&detail->tags, ut_bytes_text(tag))
                          : ut_intern_find(&detail->tags, ut_bytes_text(tag));
    detail->tags_lost |= !number;
    return number;
}

static void merge_frames(struct ut_page_frame *into, const struct ut_page_frame *from)
{
    uint64_t left_out = into->left_out + from->left_out;
    if (!into->count) {
        *into = *from;
    } else if (from->count && from->process == into->process) {
        into->end_ns = UT_MAX(into->end_ns, from->end_ns);
        into->sum_ns += from->sum_ns;
        into->gpu_sum_ns += from->gpu_sum_ns;
        into->worst_ns = UT_MAX(into->worst_ns, from->worst_ns);
        into->count += from->count;
    }
    into->left_out = left_out;
}

static struct ut_page_frame *frame_at(struct ut_page_detail *detail, uint32_t ordinal)
{
    for (; ordinal >> detail->frame_shift >= MAX_FRAMES; detail->frame_shift++) {
        for (size_t i = 1; i < detail->frames.count; i++) {
            merge_frames(&detail->frames.items[i / 2], &detail->frames.items[i]);
            detail->frames.items[i] = (struct ut_page_frame){0};
        }
        detail->frames.count = (detail->frames.count + 1) / 2;
    }
    size_t index = ordinal >> detail->frame_shift;
    UT_RESERVE(detail->frames, index + 1);
    detail->frames.count = UT_MAX(detail->frames.count, index + 1);
    return &detail->frames.items[index];
}

static void on_frame(struct ut_observer *observer, const struct ut_frame *frame)
{
    struct ut_page_detail *detail = UT_CONTAINER_OF(observer, struct ut_page_detail, observer);
    uint64_t start_ns =
        frame->timed ? frame->start_ns : UT_MIN(frame->process->first_ns, frame->end_ns);
    uint64_t time_ns = frame->timed ? frame->time_ns : frame->end_ns - start_ns;
    merge_frames(frame_at(detail, frame->ordinal),
                 &(struct ut_page_frame){
                     .process = frame->process,
                     .start_ns = start_ns,
                     .end_ns = frame->end_ns,
                     .sum_ns = time_ns,
                     .worst_ns = time_ns,
                     .gpu_sum_ns = frame->activity_ns[UT_GPU_BUSY],
                     .number = frame->number,
                     .count = 1,
                     .untimed = !frame->timed,
                     .startup = frame->startup,
                 });
}

static bool is_sampled(const struct ut_page_detail *detail, const struct ut_page_range *range)
{
    uint32_t run = range->frame_ordinal >> detail->frame_shift >> SAMPLE_LENGTH_SHIFT;
    return range->frame_ordinal != UT_NO_FRAME && run % (1u << detail->sample_shift) == 0;
}

/* A slow frame keeps a margin, for its own GPU work and for comparison with its neighbours. */
static bool is_favoured(const struct ut_page_detail *detail, const struct ut_analysis *analysis,
                        const struct ut_page_range *range)
{
    for (size_t i = 0; i < UT_WORST_FRAMES && analysis->worst.frames[i].process; i++) {
        const struct ut_worst_frame *frame = &analysis->worst.frames[i];
        uint64_t margin_ns = 2 * frame->process->typical_ns;
        if (range->start_ns < frame->end_ns + margin_ns &&
            range->end_ns + margin_ns > frame->start_ns)
            return true;
    }
    return is_sampled(detail, range);
}

static void keep_or_count(struct ut_page_detail *detail, const struct ut_analysis *analysis,
                          const struct ut_page_range *range)
{
    uint64_t length_ns = range->end_ns - range->start_ns;
    if (length_ns >= detail->shortest_ns[false] ||
        (length_ns >= detail->shortest_ns[true] && is_favoured(detail, analysis, range))) {
        detail->ranges.items[detail->ranges.count++] = *range;
        return;
    }
    detail->left_out++;
    detail->longest_left_out_ns = UT_MAX(detail->longest_left_out_ns, length_ns);
    if (range->frame_ordinal != UT_NO_FRAME)
        frame_at(detail, range->frame_ordinal)->left_out++;
}

static size_t count_sampled(const struct ut_page_detail *detail)
{
    size_t count = 0;
    for (size_t i = 0; i < detail->ranges.count; i++)
        count += is_sampled(detail, &detail->ranges.items[i]);
    return count;
}

static int compare_lengths(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* Raises the shortest length of the favoured ranges, or of the others, so that at most `limit` of
 * them stay. Returns how many do at most. */
static size_t raise_shortest(struct ut_page_detail *detail, const struct ut_analysis *analysis,
                             bool favoured, size_t limit)
{
    UT_VECTOR(uint64_t) lengths = {0};
    for (size_t i = 0; i < detail->ranges.count; i++) {
        const struct ut_page_range *range = &detail->ranges.items[i];
        if (is_favoured(detail, analysis, range) == favoured)
            *UT_PUSH(lengths) = range->end_ns - range->start_ns;
    }
    if (lengths.count > limit) {
        qsort(lengths.items, lengths.count, sizeof(uint64_t), compare_lengths);
        uint64_t shortest_ns = lengths.items[limit] + (lengths.items[limit] != UINT64_MAX);
        detail->shortest_ns[favoured] = UT_MAX(detail->shortest_ns[favoured], shortest_ns);
    }
    free(lengths.items);
    return UT_MIN(lengths.count, limit);
}

void ut_page_detail_thin(struct ut_page_detail *detail, const struct ut_analysis *analysis,
                         size_t limit)
{
    uint64_t runs = analysis->frames.summary.count >> detail->frame_shift >> SAMPLE_LENGTH_SHIFT;
    while (runs >> detail->sample_shift && detail->sample_shift < 30 &&
           count_sampled(detail) > limit / 4)
        detail->sample_shift++;
    size_t favoured = raise_shortest(detail, analysis, true, limit * 3 / 4);
    raise_shortest(detail, analysis, false, limit - favoured);
    detail->shortest_ns[false] = UT_MAX(detail->shortest_ns[false], detail->shortest_ns[true]);

    size_t count = detail->ranges.count;
    detail->ranges.count = 0;
    for (size_t i = 0; i < count; i++)
        keep_or_count(detail, analysis, &detail->ranges.items[i]);
    /* Too many remain only if they all have the greatest length. The last ones are then cut. */
    detail->left_out += detail->ranges.count - UT_MIN(detail->ranges.count, limit);
    detail->ranges.count = UT_MIN(detail->ranges.count, limit);
}

static uint32_t kind_of(struct ut_page_detail *detail, const struct ut_span *span)
{
    const struct ut_path *path = span->node->data;
    uint64_t key = (uint64_t)path->index << 32 | span->hotspot;
    struct ut_page_kind *kind = ut_map_get(&detail->kinds_by_key, key);
    if (!kind) {
        kind = UT_NEW(struct ut_page_kind);
        *kind = (struct ut_page_kind){span->node, span->hotspot, (uint32_t)detail->kinds.count};
        *UT_PUSH(detail->kinds) = kind;
        if (!ut_map_put(&detail->kinds_by_key, key, kind))
            ut_out_of_memory();
    }
    return kind->index;
}

static void on_span(struct ut_observer *observer, const struct ut_analysis *analysis,
                    const struct ut_span *span, const struct ut_frame *frame)
{
    struct ut_page_detail *detail = UT_CONTAINER_OF(observer, struct ut_page_detail, observer);
    if (detail->ranges.count == MAX_RANGES)
        ut_page_detail_thin(detail, analysis, MAX_RANGES * 2 / 3);
    uint64_t start_ns = UT_MIN(UT_MAX(span->charged_from_ns, span->start_ns), span->end_ns);
    UT_RESERVE(detail->ranges, detail->ranges.count + 1);
    keep_or_count(detail, analysis,
                  &(struct ut_page_range){
                      .start_ns = start_ns,
                      .end_ns = span->end_ns,
                      .self_ns = span->self_ns,
                      .waited_ns = start_ns - span->start_ns,
                      .kind = kind_of(detail, span),
                      .track = span->track,
                      .tag = span->tag,
                      .frame_ordinal = frame ? frame->ordinal : UT_NO_FRAME,
                  });
}

struct ut_page_detail *ut_page_detail_create(void)
{
    struct ut_page_detail *detail = UT_NEW(struct ut_page_detail);
    detail->observer = (struct ut_observer){.tag = on_tag, .span = on_span, .frame = on_frame};
    return detail;
}

void ut_page_detail_destroy(struct ut_page_detail *detail)
{
    if (!detail)
        return;
    for (size_t i = 0; i < detail->kinds.count; i++)
        free(detail->kinds.items[i]);
    free(detail->kinds.items);
    free(detail->frames.items);
    free(detail->ranges.items);
    ut_map_fini(&detail->kinds_by_key);
    ut_intern_fini(&detail->tags);
    ut_bytes_fini(&detail->scratch);
    ut_bytes_fini(&detail->value);
    free(detail);
}
