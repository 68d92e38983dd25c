#include "report/page.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/steady.h"
#include "base/log.h"
#include "report/counters.h"
#include "report/json.h"
#include "report/page_packing.h"
#include "report/summary.h"

/* Defines page_head and page_tail, between which the data goes. */
#include "page_parts.h"

#define ROWS_IN_A_PAGE 1000
#define MAX_TEXT_SIZE 600

static bool fail_to_write(const char *path)
{
    ut_log("cannot write %s: %s", path, strerror(errno));
    return false;
}

bool ut_page_begin(struct ut_json *json, const char *path, struct ut_text head)
{
    FILE *out = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!out)
        return fail_to_write(path);
    *json = (struct ut_json){.out = out, .text_limit = MAX_TEXT_SIZE, .compact = true};
    fwrite(head.data, 1, head.size, out);
    ut_json_open(json, NULL, '{');
    return true;
}

bool ut_page_end(struct ut_json *json, const char *path, struct ut_text tail)
{
    ut_json_close(json, '}');
    fwrite(tail.data, 1, tail.size, json->out);
    if (json->out == stdout)
        return true;
    bool whole = !ferror(json->out);
    return (fclose(json->out) == 0 && whole) || fail_to_write(path);
}

static void write_long_text(struct ut_json *json, const char *key, struct ut_text text)
{
    json->text_limit = SIZE_MAX;
    ut_json_text(json, key, text);
    json->text_limit = MAX_TEXT_SIZE;
}

/* The options that picked a part of the trace, as they would be typed. */
static void write_selection(struct ut_json *json, const struct ut_analysis *analysis)
{
    struct ut_bytes text = {0};
    const struct ut_analysis_options *options = &analysis->options;
    if (ut_analysis_picks_frames(analysis))
        ut_bytes_printf(&text, "--frames %" PRIu32 ":", options->first_frame);
    if (options->last_frame != UINT32_MAX)
        ut_bytes_printf(&text, "%" PRIu32, options->last_frame);
    if (ut_analysis_picks_time(analysis))
        ut_bytes_printf(&text, "%s--time %g:", text.size ? " " : "",
                        (double)options->from_ns / 1e9);
    if (options->until_ns != UINT64_MAX)
        ut_bytes_printf(&text, "%g", (double)options->until_ns / 1e9);
    ut_json_text(json, "selection", ut_bytes_text(&text));
    ut_bytes_fini(&text);
    ut_json_integer(json, "frames_in_trace", analysis->frames.serial);
}

void ut_json_page_members(struct ut_json *json, const struct ut_analysis *analysis,
                          struct ut_page_detail *detail, size_t top, size_t detail_size)
{
    ut_json_report_members(json, analysis, top);
    write_selection(json, analysis);
    struct ut_bytes packed = ut_page_pack(detail, analysis, detail_size);
    write_long_text(json, "detail", ut_bytes_text(&packed));
    ut_bytes_fini(&packed);
}

static void write_terminal_report(struct ut_json *json, const struct ut_analysis *analysis)
{
    char *text;
    size_t size;
    FILE *stream = ut_must(open_memstream(&text, &size));
    ut_print_report(analysis, 0, stream);
    if (fclose(stream) != 0)
        ut_out_of_memory();
    write_long_text(json, "text", (struct ut_text){text, size});
    free(text);
}

static size_t count_paths(const struct ut_range_node *node)
{
    size_t count = 0;
    while ((node = ut_range_node_next(node)))
        count += node->weight_ns || node->count;
    return count;
}

/* What the page needs to turn sums into shares and means, and to say how much its lists lack. */
static void write_totals(struct ut_json *json, const struct ut_analysis *analysis)
{
    struct ut_steady steady = ut_find_steady(analysis);
    struct ut_hotspot_ranking gpu = ut_hotspots_rank(&analysis->hotspots, true, steady.apart);
    struct ut_hotspot_ranking cpu = ut_hotspots_rank(&analysis->hotspots, false, steady.apart);
    ut_json_integer(json, "frames_for_means", steady.frame_count);
    ut_json_open(json, "work_ns", '{');
    ut_json_integer(json, "gpu", gpu.self_ns);
    ut_json_integer(json, "cpu", cpu.self_ns);
    ut_json_close(json, '}');
    ut_json_open(json, "total_ns", '{');
    ut_json_integer(json, "gpu", analysis->tree.gpu.weight_ns);
    ut_json_integer(json, "cpu", analysis->tree.cpu.weight_ns);
    ut_json_close(json, '}');
    ut_json_integer(json, "hotspot_count", gpu.list.count ? gpu.list.count : cpu.list.count);
    ut_json_integer(json, "path_count",
                    count_paths(&analysis->tree.gpu) + count_paths(&analysis->tree.cpu));
    free(gpu.list.items);
    free(cpu.list.items);
}

bool ut_write_page(const struct ut_analysis *analysis, struct ut_page_detail *detail, size_t top,
                   const char *path)
{
    struct ut_json json;
    if (!ut_page_begin(&json, path, (struct ut_text){(const char *)page_head, sizeof(page_head)}))
        return false;
    ut_json_page_members(&json, analysis, detail, top ? top : ROWS_IN_A_PAGE, UT_PAGE_DETAIL_SIZE);
    write_totals(&json, analysis);
    ut_json_trends(&json, analysis, top ? top : ROWS_IN_A_PAGE);
    write_terminal_report(&json, analysis);
    return ut_page_end(&json, path, (struct ut_text){(const char *)page_tail, sizeof(page_tail)});
}
