#include "perfetto/file.h"

#include <stdlib.h>

#include "base/macros.h"
#include "perfetto/encoder.h"

/* Their ids fit two bytes. */
#define MAX_SEQUENCES 16000

struct file {
    struct ut_transport transport;
    struct ut_output *output;
};

static ssize_t file_write(struct ut_transport *transport, struct ut_text packets, bool is_flush)
{
    (void)is_flush;
    struct file *file = UT_CONTAINER_OF(transport, struct file, transport);
    int error = ut_output_write(file->output, packets.data, packets.size);
    return error ? error : (ssize_t)packets.size;
}

static int file_close(struct ut_transport *transport)
{
    struct file *file = UT_CONTAINER_OF(transport, struct file, transport);
    int error = ut_output_close(file->output);
    free(file);
    return error;
}

struct ut_sink *ut_perfetto_file_create(struct ut_output *output)
{
    struct file *file = malloc(sizeof(*file));
    if (!file) {
        ut_output_close(output);
        return NULL;
    }
    *file = (struct file){
        .transport = {.write = file_write, .close = file_close, .max_sequences = MAX_SEQUENCES},
        .output = output,
    };
    return ut_encoder_create(&file->transport);
}
