#include "diff/runs.h"

#include <ctype.h>

#include "base/hash.h"

#define BLOCK_MEMORY (64u << 20)
#define LEAST_HASH_DIGITS 6

/* Work is the same in two runs where `exact` is. `loose` leaves out what an edit changes. */
struct key {
    uint64_t exact, loose;
};

/* A word of digits alone may be a size, unless it is very long. */
static bool is_hash(struct ut_text word)
{
    if (word.size > 2 && word.data[0] == '0' && word.data[1] == 'x')
        word = (struct ut_text){word.data + 2, word.size - 2};
    bool has_letter = false;
    for (size_t i = 0; i < word.size; i++) {
        if (!isxdigit((unsigned char)word.data[i]))
            return false;
        has_letter |= !isdigit((unsigned char)word.data[i]);
    }
    return word.size >= LEAST_HASH_DIGITS + (has_letter ? 0 : 2);
}

static struct key extend_key(struct key key, struct ut_text text)
{
    key.exact = ut_hash_bytes(text.data, text.size, ut_hash_number(key.exact));
    for (size_t start = 0, end = 0; start < text.size; start = end) {
        while (end < text.size && isalnum((unsigned char)text.data[end]))
            end++;
        end += end == start;
        struct ut_text word = {text.data + start, end - start};
        key.loose = ut_hash_bytes(word.data, is_hash(word) ? 0 : word.size, key.loose);
    }
    key.loose = ut_hash_number(key.loose);
    return key;
}

static struct key root_key(enum ut_row_kind kind, bool gpu)
{
    return (struct key){2 * kind + gpu, 2 * kind + gpu};
}

/* The run that is being matched. */
struct matching {
    struct ut_runs *runs;
    enum ut_side side;
    const struct ut_run *run;
    struct ut_bytes text;
};

static struct ut_work *add_sample(struct matching *matching, struct key key,
                                  const struct ut_work *model, const struct ut_sample *sample)
{
    struct ut_runs *runs = matching->runs;
    struct ut_work *work = ut_map_get(&runs->by_key, key.exact);
    if (!work) {
        work = UT_NEW(struct ut_work);
        *work = *model;
        work->index = runs->works.count;
        work->owner = matching->run->analysis;
        work->loose_key = key.loose;
        *UT_PUSH(runs->works) = work;
        if (!ut_map_put(&runs->by_key, key.exact, work))
            ut_out_of_memory();
    }
    size_t run = runs->sides[matching->side].count;
    UT_RESERVE(work->samples[matching->side], run + 1);
    work->samples[matching->side].items[run] = sample;
    work->waits |= model->waits;
    return work;
}

static struct key extend_exact_key(struct key key, struct ut_text text)
{
    return (struct key){extend_key(key, text).exact, key.loose};
}

/* A title will not do as a key: it is shortened, and depends on what other hotspots there are. */
static struct key hotspot_key(struct matching *matching, const struct ut_hotspot *hotspot)
{
    if (!hotspot->node)
        return root_key(UT_ROW_HOTSPOT, hotspot == &matching->run->analysis->hotspots.gpu);
    const struct ut_analysis *analysis = matching->run->analysis;
    struct key key = hotspot_key(matching, hotspot->parent);
    ut_bytes_clear(&matching->text);
    ut_label_append(&analysis->labels, hotspot->node->label, &matching->text);
    key = extend_key(key, ut_bytes_text(&matching->text));
    if (!hotspot->gpu)
        return key;

    const struct ut_work_kind *kind = &analysis->hotspots.identities.kinds.items[hotspot->kind];
    key = extend_exact_key(key, kind->labels);
    key =
        extend_exact_key(extend_key(extend_key(key, kind->name), kind->attachments), kind->shader);
    /* Named work matches across a change of size. Unnamed work is identified by its size. */
    if (ut_hotspot_lacks_name(&analysis->hotspots, hotspot))
        return extend_key(extend_key(key, kind->size), kind->formats);
    return extend_exact_key(extend_exact_key(key, kind->size), kind->formats);
}

static void match_hotspots(struct matching *matching)
{
    const struct ut_run *run = matching->run;
    const struct ut_hotspots *hotspots = &run->analysis->hotspots;
    for (size_t i = 0; i < run->hotspots.capacity; i++) {
        const struct ut_sample *sample = run->hotspots.items[i];
        if (!sample)
            continue;
        struct ut_work model = {.kind = UT_ROW_HOTSPOT, .gpu = sample->gpu, .waits = sample->waits};
        struct ut_work *work =
            add_sample(matching, hotspot_key(matching, hotspots->list.items[i]), &model, sample);
        if (!work->title.size)
            ut_hotspot_title(hotspots, hotspots->list.items[i], &work->title);
    }
}

/* Returns whether there is a wait below `parent`. */
static bool match_paths(struct matching *matching, const struct ut_range_node *parent,
                        struct key parent_key)
{
    bool any_waits = false;
    for (const struct ut_range_node *node = parent->first_child; node; node = node->next_sibling) {
        ut_bytes_clear(&matching->text);
        ut_label_append(&matching->run->analysis->labels, node->label, &matching->text);
        struct key key = extend_key(parent_key, ut_bytes_text(&matching->text));
        const struct ut_sample *sample = ut_run_sample_of(matching->run, node);
        bool waits = match_paths(matching, node, key) || (sample && sample->waits);
        if (sample)
            add_sample(matching, key,
                       &(struct ut_work){
                           .kind = UT_ROW_RANGE, .gpu = sample->gpu, .waits = waits, .node = node},
                       sample);
        any_waits |= waits;
    }
    return any_waits;
}

bool ut_runs_add(struct ut_runs *runs, enum ut_side side, const char *path,
                 struct ut_observer *also)
{
    runs->options.quiet = runs->sides[side].count;
    struct ut_run *run = ut_run_read(path, &runs->options, BLOCK_MEMORY / runs->run_count, also);
    if (!run)
        return false;
    size_t known = runs->works.count;
    struct matching matching = {.runs = runs, .side = side, .run = run};
    match_hotspots(&matching);
    match_paths(&matching, &run->analysis->tree.gpu, root_key(UT_ROW_RANGE, true));
    match_paths(&matching, &run->analysis->tree.cpu, root_key(UT_ROW_RANGE, false));
    ut_bytes_fini(&matching.text);

    if (runs->sides[side].count && runs->works.count == known) {
        ut_analysis_destroy(run->analysis);
        run->analysis = NULL;
    }
    *UT_PUSH(runs->sides[side]) = run;
    return true;
}

static void append_path(const struct ut_labels *labels, const struct ut_range_node *node,
                        struct ut_bytes *out)
{
    if (node->depth > 1) {
        append_path(labels, node->parent, out);
        ut_bytes_append(out, " > ", 3);
    }
    ut_label_append(labels, node->label, out);
}

void ut_work_append_title(const struct ut_work *work, struct ut_bytes *out)
{
    if (work->node)
        append_path(&work->owner->labels, work->node, out);
    else
        ut_bytes_append(out, work->title.data, work->title.size);
}

void ut_runs_fini(struct ut_runs *runs)
{
    for (size_t i = 0; i < runs->works.count; i++) {
        struct ut_work *work = runs->works.items[i];
        ut_bytes_fini(&work->title);
        free(work->samples[UT_BEFORE].items);
        free(work->samples[UT_AFTER].items);
        free(work);
    }
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t i = 0; i < runs->sides[side].count; i++)
            ut_run_destroy(runs->sides[side].items[i]);
        free(runs->sides[side].items);
    }
    free(runs->works.items);
    ut_map_fini(&runs->by_key);
}
