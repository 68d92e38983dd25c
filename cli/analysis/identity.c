#include "analysis/identity.h"

#include "base/hash.h"

#define MAX_DISTINCT_KINDS 16384
#define MAX_DETAILS 16384
#define MAX_TEXT_SIZE 200

/* Kinds serve as the labels of a range tree, which has room for about this many. */
#define MAX_KINDS 130000

/* The arguments that matter here. The first ones tell GPU work apart. */
enum field {
    SHADER,
    SHADER_NAME,
    PIPELINE,
    LOCAL_X,
    LOCAL_Y,
    LOCAL_Z,
    ATTACHMENTS,
    LABELS,
    WIDTH,
    HEIGHT,
    COLOR_FORMATS,
    DEPTH_FORMAT,
    SHADERS,
    PIPELINES,
    BYTES,
    CACHE,
    CACHE_HIT,
    FIELD_COUNT,
};

/* What a dispatch or a draw, and what a pass, is known by. The rest follows from these. */
enum {
    SHADER_FIELDS = 1 << SHADER | 1 << SHADER_NAME | 1 << PIPELINE | 1 << LABELS,
    SIZE_FIELDS = 1 << WIDTH | 1 << HEIGHT,
    TARGET_FIELDS =
        SIZE_FIELDS | 1 << ATTACHMENTS | 1 << LABELS | 1 << COLOR_FORMATS | 1 << DEPTH_FORMAT,
};

struct fields {
    const struct ut_arg *args[FIELD_COUNT]; /* valid where `present` has the bit */
    unsigned present;
};

/* Every range comes through here, so the comparisons are written out for the compiler to sort. */
UT_ALWAYS_INLINE enum field field_of(struct ut_text name)
{
#define MATCH(literal, field)                                                                     \
    if (name.size == sizeof(literal) - 1 && memcmp(name.data, literal, sizeof(literal) - 1) == 0) \
    return field
    MATCH("width", WIDTH);
    MATCH("bytes", BYTES);
    MATCH("cache", CACHE);
    MATCH("shader", SHADER);
    MATCH("labels", LABELS);
    MATCH("height", HEIGHT);
    MATCH("shaders", SHADERS);
    MATCH("cs_hash", SHADER);
    MATCH("fs_hash", SHADER);
    MATCH("pipeline", PIPELINE);
    MATCH("pipelines", PIPELINES);
    MATCH("cache_hit", CACHE_HIT);
    MATCH("shader_name", SHADER_NAME);
    MATCH("attachments", ATTACHMENTS);
    MATCH("local_size_x", LOCAL_X);
    MATCH("local_size_y", LOCAL_Y);
    MATCH("local_size_z", LOCAL_Z);
    MATCH("depth_format", DEPTH_FORMAT);
    MATCH("color_formats", COLOR_FORMATS);
    MATCH("compute_shader_hash", SHADER);
#undef MATCH
    return FIELD_COUNT;
}

bool ut_arg_identifies_work(struct ut_text name)
{
    return field_of(name) < BYTES;
}

UT_ALWAYS_INLINE void find_fields(const struct ut_event *event, struct fields *fields)
{
    fields->present = 0;
    for (uint32_t i = 0; i < event->arg_count; i++) {
        const struct ut_arg *arg = &event->args[i];
        enum field field = arg->unit == U_TRACE_UNIT_BYTES ? BYTES : field_of(arg->name);
        if (field != FIELD_COUNT) {
            fields->args[field] = arg;
            fields->present |= 1u << field;
        }
    }
}

UT_ALWAYS_INLINE uint64_t hash_fields(const struct fields *fields, unsigned wanted, uint64_t hash)
{
    for (unsigned left = fields->present & wanted; left; left &= left - 1) {
        unsigned field = (unsigned)__builtin_ctz(left);
        const struct ut_arg *arg = fields->args[field];
        if (arg->type != U_TRACE_VALUE_TEXT) {
            hash = ut_hash_number((hash + field) ^ arg->number.uint);
        } else if (arg->value.size - sizeof(hash) <= sizeof(hash)) {
            /* A shader's hash fits into two words, which may overlap. */
            uint64_t first, last;
            memcpy(&first, arg->value.data, sizeof(first));
            memcpy(&last, arg->value.data + arg->value.size - sizeof(last), sizeof(last));
            hash = ut_hash_number(ut_hash_number((hash + field) ^ first) + arg->value.size) ^ last;
        } else {
            hash = ut_hash_bytes(arg->value.data, arg->value.size, hash + field);
        }
    }
    return hash;
}

UT_ALWAYS_INLINE uint64_t hash_kind(uint32_t label, enum u_trace_role role,
                                    const struct fields *fields, unsigned key_fields)
{
    return hash_fields(fields, key_fields,
                       ((uint64_t)role << 32 | label) * UINT64_C(0x9e3779b97f4a7c15));
}

/* Valid until the next call. */
static struct ut_text text_of(struct ut_identities *identities, const struct fields *fields,
                              enum field field)
{
    if (!(fields->present >> field & 1))
        return UT_TEXT("");
    return ut_arg_text(fields->args[field], &identities->scratch);
}

static uint64_t number_of(struct ut_identities *identities, const struct fields *fields,
                          enum field field)
{
    if (fields->present >> field & 1 && fields->args[field]->type == U_TRACE_VALUE_UINT)
        return fields->args[field]->number.uint;
    struct ut_text text = text_of(identities, fields, field);
    uint64_t number = 0;
    for (size_t i = 0; i < text.size && text.data[i] >= '0' && text.data[i] <= '9'; i++)
        number = number * 10 + (uint64_t)(text.data[i] - '0');
    return number;
}

static struct ut_text keep(struct ut_identities *identities, struct ut_text text)
{
    if (!text.size)
        return UT_TEXT("");
    text.size = UT_MIN(text.size, MAX_TEXT_SIZE);
    uint32_t id = ut_intern_add(&identities->texts, text);
    if (!id)
        ut_out_of_memory();
    return ut_intern_text(&identities->texts, id);
}

/* The fields from `first` to `last` that say something, with `separator` between them. */
static struct ut_text keep_joined(struct ut_identities *identities, const struct fields *fields,
                                  enum field first, enum field last, const char *separator)
{
    struct ut_bytes *joined = &identities->joined;
    ut_bytes_clear(joined);
    for (enum field field = first; field <= last; field++) {
        struct ut_text text = text_of(identities, fields, field);
        if (!text.size || ut_text_equal(text, UT_TEXT("UNDEFINED")) ||
            ut_text_equal(text, UT_TEXT("NONE")) || ut_text_equal(text, UT_TEXT("0")))
            continue;
        ut_bytes_append(joined, separator, joined->size ? strlen(separator) : 0);
        ut_bytes_append(joined, text.data, text.size);
    }
    return keep(identities, ut_bytes_text(joined));
}

/* A hash of all zeros means that the shader is unknown. */
static struct ut_text keep_shader(struct ut_identities *identities, const struct fields *fields)
{
    struct ut_text hash = text_of(identities, fields, SHADER);
    if (hash.size > 2 && memcmp(hash.data, "0x", 2) == 0)
        hash = (struct ut_text){hash.data + 2, hash.size - 2};
    for (size_t i = 0; i < hash.size; i++) {
        if (hash.data[i] != '0')
            return keep(identities, hash);
    }
    return UT_TEXT("");
}

static struct ut_text keep_name(struct ut_identities *identities, const struct fields *fields)
{
    struct ut_text name = keep(identities, text_of(identities, fields, SHADER_NAME));
    return name.size ? name : keep(identities, text_of(identities, fields, PIPELINE));
}

/* The maps hold an index plus one. */
static uint32_t find_index(const struct ut_map *map, uint64_t hash)
{
    return (uint32_t)(uintptr_t)ut_map_get(map, hash);
}

static void put_index(struct ut_map *map, uint64_t hash, size_t index_plus_one)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer is never followed. */
    if (!ut_map_put(map, hash, (void *)(uintptr_t)index_plus_one))
        ut_out_of_memory();
}

static uint32_t find_kind(struct ut_identities *identities, uint32_t label, enum u_trace_role role,
                          const struct fields *fields, unsigned key_fields);

static uint32_t find_wider_kind(struct ut_identities *identities, uint32_t label,
                                const struct fields *fields, unsigned kept_fields)
{
    struct fields kept = *fields;
    kept.present &= kept_fields;
    return find_kind(identities, label, U_TRACE_ROLE_PASS, &kept, SHADER_FIELDS | TARGET_FIELDS);
}

static uint32_t add_kind(struct ut_identities *identities, uint32_t label, enum u_trace_role role,
                         const struct fields *fields)
{
    bool is_pass = role == U_TRACE_ROLE_PASS;
    struct ut_work_kind kind = {
        .label = label,
        .role = role,
        .name = keep_name(identities, fields),
        .shader = keep_shader(identities, fields),
        .labels = keep(identities, text_of(identities, fields, LABELS)),
    };
    if (is_pass) {
        kind.attachments = keep(identities, text_of(identities, fields, ATTACHMENTS));
        kind.shaders = keep(identities, text_of(identities, fields, SHADERS));
        kind.size = keep_joined(identities, fields, WIDTH, HEIGHT, "x");
        kind.formats = keep_joined(identities, fields, COLOR_FORMATS, DEPTH_FORMAT, "+");
    } else {
        kind.size = keep_joined(identities, fields, LOCAL_X, LOCAL_Z, "x");
    }

    bool has_sets = is_pass && number_of(identities, fields, PIPELINES) > 1;
    bool has_size = is_pass && fields->present & SIZE_FIELDS;
    if (has_sets) {
        kind.any_pipelines = find_wider_kind(identities, label, fields, TARGET_FIELDS);
        identities->kinds.items[kind.any_pipelines].pipeline_sets++;
    }
    if (has_size) {
        kind.any_size = find_wider_kind(identities, label, fields, ~(unsigned)SIZE_FIELDS);
        identities->kinds.items[kind.any_size].sizes++;
    }
    if (!has_sets)
        kind.any_pipelines = (uint32_t)identities->kinds.count;
    if (!has_size)
        kind.any_size = (uint32_t)identities->kinds.count;
    *UT_PUSH(identities->kinds) = kind;
    identities->distinct_kinds += fields->present != 0;
    return (uint32_t)identities->kinds.count - 1;
}

static uint32_t find_kind(struct ut_identities *identities, uint32_t label, enum u_trace_role role,
                          const struct fields *fields, unsigned key_fields)
{
    static const struct fields none = {0};
    bool is_distinct = fields->present & key_fields;
    uint64_t hash = hash_kind(label, role, fields, key_fields);
    uint32_t known = find_index(&identities->kinds_by_hash, hash);
    if (known)
        return known - 1;
    if (is_distinct && identities->distinct_kinds >= MAX_DISTINCT_KINDS)
        return find_kind(identities, label, role, &none, 0);
    if (identities->kinds.count >= MAX_KINDS)
        return 0;

    uint32_t kind = add_kind(identities, label, role, is_distinct ? fields : &none);
    put_index(&identities->kinds_by_hash, hash, (size_t)kind + 1);
    return kind;
}

uint32_t ut_work_kind_find(struct ut_identities *identities, uint32_t label,
                           const struct ut_event *range)
{
    struct fields fields;
    fields.present = 0;
    unsigned key_fields = SHADER_FIELDS | (range->role == U_TRACE_ROLE_PASS ? TARGET_FIELDS : 0);
    if (ut_role_has_identity(range->role))
        find_fields(range, &fields);

    uint32_t known =
        find_index(&identities->kinds_by_hash, hash_kind(label, range->role, &fields, key_fields));
    uint32_t kind =
        known ? known - 1 : find_kind(identities, label, range->role, &fields, key_fields);
    if (!(fields.present & key_fields)) {
        UT_RESERVE(identities->plain_kinds, (size_t)label + 1);
        identities->plain_kinds.items[label] = kind + 1;
    }
    return kind;
}

static struct ut_text cache_of(struct ut_identities *identities, const struct fields *fields)
{
    if (fields->present >> CACHE_HIT & 1)
        return fields->args[CACHE_HIT]->number.uint ? UT_TEXT("hit") : UT_TEXT("miss");
    struct ut_text cache = text_of(identities, fields, CACHE);
    bool tells = ut_text_equal(cache, UT_TEXT("hit")) || ut_text_equal(cache, UT_TEXT("miss"));
    return tells ? keep(identities, cache) : UT_TEXT("");
}

static void replace_text(struct ut_text *text, struct ut_text newer)
{
    if (newer.size)
        *text = newer;
}

uint32_t ut_detail_of(struct ut_identities *identities, uint32_t earlier,
                      const struct ut_event *event)
{
    struct fields fields;
    find_fields(event, &fields);
    if (!fields.present)
        return earlier;
    uint64_t hash = hash_fields(&fields, ~0u, ut_hash_number(earlier));
    uint32_t known = find_index(&identities->details_by_hash, hash);
    if (known || identities->details.count == MAX_DETAILS)
        return known;

    struct ut_detail detail = {0};
    if (earlier)
        detail = identities->details.items[earlier - 1];
    detail.bytes += number_of(identities, &fields, BYTES);
    replace_text(&detail.shader, keep_shader(identities, &fields));
    replace_text(&detail.name, keep_name(identities, &fields));
    replace_text(&detail.size, keep_joined(identities, &fields, WIDTH, HEIGHT, "x"));
    replace_text(&detail.cache, cache_of(identities, &fields));
    *UT_PUSH(identities->details) = detail;
    put_index(&identities->details_by_hash, hash, identities->details.count);
    return (uint32_t)identities->details.count;
}

struct ut_text ut_shader_name(const struct ut_identities *identities, struct ut_text shader)
{
    for (size_t i = 0; shader.size && i < identities->kinds.count; i++) {
        const struct ut_work_kind *kind = &identities->kinds.items[i];
        if (kind->name.size && ut_text_equal(kind->shader, shader))
            return kind->name;
    }
    return UT_TEXT("");
}

void ut_identities_fini(struct ut_identities *identities)
{
    free(identities->kinds.items);
    free(identities->details.items);
    free(identities->plain_kinds.items);
    ut_map_fini(&identities->kinds_by_hash);
    ut_map_fini(&identities->details_by_hash);
    ut_intern_fini(&identities->texts);
    ut_bytes_fini(&identities->scratch);
    ut_bytes_fini(&identities->joined);
}
