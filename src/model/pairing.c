#include "model/pairing.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/map.h"
#include "model/packed_args.h"

enum {
    MAX_UNCONFIRMED = 256,
    MAX_REPEATED_INTERVALS = 3,
    MAX_INSTANT_KEYS = 1024
};

enum state {
    OPEN,
    UNCONFIRMED, /* open, but no end has shown yet that its key starts ranges: it may be an instant
                  */
    RANGE,
    INSTANT,
    UNENDED,   /* a start that was given up, and is reported by name */
    DISCARDED, /* a start whose end was dropped */
};

/* What one tracepoint gave a record. The bytes are its name, and then its packed arguments. */
struct half {
    const void *origin;
    const struct ut_schema *schema;
    uint32_t offset, size;
    uint32_t name_id, name_size, arg_count;
};

struct record {
    uint64_t key, start_ns, end_ns, submission_id;
    struct half start, end;
    uint32_t frame, depth;
    enum state state;
    enum u_trace_role role;
    bool keeps_name;
    bool damaged; /* its texts could not be stored */
};

struct ut_pairing {
    struct ut_sink *sink;
    size_t memory_limit;

    /* In the order of their starts. All before `first_closed` are open. */
    struct record *records;
    size_t count, capacity, first_closed;
    struct ut_bytes start_bytes, end_bytes;

    /* Indices of the open records, outermost first. */
    uint32_t open[UT_PAIRING_MAX_OPEN];
    uint32_t open_count, unconfirmed_count;
    struct ut_map instant_keys;

    uint64_t unmatched, lost, last_ns;
    uint64_t unended_name_hash; /* of the interval that was last found never to end */
    uint64_t lost_starts;       /* their ends are not unmatched */

    const struct record *writing;
    struct ut_event event; /* kept, since clearing one costs as much as filling it in */
    struct ut_arg *args;
    size_t arg_capacity;
};

struct ut_pairing *ut_pairing_create(struct ut_sink *sink, const struct ut_track *track,
                                     size_t memory_limit)
{
    struct ut_pairing *pairing = calloc(1, sizeof(*pairing));
    if (pairing) {
        pairing->sink = sink;
        pairing->event.track = track;
        pairing->memory_limit = UT_MIN(memory_limit, UINT32_MAX / 4);
    }
    return pairing;
}

void ut_pairing_destroy(struct ut_pairing *pairing)
{
    if (!pairing)
        return;
    free(pairing->records);
    free(pairing->args);
    ut_bytes_fini(&pairing->start_bytes);
    ut_bytes_fini(&pairing->end_bytes);
    ut_map_fini(&pairing->instant_keys);
    free(pairing);
}

static bool store_half(struct half *half, struct ut_bytes *bytes, const struct ut_point *point)
{
    *half = (struct half){
        .origin = point->origin, .schema = point->schema, .offset = (uint32_t)bytes->size};
    size_t size = point->name.text.size;
    if (point->arg_count)
        size += ut_packed_args_size(point->schema, point->args, point->arg_count);
    char *at = ut_bytes_room(bytes, size);
    if (!at)
        return false;

    if (point->name.text.size)
        memcpy(at, point->name.text.data, point->name.text.size);
    if (point->arg_count)
        ut_pack_args(at + point->name.text.size, point->schema, point->args, point->arg_count);
    bytes->size += size;
    half->size = (uint32_t)size;
    half->name_id = point->name.id;
    half->name_size = (uint32_t)point->name.text.size;
    half->arg_count = point->arg_count;
    return !point->damaged;
}

static struct ut_name load_name(const struct half *half, const struct ut_bytes *bytes)
{
    if (!half->name_size)
        return (struct ut_name){UT_TEXT(""), half->name_id};
    return (struct ut_name){{bytes->data + half->offset, half->name_size}, half->name_id};
}

static void load_args(struct ut_arg *args, const struct half *half, const struct ut_bytes *bytes)
{
    if (!half->arg_count)
        return;
    struct ut_text packed = {bytes->data + half->offset + half->name_size,
                             half->size - half->name_size};
    ut_unpack_args(&packed, half->schema, args, half->arg_count);
}

static const struct ut_schema *schema_of(const struct half *start, const struct half *end)
{
    if (!start->schema || !end->arg_count)
        return start->schema;
    return end->schema ? ut_schema_join(start->schema, end->schema) : NULL;
}

static void write_record(struct ut_pairing *pairing, const struct record *record)
{
    const struct half *start = &record->start, *end = &record->end;
    uint32_t arg_count = start->arg_count + end->arg_count;
    if (record->damaged || !UT_ARRAY_RESERVE(pairing->args, pairing->arg_capacity, arg_count)) {
        pairing->lost++;
        return;
    }
    if (arg_count) {
        load_args(pairing->args, start, &pairing->start_bytes);
        load_args(pairing->args + start->arg_count, end, &pairing->end_bytes);
    }
    struct ut_event *event = &pairing->event;
    event->type = record->state == RANGE ? UT_EVENT_RANGE : UT_EVENT_INSTANT;
    event->time_ns = record->start_ns;
    event->name = end->name_size && !record->keeps_name ? load_name(end, &pairing->end_bytes)
                                                        : load_name(start, &pairing->start_bytes);
    event->duration_ns = record->end_ns - record->start_ns;
    event->submission_id = record->submission_id;
    event->depth = record->depth;
    event->role = record->role;
    event->frame = record->frame;
    event->args = pairing->args;
    event->arg_count = arg_count;
    event->schema = schema_of(start, end);
    pairing->writing = record;
    pairing->sink->write(pairing->sink, event);
}

const void *ut_pairing_origin(const struct ut_pairing *pairing, enum ut_point_kind side)
{
    return side == UT_POINT_END ? pairing->writing->end.origin : pairing->writing->start.origin;
}

/* A label is kept as an instant, since its text and time still tell the user something. */
static void write_unended(struct ut_pairing *pairing, const struct record *record)
{
    if (record->role == U_TRACE_ROLE_LABEL || record->role == U_TRACE_ROLE_INTERVAL)
        write_record(pairing, record);
    pairing->sink->write(
        pairing->sink, &(struct ut_event){.type = UT_EVENT_UNMATCHED,
                                          .track = pairing->event.track,
                                          .time_ns = record->start_ns,
                                          .name = load_name(&record->start, &pairing->start_bytes),
                                          .count = 1});
}

static void write_count(struct ut_pairing *pairing, enum ut_event_type type, uint64_t *count)
{
    if (!*count)
        return;
    struct ut_event event = {
        .type = type, .track = pairing->event.track, .time_ns = pairing->last_ns, .count = *count};
    *count = 0;
    pairing->sink->write(pairing->sink, &event);
}

/* Moves a record that stays, and its bytes, down over those that have left. */
static void keep_record(struct ut_pairing *pairing, struct record record)
{
    struct ut_bytes *bytes = &pairing->start_bytes;
    if (record.start.size)
        memmove(bytes->data + bytes->size, bytes->data + record.start.offset, record.start.size);
    record.start.offset = (uint32_t)bytes->size;
    bytes->size += record.start.size;

    if (record.state == OPEN || record.state == UNCONFIRMED) {
        pairing->open[pairing->open_count++] = (uint32_t)pairing->count;
        pairing->first_closed += pairing->first_closed == pairing->count;
    }
    pairing->records[pairing->count++] = record;
}

/* Writes the closed records, except, if they `may_wait`, those that start with an open one. */
static void write_closed(struct ut_pairing *pairing, bool may_wait)
{
    size_t first = pairing->first_closed, count = pairing->count;
    if (first == count)
        return;
    bool inside_open = first && pairing->records[first - 1].state == OPEN;
    uint64_t open_ns = inside_open ? pairing->records[first - 1].start_ns : 0;
    pairing->count = first;
    pairing->open_count = (uint32_t)first;
    pairing->start_bytes.size = pairing->records[first].start.offset;

    for (const struct record *at = pairing->records + first; at < pairing->records + count; at++) {
        if (at->state == OPEN) {
            inside_open = true;
            open_ns = at->start_ns;
        }
        bool is_finished = at->state == RANGE || at->state == INSTANT;
        bool waits = is_finished && may_wait && inside_open && at->start_ns == open_ns;
        if (at->state == OPEN || at->state == UNCONFIRMED || waits)
            keep_record(pairing, *at);
        else if (at->state == UNENDED)
            write_unended(pairing, at);
        else if (at->state != DISCARDED)
            write_record(pairing, at);
    }
    if (pairing->count == pairing->open_count)
        ut_bytes_clear(&pairing->end_bytes);
}

void ut_pairing_end_batch(struct ut_pairing *pairing)
{
    write_closed(pairing, true);
    write_count(pairing, UT_EVENT_UNMATCHED, &pairing->unmatched);
    write_count(pairing, UT_EVENT_LOSS, &pairing->lost);
}

static struct record *open_record(const struct ut_pairing *pairing, size_t position)
{
    return &pairing->records[pairing->open[position]];
}

/* The caller takes it out of `open`. */
static void close_record(struct ut_pairing *pairing, size_t position, enum state state)
{
    struct record *record = open_record(pairing, position);
    pairing->unconfirmed_count -= record->state == UNCONFIRMED;
    record->state = state;
    /* It leaves after the work that was recorded inside it, and must not look like its parent. */
    if (state == UNENDED)
        record->depth = UT_NO_DEPTH;
    pairing->first_closed = UT_MIN(pairing->first_closed, pairing->open[position]);
}

static void remove_open(struct ut_pairing *pairing, uint32_t position, uint32_t count)
{
    pairing->open_count -= count;
    if (position < pairing->open_count)
        memmove(&pairing->open[position], &pairing->open[position + count],
                (pairing->open_count - position) * sizeof(pairing->open[0]));
}

static void discard_outermost(struct ut_pairing *pairing, uint32_t count, enum state state)
{
    for (uint32_t i = 0; i < count; i++) {
        bool unconfirmed = open_record(pairing, i)->state == UNCONFIRMED;
        pairing->lost += !unconfirmed && state == DISCARDED;
        close_record(pairing, i, unconfirmed ? INSTANT : state);
    }
    remove_open(pairing, 0, count);
}

void ut_pairing_finish(struct ut_pairing *pairing, enum ut_event_type open_as)
{
    discard_outermost(pairing, pairing->open_count, open_as == UT_EVENT_LOSS ? DISCARDED : UNENDED);
    pairing->lost_starts = 0;
    ut_pairing_end_batch(pairing);
}

static uint64_t most_common_unconfirmed_key(const struct ut_pairing *pairing)
{
    uint64_t keys[MAX_UNCONFIRMED], commonest = 0;
    size_t count = 0, most = 0;
    for (uint32_t i = 0; i < pairing->open_count; i++) {
        if (open_record(pairing, i)->state == UNCONFIRMED)
            keys[count++] = open_record(pairing, i)->key;
    }
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        for (size_t j = i; j < count; j++)
            same += keys[j] == keys[i];
        if (same >= most) {
            most = same;
            commonest = keys[i];
        }
    }
    return commonest;
}

/* Too many starts are unconfirmed, so those with the most common key are taken for instants. */
static void classify_key_as_instant(struct ut_pairing *pairing)
{
    uint64_t key = most_common_unconfirmed_key(pairing);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pairing->open_count; i++) {
        const struct record *record = open_record(pairing, i);
        if (record->state == UNCONFIRMED && record->key == key)
            close_record(pairing, i, INSTANT);
        else
            pairing->open[kept++] = pairing->open[i];
    }
    pairing->open_count = kept;
    /* Only a short cut: a key that is not remembered is classified again. */
    if (pairing->instant_keys.count < MAX_INSTANT_KEYS)
        ut_map_put(&pairing->instant_keys, key, pairing);
}

/* An end has come for `key`, so its starts do enclose what follows them. */
static void confirm_key(struct ut_pairing *pairing, uint64_t key)
{
    for (uint32_t i = 0; i < pairing->open_count; i++) {
        struct record *record = open_record(pairing, i);
        if (record->state != UNCONFIRMED || record->key != key)
            continue;
        record->state = OPEN;
        pairing->unconfirmed_count--;
        while (++record < pairing->records + pairing->count)
            record->depth += record->depth != UT_NO_DEPTH;
    }
}

/* The start takes no time, and what followed it moves up to its parent. */
static void abandon(struct ut_pairing *pairing, uint32_t position)
{
    struct record *record = open_record(pairing, position);
    const struct ut_arg mark = ut_abandoned_arg();
    record->damaged |= !store_half(&record->end, &pairing->end_bytes,
                                   &(struct ut_point){.args = &mark, .arg_count = 1});
    for (struct record *later = record + 1; later < pairing->records + pairing->count; later++)
        later->depth -= later->depth != UT_NO_DEPTH && later->depth > record->depth;
    close_record(pairing, position, UNENDED);
    remove_open(pairing, position, 1);
}

static void add_end(struct ut_pairing *pairing, const struct ut_point *point)
{
    uint32_t position = pairing->open_count;
    while (position && open_record(pairing, position - 1)->key != point->key &&
           point->key != UT_PAIRING_ANY_KEY)
        position--;
    if (!position) {
        pairing->unended_name_hash = 0; /* the program may end that label after all */
        if (pairing->lost_starts)
            pairing->lost_starts--;
        else
            pairing->unmatched++;
        return;
    }
    struct record *record = open_record(pairing, --position);
    if (record->state == UNCONFIRMED)
        confirm_key(pairing, record->key);
    if (UT_UNLIKELY(point->abandons)) {
        abandon(pairing, position);
        return;
    }
    if (point->name.text.size && !record->role)
        record->role = point->role;
    record->end_ns = UT_MAX(point->time_ns, record->start_ns);
    record->damaged |= !store_half(&record->end, &pairing->end_bytes, point);
    close_record(pairing, position, RANGE);
    remove_open(pairing, position, 1);
}

static enum state first_state(struct ut_pairing *pairing, const struct ut_point *point)
{
    if (point->kind != UT_POINT_START_OR_INSTANT)
        return point->kind == UT_POINT_START ? OPEN : INSTANT;
    if (pairing->unconfirmed_count == MAX_UNCONFIRMED)
        classify_key_as_instant(pairing);
    return ut_map_get(&pairing->instant_keys, point->key) ? INSTANT : UNCONFIRMED;
}

static bool is_same_interval(const struct ut_pairing *pairing, const struct record *record,
                             const struct ut_point *point)
{
    return record->state == OPEN && record->key == point->key &&
           ut_text_equal(load_name(&record->start, &pairing->start_bytes).text, point->name.text);
}

/* Some programs begin a queue label for each step and never end it. Left open, these would nest all
 * later work ever deeper. A label may well be nested in one of the same name, but not many times.
 * Returns whether `point` starts such a label, after giving up those of its name that are open. */
static bool never_ends(struct ut_pairing *pairing, const struct ut_point *point)
{
    const uint64_t name_hash =
        ut_hash_bytes(point->name.text.data, point->name.text.size, point->key);
    if (name_hash == pairing->unended_name_hash)
        return true;

    uint32_t first = pairing->open_count;
    while (first && is_same_interval(pairing, open_record(pairing, first - 1), point))
        first--;
    const uint32_t count = pairing->open_count - first;
    if (count < MAX_REPEATED_INTERVALS)
        return false;
    pairing->unended_name_hash = name_hash;
    for (uint32_t i = first; i < pairing->open_count; i++)
        close_record(pairing, i, UNENDED);
    remove_open(pairing, first, count);
    return true;
}

static void add_record(struct ut_pairing *pairing, const struct ut_point *point)
{
    enum state state = first_state(pairing, point);
    if (UT_UNLIKELY(point->role == U_TRACE_ROLE_INTERVAL) && state == OPEN &&
        never_ends(pairing, point))
        state = UNENDED;
    const bool opens = state == OPEN || state == UNCONFIRMED;
    if (!UT_ARRAY_RESERVE(pairing->records, pairing->capacity, pairing->count + 1)) {
        pairing->lost++;
        pairing->lost_starts += state == OPEN;
        return;
    }
    if (UT_UNLIKELY(opens && pairing->open_count == UT_PAIRING_MAX_OPEN))
        discard_outermost(pairing, UT_PAIRING_MAX_OPEN / 2, UNENDED);

    struct record *record = &pairing->records[pairing->count];
    record->key = point->key;
    record->start_ns = record->end_ns = point->time_ns;
    record->submission_id = point->submission_id;
    record->frame = point->frame;
    record->depth = pairing->open_count - pairing->unconfirmed_count;
    record->state = state;
    record->role = point->role;
    record->keeps_name = point->keeps_name;
    record->end = (struct half){0};
    record->damaged = !store_half(&record->start, &pairing->start_bytes, point);
    if (opens) {
        pairing->open[pairing->open_count++] = (uint32_t)pairing->count;
        pairing->unconfirmed_count += state == UNCONFIRMED;
        pairing->first_closed += pairing->first_closed == pairing->count;
    }
    pairing->count++;
}

static size_t memory_used(const struct ut_pairing *pairing)
{
    return pairing->count * sizeof(struct record) + pairing->start_bytes.size +
           pairing->end_bytes.size;
}

/* An unconfirmed start that has outlasted the range around it is most likely an instant. */
static bool may_be_inside_unconfirmed(const struct ut_pairing *pairing)
{
    for (uint32_t i = 0, depth = 0; i < pairing->open_count; i++) {
        const struct record *record = open_record(pairing, i);
        if (record->state == UNCONFIRMED && record->depth == depth)
            return true;
        depth += record->state == OPEN;
    }
    return false;
}

/* Leaves the closed ranges to be nested by their times. */
static void clear_depths(struct ut_pairing *pairing)
{
    for (size_t i = pairing->first_closed; i < pairing->count; i++) {
        if (pairing->records[i].state == RANGE)
            pairing->records[i].depth = UT_NO_DEPTH;
    }
}

/* Halves the memory in use. It first writes finished ranges early, and discards open ones last. */
static void make_room(struct ut_pairing *pairing)
{
    if (may_be_inside_unconfirmed(pairing))
        clear_depths(pairing);
    write_closed(pairing, true);
    if (memory_used(pairing) > pairing->memory_limit / 2)
        write_closed(pairing, false);
    while (memory_used(pairing) > pairing->memory_limit / 2) {
        discard_outermost(pairing, (pairing->open_count + 1) / 2, UNENDED);
        write_closed(pairing, false);
    }
}

void ut_pairing_add(struct ut_pairing *pairing, const struct ut_point *point)
{
    pairing->last_ns = point->time_ns;
    if (point->kind == UT_POINT_END)
        add_end(pairing, point);
    else
        add_record(pairing, point);
    if (UT_UNLIKELY(memory_used(pairing) > pairing->memory_limit))
        make_room(pairing);
}

bool ut_pairing_open_at(const struct ut_pairing *pairing, size_t index, struct ut_point *start)
{
    if (index >= pairing->open_count)
        return false;
    const struct record *record = open_record(pairing, index);
    start->key = record->key;
    start->name = load_name(&record->start, &pairing->start_bytes);
    start->origin = record->start.origin;
    return true;
}
