#include "print/ranges.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/log.h"
#include "base/standard_streams.h"
#include "model/nesting.h"

enum {
    INDENT = 2,
    MAX_NAME_WIDTH = 60,
    PATIENCE_MS = 5000,
};

struct ut_ranges {
    unsigned context;
    struct ut_range_tree tree;
    struct ut_nesting nesting;
    struct ut_bytes label, value;
    uint64_t frames, dropped, unmatched;
    bool in_frame;
};

struct ut_ranges *ut_ranges_create(unsigned context)
{
    struct ut_ranges *ranges = calloc(1, sizeof(*ranges));
    if (ranges) {
        ranges->context = context;
        ranges->nesting.tree = &ranges->tree;
    }
    return ranges;
}

static bool groups_by(const struct u_tracepoint *tp, struct ut_text name)
{
    for (uint32_t i = 0; tp && i < tp->field_count; i++) {
        if ((tp->fields[i].flags & U_TRACE_FIELD_GROUPS) &&
            ut_text_equal(name, ut_text_of(tp->fields[i].name)))
            return true;
    }
    return false;
}

static uint32_t label_of(struct ut_ranges *ranges, const struct ut_event *range,
                         const struct u_tracepoint *begin, const struct u_tracepoint *end)
{
    struct ut_bytes *label = &ranges->label;
    ut_bytes_clear(label);
    ut_escape_terminal(label, range->name.text);
    for (uint32_t i = 0; i < range->arg_count; i++) {
        const struct ut_arg *arg = &range->args[i];
        if (groups_by(begin, arg->name) || groups_by(end, arg->name)) {
            ut_bytes_printf(label, " %.*s=", (int)arg->name.size, arg->name.data);
            ut_escape_terminal(label, ut_arg_text(arg, &ranges->value));
        }
    }
    return label->failed ? UT_OTHER_LABEL
                         : ut_range_tree_label(&ranges->tree, ut_bytes_text(label));
}

void ut_ranges_write(struct ut_ranges *ranges, const struct ut_event *event,
                     const struct u_tracepoint *begin, const struct u_tracepoint *end)
{
    if (event->type == UT_EVENT_RANGE) {
        ut_nesting_add(&ranges->nesting, label_of(ranges, event, begin, end), 0, event);
        ranges->in_frame = true;
    } else if (event->type == UT_EVENT_FRAME) {
        ranges->frames++;
        ranges->in_frame = false;
    } else if (event->type == UT_EVENT_LOSS) {
        ranges->dropped += event->count;
    } else if (event->type == UT_EVENT_UNMATCHED) {
        ranges->unmatched += event->count;
    }
}

static int name_width(const struct ut_range_tree *tree)
{
    size_t width = strlen("range");
    for (const struct ut_range_node *node = &tree->gpu; (node = ut_range_node_next(node));) {
        const size_t size =
            (size_t)INDENT * (node->depth - 1) + ut_range_tree_text(tree, node->label).size;
        width = UT_MAX(width, size);
    }
    return (int)UT_MIN(width, MAX_NAME_WIDTH);
}

static void put_microseconds(struct ut_bytes *out, uint64_t ns)
{
    ut_bytes_printf(out, " %11" PRIu64 ".%03u", ns / 1000, (unsigned)(ns % 1000));
}

/* Where ranges overlap, their totals include waiting for each other, so self times are added. */
static void put_tree(struct ut_bytes *out, const struct ut_range_tree *tree, uint64_t frames,
                     bool overlapped)
{
    const int width = name_width(tree);
    ut_bytes_printf(out, "%-*s %10s %15s %15s %15s%s\n", width, "range", "count", "total us",
                    "mean us", "us per frame", overlapped ? "         self us" : "");
    for (const struct ut_range_node *node = &tree->gpu; (node = ut_range_node_next(node));) {
        const int indent = INDENT * ((int)node->depth - 1);
        ut_bytes_printf(out, "%*s%-*s %10" PRIu64, indent, "", UT_MAX(width - indent, 0),
                        ut_range_tree_text(tree, node->label).data, node->count);
        put_microseconds(out, node->total_ns);
        put_microseconds(out, node->total_ns / UT_MAX(node->count, 1));
        put_microseconds(out, node->total_ns / UT_MAX(frames, 1));
        if (overlapped)
            put_microseconds(out, node->self_ns);
        ut_bytes_append(out, "\n", 1);
    }
}

static void print(const struct ut_ranges *ranges)
{
    struct ut_bytes out = {0};
    const uint64_t frames = ranges->frames + ranges->in_frame;
    const uint64_t dropped = ranges->dropped + ranges->nesting.lost;
    ut_bytes_printf(&out, "GPU ranges of context %u, in %" PRIu64 " frame%s\n", ranges->context,
                    frames, frames == 1 ? "" : "s");
    put_tree(&out, &ranges->tree, frames, ranges->nesting.overlapped);
    if (dropped || ranges->unmatched)
        ut_bytes_printf(&out, "Left out: %" PRIu64 " dropped, %" PRIu64 " unmatched\n", dropped,
                        ranges->unmatched);
    if (ranges->tree.coarse)
        ut_bytes_printf(&out, "There were too many names or paths, so some are merged\n");

    if (out.failed)
        ut_log("cannot print the ranges: out of memory");
    else
        ut_write_to_stderr(out.data, out.size);
    ut_bytes_fini(&out);
}

void ut_ranges_close(struct ut_ranges *ranges)
{
    if (!ranges)
        return;
    ut_nesting_fini(&ranges->nesting);
    ut_range_node_sort(&ranges->tree.gpu);
    if (ranges->tree.gpu.first_child || ranges->dropped || ranges->unmatched)
        print(ranges);
    ut_range_tree_fini(&ranges->tree);
    ut_bytes_fini(&ranges->label);
    ut_bytes_fini(&ranges->value);
    free(ranges);
}
