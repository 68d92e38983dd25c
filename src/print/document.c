#include "print/document.h"

#include <stdlib.h>

#include "base/digits.h"

/* A voice that holds this much interrupts the speaker, whose frame is then written in two parts. */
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

/* `text` starts with a frame, and that with a comma. */
static void emit_frames(struct ut_document *document, struct ut_text text)
{
    emit(document, document->has_frames ? text : without_comma(text));
    document->has_frames = true;
}

static void emit_held(struct ut_document *document, struct ut_voice *voice)
{
    if (voice->held.size)
        emit_frames(document, ut_bytes_text(&voice->held));
    ut_bytes_fini(&voice->held);
    if (voice->in_frame)
        document->speaker = voice;
}

/* With no speaker: writes the frames that are complete, then lets a waiting voice go on. */
static void pass_the_word(struct ut_document *document)
{
    struct ut_voice *waiting = NULL;
    for (struct ut_voice **link = &document->voices, *voice; (voice = *link);) {
        if (!voice->in_frame)
            emit_held(document, voice);
        else if (voice->held.size && (!waiting || voice->held.size > waiting->held.size))
            waiting = voice;
        if (!voice->in_frame && voice->has_left) {
            *link = voice->next;
            free(voice);
        } else {
            link = &voice->next;
        }
    }
    if (waiting)
        emit_held(document, waiting);
}

static void end_speakers_frame(struct ut_document *document)
{
    emit(document, JSON_FRAME_END);
    document->speaker->in_frame = false;
    document->speaker = NULL;
}

/* Whether the voice is to hold `size` more bytes, for which it then has room. If not, the file is
 * the voice's to write. */
static bool must_hold(struct ut_document *document, struct ut_voice *voice, size_t size)
{
    if (!document->speaker || document->speaker == voice)
        return false;
    /* With room for the frame's end, that never fails. */
    if (voice->held.size + size < MAX_HELD &&
        ut_bytes_room(&voice->held, size + JSON_FRAME_END.size))
        return true;
    end_speakers_frame(document);
    emit_held(document, voice);
    return false;
}

static struct ut_text json_frame_start(char room[static 80], const struct ut_voice *voice,
                                       uint32_t frame)
{
    char *at = ut_digits_decimal(stpcpy(room, ",\n{\"frame\": "), frame);
    if (voice->number)
        at = ut_digits_decimal(stpcpy(at, ", \"ctx\": "), voice->number);
    return (struct ut_text){room, (size_t)(stpcpy(at, ", \"batches\": [") - room)};
}

static void add_json_batch(struct ut_document *document, struct ut_voice *voice, uint32_t frame,
                           struct ut_text text)
{
    char room[80];
    struct ut_text start = {0};
    if (!voice->in_frame) {
        start = json_frame_start(room, voice, frame);
        voice->has_batch = false;
    }
    if (text.size && !voice->has_batch) {
        text = without_comma(text);
        voice->has_batch = true;
    }
    if (must_hold(document, voice, start.size + text.size)) {
        ut_bytes_append(&voice->held, start.data, start.size);
        ut_bytes_append(&voice->held, text.data, text.size);
        return;
    }
    if (start.size)
        emit_frames(document, start);
    emit(document, text);
    document->speaker = voice;
}

static void end_text_frame(struct ut_document *document, const struct ut_voice *voice)
{
    char line[80];
    char *at = ut_digits_decimal(stpcpy(line, "END OF FRAME "), voice->frame);
    if (voice->number)
        at = stpcpy(ut_digits_decimal(stpcpy(at, " (ctx "), voice->number), ")");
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

struct ut_voice *ut_document_join(struct ut_document *document)
{
    struct ut_voice *voice = calloc(1, sizeof(*voice));
    if (voice) {
        voice->number = document->voice_count++;
        voice->next = document->voices;
        document->voices = voice;
    }
    return voice;
}

void ut_document_add_batch(struct ut_document *document, struct ut_voice *voice, uint32_t frame,
                           struct ut_text text)
{
    if (frame != voice->frame)
        ut_document_end_frame(document, voice);
    if (document->format == UT_PRINT_JSON)
        add_json_batch(document, voice, frame, text);
    else
        emit(document, text);
    voice->frame = frame;
    voice->in_frame = true;
}

void ut_document_end_frame(struct ut_document *document, struct ut_voice *voice)
{
    if (!voice->in_frame)
        return;
    voice->in_frame = false;
    if (document->format == UT_PRINT_TEXT) {
        end_text_frame(document, voice);
    } else if (document->speaker == voice) {
        end_speakers_frame(document);
        pass_the_word(document);
    } else if (document->format == UT_PRINT_JSON) {
        ut_bytes_append(&voice->held, JSON_FRAME_END.data, JSON_FRAME_END.size);
    }
}

void ut_document_leave(struct ut_document *document, struct ut_voice *voice)
{
    ut_document_end_frame(document, voice);
    voice->has_left = true;
    if (!document->speaker)
        pass_the_word(document);
    ut_document_flush(document);
    if (!document->voices && document->output && document->format == UT_PRINT_JSON)
        ut_output_write_trailer(document->output, JSON_END.data, JSON_END.size);
}

void ut_document_finish(struct ut_document *document)
{
    while (document->speaker)
        ut_document_end_frame(document, document->speaker);
    for (struct ut_voice *voice = document->voices; voice; voice = voice->next) {
        if (voice->in_frame && document->format == UT_PRINT_TEXT)
            end_text_frame(document, voice);
    }
    if (document->format == UT_PRINT_JSON)
        emit(document, JSON_END);
    ut_document_flush(document);
    ut_output_close(document->output);
    document->output = NULL;
}
