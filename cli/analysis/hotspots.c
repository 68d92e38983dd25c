#include "analysis/hotspots.h"

#include "base/hash.h"
#include "model/known_roles.h"

#define UNNAMED_LABEL "(unnamed label)"
#define MOST_VARIANTS 8
#define LEAST_WRAPPED_KINDS 3
#define GPU_TITLE_PARTS 5
#define CPU_TITLE_PARTS 3

static const struct ut_work_kind *kind_of(const struct ut_hotspots *hotspots,
                                          const struct ut_hotspot *hotspot)
{
    return &hotspots->identities.kinds.items[hotspot->kind];
}

struct ut_hotspot *ut_hotspots_add(struct ut_hotspots *hotspots, struct ut_hotspot *parent,
                                   const struct ut_range_node *node, enum u_trace_role role)
{
    struct ut_hotspot *hotspot = UT_NEW(struct ut_hotspot);
    *hotspot = (struct ut_hotspot){
        .parent = parent,
        .next_sibling = parent->first_child,
        .node = node,
        .index = (uint32_t)hotspots->list.count,
        .role = role,
        .gpu = parent->gpu || parent == &hotspots->gpu,
    };
    return parent->first_child = *UT_PUSH(hotspots->list) = hotspot;
}

/* A label without text bears the name of its tracepoint, or the layer's words for it. */
static bool is_unnamed_label(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot)
{
    if (hotspot->role != U_TRACE_ROLE_LABEL && hotspot->role != U_TRACE_ROLE_INTERVAL)
        return false;
    struct ut_text name = ut_label_parts(hotspots->labels, hotspot->node->label).name;
    return !name.size || ut_text_equal(name, UT_TEXT(UNNAMED_LABEL)) ||
           ut_known_range_role(name) == U_TRACE_ROLE_LABEL ||
           ut_text_equal(name, UT_TEXT("queue_annotation"));
}

/* A range with no role has a name that its program chose, as a label has. */
static bool names_its_contents(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot)
{
    return hotspot->node && !hotspot->counts && !is_unnamed_label(hotspots, hotspot) &&
           (hotspot->role == U_TRACE_ROLE_LABEL || hotspot->role == U_TRACE_ROLE_NONE);
}

/* A named pass is one hotspot although the pipelines that it draws with change. So is any pass with
 * very many sets of them, or very many sizes, as when a toolkit redraws only what has changed. */
static uint32_t widen(const struct ut_work_kind *kinds, uint32_t kind, bool labelled)
{
    if (labelled || kinds[kind].attachments.size || kinds[kind].labels.size ||
        kinds[kinds[kind].any_pipelines].pipeline_sets > MOST_VARIANTS)
        kind = kinds[kind].any_pipelines;
    return kinds[kinds[kind].any_size].sizes > MOST_VARIANTS ? kinds[kind].any_size : kind;
}

struct ut_hotspot *ut_hotspots_gpu(struct ut_hotspots *hotspots, struct ut_hotspot *parent,
                                   uint32_t kind, const struct ut_range_node *node)
{
    /* Work is the same whether it is recorded in a command buffer or in one that this executes. */
    if (parent->role == U_TRACE_ROLE_CONTAINER && parent->parent->node &&
        parent->parent->role != U_TRACE_ROLE_INTERVAL)
        parent = parent->parent;

    const struct ut_work_kind *work = &hotspots->identities.kinds.items[kind];
    bool labelled = parent->labelled || names_its_contents(hotspots, parent);
    const struct ut_label_pattern *pattern = ut_counting_pattern(&hotspots->numbered, kind);
    uint32_t key_kind =
        pattern ? pattern->first_kind : widen(hotspots->identities.kinds.items, kind, labelled);

    uint64_t key = (uint64_t)(parent->node ? parent->index + 1 : 0) << 32 | key_kind;
    struct ut_hotspot *hotspot = ut_map_get(&hotspots->by_parent_and_kind, key);
    if (hotspot)
        return hotspot;
    hotspot = ut_hotspots_add(hotspots, parent, node, work->role);
    hotspot->kind = key_kind;
    hotspot->first_kind = kind;
    hotspot->labelled = labelled;
    hotspot->counts = pattern != NULL;
    if (!ut_map_put(&hotspots->by_parent_and_kind, key, hotspot))
        ut_out_of_memory();
    return hotspot;
}

static void append_word(struct ut_bytes *out, struct ut_text word)
{
    ut_bytes_append(out, " ", word.size != 0);
    ut_bytes_append(out, word.data, word.size);
}

/* Some libraries name every shader after its stage, which says nothing. */
static struct ut_text name_of(const struct ut_hotspots *hotspots, const struct ut_work_kind *work)
{
    struct ut_text range = ut_label_parts(hotspots->labels, work->label).name;
    return work->name.size && !ut_text_equal(work->name, range) ? work->name : work->attachments;
}

/* A kernel's range bears the kernel's name, and needs no other. */
static bool is_named_after_shader(const struct ut_hotspots *hotspots,
                                  const struct ut_work_kind *work)
{
    struct ut_text range = ut_label_parts(hotspots->labels, work->label).name;
    return work->name.size && ut_text_equal(work->name, range) && !ut_known_range_role(range);
}

static bool parent_says(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                        struct ut_text name)
{
    if (!hotspot->parent->node || !name.size)
        return false;
    struct ut_text label = ut_label_parts(hotspots->labels, hotspot->parent->node->label).name;
    return label.size >= name.size && memcmp(label.data, name.data, name.size) == 0;
}

/* Takes the best name there is, and adds the lesser ones only where it must. */
static void append_identity(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                            struct ut_bytes *out)
{
    const struct ut_work_kind *work = kind_of(hotspots, hotspot);
    struct ut_text name = name_of(hotspots, work);
    bool is_pass = work->role == U_TRACE_ROLE_PASS;
    bool has_label = hotspot->labelled || work->labels.size;
    bool nameless = !has_label && !name.size && !is_named_after_shader(hotspots, work);
    if (has_label && !hotspot->ambiguous && (is_pass || parent_says(hotspots, hotspot, name)))
        name.size = 0;

    append_word(out, name);
    if (nameless || hotspot->ambiguous)
        append_word(out, ut_short_hash(work->shader));
    if (nameless || is_pass)
        append_word(out, work->size);
    if (nameless || hotspot->ambiguous)
        append_word(out, work->formats);
    if (work->labels.size)
        ut_bytes_printf(out, " [%s]", work->labels.data);
}

static void append_part(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                        struct ut_bytes *out)
{
    size_t start = out->size;
    if (hotspot->counts) {
        struct ut_text pattern = ut_counting_pattern(&hotspots->numbered, hotspot->kind)->text;
        ut_bytes_append(out, pattern.data, pattern.size);
    } else if (is_unnamed_label(hotspots, hotspot)) {
        ut_bytes_printf(out, UNNAMED_LABEL);
    } else {
        ut_label_append(hotspots->labels, hotspot->node->label, out);
    }
    if (out->size == start)
        ut_bytes_printf(out, "(no name)");
    if (hotspot->gpu)
        append_identity(hotspots, hotspot, out);
}

/* Command buffers, and a driver's range around each frame, enclose everything and name nothing. */
static bool is_transparent(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot)
{
    return hotspot->role == U_TRACE_ROLE_CONTAINER ||
           (hotspot->role == U_TRACE_ROLE_INTERVAL &&
            ut_text_equal(ut_label_parts(hotspots->labels, hotspot->node->label).name,
                          UT_TEXT("frame")));
}

static void append_path(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                        unsigned parts, struct ut_bytes *out)
{
    const struct ut_hotspot *outer = hotspot->parent;
    while (outer->node && is_transparent(hotspots, outer))
        outer = outer->parent;
    if (outer->node && parts > 1) {
        append_path(hotspots, outer, parts - 1, out);
        ut_bytes_append(out, " > ", 3);
    }
    append_part(hotspots, hotspot, out);
}

void ut_hotspot_subtree_title(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                              struct ut_bytes *out)
{
    if (hotspot->remainder)
        ut_bytes_printf(out, "(outside the program's own ranges)");
    else
        append_path(hotspots, hotspot, hotspot->gpu ? GPU_TITLE_PARTS : CPU_TITLE_PARTS, out);
    if (out->failed)
        ut_out_of_memory();
}

void ut_hotspot_title(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot,
                      struct ut_bytes *out)
{
    ut_hotspot_subtree_title(hotspots, hotspot, out);
    if (ut_hotspot_is_between_ranges(hotspot))
        ut_bytes_printf(out, " (between its ranges)");
}

static void mark_siblings_with_equal_titles(struct ut_hotspots *hotspots)
{
    struct ut_map by_title = {0};
    struct ut_bytes title = {0};
    for (size_t i = 0; i < hotspots->list.count; i++) {
        struct ut_hotspot *hotspot = hotspots->list.items[i];
        if (!hotspot->gpu || hotspot->remainder)
            continue;
        ut_bytes_clear(&title);
        append_part(hotspots, hotspot, &title);
        uint64_t hash = ut_hash_bytes(title.data, title.size, (uintptr_t)hotspot->parent);
        struct ut_hotspot *twin = ut_map_get(&by_title, hash);
        if (twin)
            twin->ambiguous = hotspot->ambiguous = true;
        else if (!ut_map_put(&by_title, hash, hotspot))
            ut_out_of_memory();
    }
    ut_map_fini(&by_title);
    ut_bytes_fini(&title);
}

static bool runs_shaders(const struct ut_hotspot *hotspot)
{
    return hotspot->role == U_TRACE_ROLE_PASS || hotspot->role == U_TRACE_ROLE_DRAW ||
           hotspot->role == U_TRACE_ROLE_DISPATCH;
}

/* A library may wrap each of its passes in the same label, which then names none of them. */
static void discount_wrapper(struct ut_hotspot *label)
{
    uint64_t kinds = 0, calls = 0;
    for (const struct ut_hotspot *work = label->first_child; work; work = work->next_sibling) {
        kinds += runs_shaders(work);
        calls += runs_shaders(work) ? work->all.count : 0;
    }
    if (kinds < LEAST_WRAPPED_KINDS || calls > label->all.count)
        return;
    for (struct ut_hotspot *work = label->first_child; work; work = work->next_sibling)
        work->labelled = label->labelled;
}

void ut_hotspots_finish(struct ut_hotspots *hotspots)
{
    for (size_t i = 0; i < hotspots->list.count; i++) {
        if (hotspots->list.items[i]->role == U_TRACE_ROLE_LABEL)
            discount_wrapper(hotspots->list.items[i]);
    }
    mark_siblings_with_equal_titles(hotspots);
}

bool ut_hotspot_lacks_name(const struct ut_hotspots *hotspots, const struct ut_hotspot *hotspot)
{
    if (!runs_shaders(hotspot))
        return false;
    const struct ut_work_kind *work = kind_of(hotspots, hotspot);
    return !hotspot->labelled && !work->labels.size && !name_of(hotspots, work).size &&
           !is_named_after_shader(hotspots, work);
}

static int compare_hotspots(const void *left, const void *right, void *steady)
{
    const struct ut_hotspot *a = *(const struct ut_hotspot *const *)left;
    const struct ut_hotspot *b = *(const struct ut_hotspot *const *)right;
    uint64_t a_ns = *(bool *)steady ? a->steady.self_ns : a->all.self_ns;
    uint64_t b_ns = *(bool *)steady ? b->steady.self_ns : b->all.self_ns;
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

struct ut_hotspot_ranking ut_hotspots_rank(const struct ut_hotspots *hotspots, bool gpu,
                                           bool steady)
{
    struct ut_hotspot_ranking ranking = {0};
    for (size_t i = 0; i < hotspots->list.count; i++) {
        const struct ut_hotspot *hotspot = hotspots->list.items[i];
        uint64_t self_ns = steady ? hotspot->steady.self_ns : hotspot->all.self_ns;
        if (hotspot->gpu == gpu && self_ns && !ut_role_waits(hotspot->role)) {
            *UT_PUSH(ranking.list) = hotspot;
            ranking.self_ns += self_ns;
        }
    }
    if (ranking.list.count)
        qsort_r(ranking.list.items, ranking.list.count, sizeof(struct ut_hotspot *),
                compare_hotspots, &steady);
    return ranking;
}

void ut_hotspots_fini(struct ut_hotspots *hotspots)
{
    for (size_t i = 0; i < hotspots->list.count; i++) {
        free(hotspots->list.items[i]->by_frame);
        free(hotspots->list.items[i]->amounts);
        free(hotspots->list.items[i]);
    }
    free(hotspots->list.items);
    ut_map_fini(&hotspots->by_parent_and_kind);
    ut_numbered_labels_fini(&hotspots->numbered);
    ut_identities_fini(&hotspots->identities);
}
