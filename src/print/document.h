/* The content of a print file that several contexts may write. Not thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/output.h"
#include "print/print_format.h"

#define UT_DOCUMENT_BLOCK (64 * 1024)

/* A context that writes to the document. The document frees it. */
struct ut_contributor {
    struct ut_contributor *next;
    unsigned number; /* counts from 0 in each document */
    uint32_t frame;
    bool in_frame, has_left;
    bool has_batch;       /* in the open JSON frame, so the next one needs a comma */
    struct ut_bytes held; /* JSON that waits for the frame owner's frame to end */
};

/* Zero it, then call ut_document_init(). */
struct ut_document {
    enum ut_print_format format;
    struct ut_output *output; /* NULL once it is finished; what comes later is discarded */
    struct ut_contributor *contributors;
    struct ut_contributor *frame_owner; /* whose JSON frame is open in the file */
    unsigned contributor_count;
    bool has_frames;
    size_t pending_size;
    char pending[UT_DOCUMENT_BLOCK];
};

/* Takes over `output`. */
void ut_document_init(struct ut_document *document, enum ut_print_format format,
                      struct ut_output *output);

/* NULL when memory runs out. */
struct ut_contributor *ut_document_join(struct ut_document *document);

/* Takes the whole text of a batch. In JSON it starts with a comma. */
void ut_document_add_batch(struct ut_document *document, struct ut_contributor *contributor,
                           uint32_t frame, struct ut_text text);

/* Does nothing where the contributor has no open frame. */
void ut_document_end_frame(struct ut_document *document, struct ut_contributor *contributor);

/* Ends the contributor's frame, and its use. With no contributor left, a regular file is valid as
 * it stands. */
void ut_document_leave(struct ut_document *document, struct ut_contributor *contributor);

void ut_document_flush(struct ut_document *document);

/* Ends every frame and the document, and closes the output. Contributors stay valid until they
 * leave. */
void ut_document_finish(struct ut_document *document);
