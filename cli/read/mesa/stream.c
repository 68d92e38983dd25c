#include "read/mesa/stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "read/names.h"
#include "read/scan.h"

/* The print formats name no process, and Perfetto takes pid 0 for the kernel's idle task. */
#define STAND_IN_PID 1

/* The memory limit of the n-th context is this divided by n, which keeps their sum small. */
#define BATCH_MEMORY (8 * UT_MIB)
#define MAX_UNTIMED 1024
#define MAX_HELD_FRAMES 16

struct ut_mesa_context {
    struct ut_track track;
    char name[32];
    struct ut_pairing *pairing;
    struct ut_mesa_place place;
    bool frame_is_open, batch_has_time;
    uint64_t last_ns, frame_end_ns;
    uint64_t last_use; /* counted in switches between contexts */

    /* Set while the frame has a start for whose name no end has been seen. It may be an instant, or
     * a range around what follows, so the frame's ranges are held back until that is known. An
     * outermost start holds them for up to MAX_HELD_FRAMES. */
    bool holds_ranges;
    unsigned held_frame_count;

    /* A timestamp of 0 was never written, and normally repeats the previous one. At the start of a
     * batch, idle time lies in between, so these events wait here and take the next timestamp
     * instead. */
    struct ut_point *untimed;
    size_t untimed_count, untimed_capacity;
};

static void free_context(struct ut_mesa_context *context)
{
    ut_pairing_destroy(context->pairing);
    free(context->untimed);
    free(context);
}

static void release_untimed(struct ut_mesa_context *context)
{
    for (size_t i = 0; i < context->untimed_count; i++) {
        context->untimed[i].time_ns = context->last_ns;
        ut_pairing_add(context->pairing, &context->untimed[i]);
    }
    /* A range from 0 to a real time would be as long as the GPU has been on. */
    if (context->untimed_count && context->last_ns == 0)
        ut_pairing_finish(context->pairing, UT_EVENT_UNMATCHED);
    context->untimed_count = 0;
}

static void hold_untimed(struct ut_mesa_stream *stream, struct ut_mesa_context *context,
                         struct ut_point point)
{
    if (context->untimed_count == MAX_UNTIMED)
        release_untimed(context);
    if (!UT_ARRAY_RESERVE(context->untimed, context->untimed_capacity,
                          context->untimed_count + 1)) {
        ut_input_out_of_memory(stream->job->input);
        return;
    }
    /* Only the table's texts outlive the line. */
    if (point.name.id)
        point.name.text = ut_intern_text(&stream->tracepoints.event_names, point.name.id);
    else if (point.name.text.size)
        point.name.text = UT_TEXT("annotation");
    point.arg_count = 0;
    context->untimed[context->untimed_count++] = point;
}

static void end_batch(struct ut_mesa_context *context)
{
    release_untimed(context);
    if (!context->holds_ranges)
        ut_pairing_end_batch(context->pairing);
    context->batch_has_time = false;
}

static bool keeps_holding(const struct ut_mesa_stream *stream, struct ut_mesa_context *context)
{
    struct ut_point outermost;
    if (ut_pairing_open_at(context->pairing, 0, &outermost) &&
        !stream->tracepoints.has_end[outermost.key])
        return context->held_frame_count++ < MAX_HELD_FRAMES;
    context->held_frame_count = 0;
    return false;
}

static void end_frame(struct ut_mesa_stream *stream, struct ut_mesa_context *context)
{
    context->holds_ranges = keeps_holding(stream, context);
    end_batch(context);
    if (!context->frame_is_open)
        return;
    struct ut_event frame = {
        .type = UT_EVENT_FRAME,
        .track = &context->track,
        .time_ns = UT_MAX(context->frame_end_ns, context->last_ns),
        .frame = context->place.frame,
    };
    stream->job->sink->write(stream->job->sink, &frame);
    context->frame_is_open = false;
    context->frame_end_ns = 0;
}

static struct ut_mesa_context *add_context(struct ut_mesa_stream *stream, uint64_t number,
                                           uint32_t index)
{
    struct ut_mesa_context *context = calloc(1, sizeof(*context));
    if (!context)
        return NULL;
    snprintf(context->name, sizeof(context->name), "context %" PRIu64, number);
    context->place.context = number;
    context->track = (struct ut_track){
        .index = index,
        .kind = UT_TRACK_QUEUE,
        .uuid = ut_hash_number(++stream->contexts_added + 1),
        .process_uuid = ut_hash_number(1),
        .pid = STAND_IN_PID,
        .name = ut_text_of(context->name),
        .process_name = UT_TEXT("Mesa trace"),
    };
    context->pairing =
        ut_pairing_create(stream->job->sink, &context->track, BATCH_MEMORY / (index + 1));
    if (context->pairing && ut_map_put(&stream->contexts, number, context))
        return context;
    free_context(context);
    return NULL;
}

static void end_context(struct ut_mesa_stream *stream, struct ut_mesa_context *context)
{
    struct ut_sink *sink = stream->job->sink;
    release_untimed(context);
    ut_pairing_finish(context->pairing, UT_EVENT_UNMATCHED);
    end_frame(stream, context);
    sink->write(sink, &(struct ut_event){.type = UT_EVENT_TRACK_END, .track = &context->track});
    free_context(context);
}

/* A program may create and destroy any number of contexts, and its trace does not say when one is
 * gone. Returns the index of the track that was ended. */
static uint32_t end_stalest_context(struct ut_mesa_stream *stream)
{
    struct ut_mesa_context *stalest = stream->last_context;
    for (size_t i = 0; i < stream->contexts.capacity; i++) {
        struct ut_mesa_context *context = stream->contexts.slots[i].value;
        if (context && (!stalest || context->last_use < stalest->last_use))
            stalest = context;
    }
    const uint32_t index = stalest ? stalest->track.index : 0;
    if (stalest)
        end_context(stream, ut_map_remove(&stream->contexts, stalest->place.context));
    return index;
}

static struct ut_mesa_context *context_of(struct ut_mesa_stream *stream, uint64_t number)
{
    struct ut_mesa_context *context = stream->last_context;
    if (UT_LIKELY(context && context->place.context == number))
        return context;

    context = ut_map_get(&stream->contexts, number);
    if (!context) {
        const size_t count = stream->contexts.count;
        context =
            add_context(stream, number,
                        count == UT_LIMIT_CONTEXTS ? end_stalest_context(stream) : (uint32_t)count);
    }
    if (context)
        context->last_use = ++stream->context_switches;
    else
        ut_input_out_of_memory(stream->job->input);
    return stream->last_context = context;
}

void ut_mesa_end_frame(struct ut_mesa_stream *stream, uint64_t number)
{
    struct ut_mesa_context *context = ut_map_get(&stream->contexts, number);
    if (context)
        end_frame(stream, context);
}

static void move_to(struct ut_mesa_stream *stream, struct ut_mesa_context *context,
                    const struct ut_mesa_place *place)
{
    if (place->frame != context->place.frame)
        end_frame(stream, context);
    else
        end_batch(context);
    context->place = *place;
}

void ut_mesa_add_piece(struct ut_mesa_stream *stream, struct ut_text piece)
{
    struct ut_text value = piece;
    ut_skip_blanks(&value);
    struct ut_text name = ut_take_identifier(&value);
    /* One printed string may look like any number of arguments. A start and an end share the limit.
     */
    if (name.size && ut_take_char(&value, '=') && stream->args.count < UT_LIMIT_ARGS / 2) {
        ut_arg_list_add(&stream->args, name, value);
    } else if (stream->args.count) {
        ut_arg_list_extend(&stream->args, UT_TEXT(","));
        ut_arg_list_extend(&stream->args, piece);
    } else if (ut_trim(piece).size) {
        ut_skip_blanks(&piece);
        ut_arg_list_add(&stream->args, UT_TEXT("unstructured"), piece);
    }
}

/* Drivers call the string `str`. Failing that, it is the first value that is no number. */
static struct ut_text label_of(const struct ut_arg_list *list)
{
    struct ut_text label = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct ut_text value = list->args[i].value, rest = value;
        ut_skip_any(&rest, "-.0123456789");
        if (ut_text_equal(list->args[i].name, UT_TEXT("str")))
            return value;
        if (!label.size && rest.size && !ut_starts_with(value, UT_TEXT("0x")))
            label = value;
    }
    return label;
}

static void attach_args(struct ut_mesa_stream *stream, const struct ut_mesa_tracepoint *tracepoint,
                        struct ut_point *point)
{
    if (!ut_arg_list_finish(&stream->args, stream->job->input))
        return;
    struct ut_text label = tracepoint->is_annotation ? label_of(&stream->args) : UT_TEXT("");
    if (label.size)
        point->name = ut_name_of(&stream->tracepoints.event_names, label);
    if (ut_mesa_passes_args_on(stream, tracepoint)) {
        point->args = stream->args.args;
        point->arg_count = (uint32_t)stream->args.count;
    }
    ut_arg_list_clear(&stream->args);
}

static void set_point(struct ut_point *point, const struct ut_mesa_tracepoints *tracepoints,
                      const struct ut_mesa_tracepoint *tracepoint)
{
    bool surely_starts =
        tracepoint->kind == UT_POINT_START_OR_INSTANT && tracepoints->has_end[tracepoint->key];
    point->kind = surely_starts ? UT_POINT_START : tracepoint->kind;
    point->key = tracepoint->key;
    point->name = tracepoint->name;
    point->role = tracepoint->role;
    point->abandons = tracepoint->abandons;
    point->arg_count = 0;
}

void ut_mesa_add(struct ut_mesa_stream *stream, const struct ut_mesa_tracepoint *tracepoint,
                 const struct ut_mesa_place *place, uint64_t time_ns)
{
    struct ut_mesa_context *context = context_of(stream, place->context);
    if (!context)
        return;
    if (place->batch != context->place.batch || place->frame != context->place.frame)
        move_to(stream, context, place);
    context->frame_is_open = true;

    struct ut_point *point = &stream->point;
    set_point(point, &stream->tracepoints, tracepoint);
    point->time_ns = time_ns ? time_ns : context->last_ns;
    point->frame = place->frame;
    context->holds_ranges |= point->kind == UT_POINT_START_OR_INSTANT;
    if (stream->args.count || stream->args.texts.failed)
        attach_args(stream, tracepoint, point);

    if (UT_UNLIKELY(!time_ns && !context->batch_has_time)) {
        hold_untimed(stream, context, *point);
        return;
    }
    context->last_ns = point->time_ns;
    context->frame_end_ns = UT_MAX(context->frame_end_ns, point->time_ns);
    if (!context->batch_has_time) {
        context->batch_has_time = true;
        release_untimed(context);
    }
    ut_pairing_add(context->pairing, point);
}

void ut_mesa_stream_fini(struct ut_mesa_stream *stream)
{
    for (size_t i = 0; i < stream->contexts.capacity; i++) {
        if (stream->contexts.slots[i].value)
            end_context(stream, stream->contexts.slots[i].value);
    }
    ut_map_fini(&stream->contexts);
    ut_mesa_tracepoints_fini(&stream->tracepoints);
    ut_arg_list_fini(&stream->args);
}
