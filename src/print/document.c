#include "print/document.h"

#include <stdlib.h>

#include "base/digits.h"

/* A contributor that holds this much interrupts the frame owner, whose frame is then written in two
 * parts. */
#define MAX_HELD (8 << 20)

#define JSON_FRAME_END UT_TEXT("\n]}")
#define JSON_END UT_TEXT("\n]\n")

void ut_document_flush(struct ut_document *document)
{
    if (document->output)
        ut_output_write(document->output, document->pending, document->pending_size);
    document->pending_size = 0;
}

static void emit(struct ut_document *document, struct ut_text text)
{
    const bool is_worth_copying = text.size < UT_DOCUMENT_BLOCK / 2;
    if (!is_worth_copying || text.size > UT_DOCUMENT_BLOCK - document->pending_size)
        ut_document_flush(document);
    if (is_worth_copying) {
        memcpy(document->pending + document->pending_size, text.data, text.size);
        document->pending_size += text.size;
    } else if (document->output) {
        ut_output_write(document->output, text.data, text.size);
    }
}

static struct ut_text without_comma(struct ut_text text)
{
    return (struct ut_text){text.data + 1, text.size - 1};
}

/* `text` must start with a comma and then the opening of a frame. */
static void emit_frames(struct ut_document *document, struct ut_text text)
{
    emit(document, document->has_frames ? text : without_comma(text));
    document->has_frames = true;
}

static void emit_held(struct ut_document *document, struct ut_contributor *contributor)
{
    if (contributor->held.size)
        emit_frames(document, ut_bytes_text(&contributor->held));
    ut_bytes_fini(&contributor->held);
    if (contributor->in_frame)
        document->frame_owner = contributor;
}

/* With no frame owner: writes the frames that are complete, then lets a waiting contributor go on.
 */
static void pass_the_word(struct ut_document *document)
{
    struct ut_contributor *waiting = NULL;
    for (struct ut_contributor **link = &document->contributors, *contributor;
         (contributor = *link);) {
        if (!contributor->in_frame)
            emit_held(document, contributor);
        else if (contributor->held.size &&
                 (!waiting || contributor->held.size > waiting->held.size))
            waiting = contributor;
        if (!contributor->in_frame && contributor->has_left) {
            *link = contributor->next;
            free(contributor);
        } else {
            link = &contributor->next;
        }
    }
    if (waiting)
        emit_held(document, waiting);
}

static void end_open_frame(struct ut_document *document)
{
    emit(document, JSON_FRAME_END);
    document->frame_owner->in_frame = false;
    document->frame_owner = NULL;
}

/* Whether the contributor is to hold `size` more bytes, for which it then has room. If not, the
 * file is the contributor's to write. */
static bool must_hold(struct ut_document *document, struct ut_contributor *contributor, size_t size)
{
    if (!document->frame_owner || document->frame_owner == contributor)
        return false;
    /* This also reserves room for the frame's end, so that ending it cannot fail. */
    if (contributor->held.size + size < MAX_HELD &&
        ut_bytes_room(&contributor->held, size + JSON_FRAME_END.size))
        return true;
    end_open_frame(document);
    emit_held(document, contributor);
    return false;
}

static struct ut_text json_frame_start(char room[static 80],
                                       const struct ut_contributor *contributor, uint32_t frame)
{
    char *at = ut_digits_decimal(stpcpy(room, ",\n{\"frame\": "), frame);
    if (contributor->number)
        at = ut_digits_decimal(stpcpy(at, ", \"ctx\": "), contributor->number);
    return (struct ut_text){room, (size_t)(stpcpy(at, ", \"batches\": [") - room)};
}

static void add_json_batch(struct ut_document *document, struct ut_contributor *contributor,
                           uint32_t frame, struct ut_text text)
{
    char room[80];
    struct ut_text start = {0};
    if (!contributor->in_frame) {
        start = json_frame_start(room, contributor, frame);
        contributor->has_batch = false;
    }
    if (text.size && !contributor->has_batch) {
        text = without_comma(text);
        contributor->has_batch = true;
    }
    if (must_hold(document, contributor, start.size + text.size)) {
        ut_bytes_append(&contributor->held, start.data, start.size);
        ut_bytes_append(&contributor->held, text.data, text.size);
        return;
    }
    if (start.size)
        emit_frames(document, start);
    emit(document, text);
    document->frame_owner = contributor;
}

static void end_text_frame(struct ut_document *document, const struct ut_contributor *contributor)
{
    char line[80];
    char *at = ut_digits_decimal(stpcpy(line, "END OF FRAME "), contributor->frame);
    if (contributor->number)
        at = stpcpy(ut_digits_decimal(stpcpy(at, " (ctx "), contributor->number), ")");
    *at++ = '\n';
    emit(document, (struct ut_text){line, (size_t)(at - line)});
}

void ut_document_init(struct ut_document *document, enum ut_print_format format,
                      struct ut_output *output)
{
    document->format = format;
    document->output = output;
    if (format != UT_PRINT_TEXT)
        emit(document,
             format == UT_PRINT_CSV ? UT_TEXT("frame,batch,time_ns,event,\n") : UT_TEXT("["));
}

struct ut_contributor *ut_document_join(struct ut_document *document)
{
    struct ut_contributor *contributor = calloc(1, sizeof(*contributor));
    if (contributor) {
        contributor->number = document->contributor_count++;
        contributor->next = document->contributors;
        document->contributors = contributor;
    }
    return contributor;
}

void ut_document_add_batch(struct ut_document *document, struct ut_contributor *contributor,
                           uint32_t frame, struct ut_text text)
{
    if (frame != contributor->frame)
        ut_document_end_frame(document, contributor);
    if (document->format == UT_PRINT_JSON)
        add_json_batch(document, contributor, frame, text);
    else
        emit(document, text);
    contributor->frame = frame;
    contributor->in_frame = true;
}

void ut_document_end_frame(struct ut_document *document, struct ut_contributor *contributor)
{
    if (!contributor->in_frame)
        return;
    contributor->in_frame = false;
    if (document->format == UT_PRINT_TEXT) {
        end_text_frame(document, contributor);
    } else if (document->frame_owner == contributor) {
        end_open_frame(document);
        pass_the_word(document);
    } else if (document->format == UT_PRINT_JSON) {
        ut_bytes_append(&contributor->held, JSON_FRAME_END.data, JSON_FRAME_END.size);
    }
}

void ut_document_leave(struct ut_document *document, struct ut_contributor *contributor)
{
    ut_document_end_frame(document, contributor);
    contributor->has_left = true;
    if (!document->frame_owner)
        pass_the_word(document);
    ut_document_flush(document);
    if (!document->contributors && document->output && document->format == UT_PRINT_JSON)
        ut_output_write_trailer(document->output, JSON_END.data, JSON_END.size);
}

void ut_document_finish(struct ut_document *document)
{
    while (document->frame_owner)
        ut_document_end_frame(document, document->frame_owner);
    for (struct ut_contributor *contributor = document->contributors; contributor;
         contributor = contributor->next) {
        if (contributor->in_frame && document->format == UT_PRINT_TEXT)
            end_text_frame(document, contributor);
    }
    if (document->format == UT_PRINT_JSON)
        emit(document, JSON_END);
    ut_document_flush(document);
    ut_output_close(document->output);
    document->output = NULL;
}
