#include "report/shorten.h"

#include "analysis/memory.h"

#define TITLE_COLUMNS 90

static size_t character_start(struct ut_text text, size_t offset)
{
    for (int i = 0; i < 3 && offset && (text.data[offset] & 0xc0) == 0x80; i++)
        offset--;
    return offset;
}

void ut_append_shortened(struct ut_bytes *out, struct ut_text text, size_t limit,
                         void (*escape)(struct ut_bytes *out, struct ut_text text))
{
    if (text.size > limit) {
        size_t tail = character_start(text, text.size - limit / 3);
        escape(out, (struct ut_text){text.data, character_start(text, limit / 2)});
        ut_bytes_append(out, "...", 3);
        text = (struct ut_text){text.data + tail, text.size - tail};
    }
    escape(out, text);
    if (out->failed)
        ut_out_of_memory();
}

static const char *next_part(const char *at, const char *end)
{
    const char *separator = memmem(at, (size_t)(end - at), " > ", 3);
    return separator ? separator + 3 : NULL;
}

struct ut_text ut_inner_parts(struct ut_text title)
{
    while (title.size > TITLE_COLUMNS) {
        const char *end = title.data + title.size, *inner = next_part(title.data, end);
        if (!inner || !next_part(inner, end))
            break;
        title = (struct ut_text){inner, (size_t)(end - inner)};
    }
    return title;
}
