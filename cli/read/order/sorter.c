#include "read/order/sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "read/bounds.h"

#define RUN_READ_SIZE (UT_MIB / 16)

/* In the file, each record follows its entry. */
struct ut_sorter_entry {
    struct ut_sort_key moment;
    uint32_t offset, size;
};

struct ut_sorter_run {
    uint64_t at, end; /* the part of the file that is still to be read */
    struct ut_bytes buffer;
    size_t used;
};

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool refuse_for_file(struct ut_sorter *sorter)
{
    return ut_input_fail(sorter->input,
                         "can't sort the events in a temporary file in %s: %s; TMPDIR chooses "
                         "another folder",
                         temporary_folder(), strerror(errno));
}

static bool open_file(struct ut_sorter *sorter)
{
    char *path;
    if (asprintf(&path, "%s/utrace-XXXXXX", temporary_folder()) < 0)
        return ut_input_out_of_memory(sorter->input);
    int fd = mkostemp(path, O_CLOEXEC);
    sorter->file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w") : NULL;
    if (!sorter->file)
        refuse_for_file(sorter);
    if (!sorter->file && fd >= 0)
        close(fd);
    free(path);
    return sorter->file != NULL;
}

/* A merge sort, since it is stable, and nearly free for the stretches that are in order already,
 * as most of a trace is. `spare` holds half of the entries. */
static void sort_entries(struct ut_sorter_entry *entries, size_t count,
                         struct ut_sorter_entry *spare)
{
    size_t half = count / 2;
    if (half > 1)
        sort_entries(entries, half, spare);
    if (count - half > 1)
        sort_entries(entries + half, count - half, spare);

    struct ut_sorter_entry *right = entries + half, *to = right, *end = entries + count;
    while (to != entries && ut_sort_key_precedes(right->moment, to[-1].moment))
        to--;
    const struct ut_sorter_entry *left = spare, *left_end = spare + (right - to);
    if (left != left_end)
        memcpy(spare, to, (size_t)(right - to) * sizeof(*to));
    while (left != left_end)
        *to++ =
            right != end && ut_sort_key_precedes(right->moment, left->moment) ? *right++ : *left++;
}

static bool sort_in_memory(struct ut_sorter *sorter)
{
    if (!sorter->is_unsorted)
        return true;
    struct ut_sorter_entry *spare = malloc(sorter->count / 2 * sizeof(*spare));
    if (!spare)
        return ut_input_out_of_memory(sorter->input);
    sort_entries(sorter->entries, sorter->count, spare);
    free(spare);
    sorter->is_unsorted = false;
    return true;
}

static bool write_block(struct ut_sorter *sorter, struct ut_bytes *block)
{
    if (block->failed)
        return ut_input_out_of_memory(sorter->input);
    if (fwrite(block->data, 1, block->size, sorter->file) != block->size || fflush(sorter->file))
        return refuse_for_file(sorter);
    sorter->file_size += block->size;
    block->size = 0;
    return true;
}

static bool write_run(struct ut_sorter *sorter)
{
    if (!sort_in_memory(sorter) || (!sorter->file && !open_file(sorter)))
        return false;
    if (!UT_ARRAY_RESERVE(sorter->runs, sorter->run_capacity, sorter->run_count + 1))
        return ut_input_out_of_memory(sorter->input);

    struct ut_sorter_run *run = &sorter->runs[sorter->run_count++];
    struct ut_bytes block = {0};
    bool is_written = true;
    run->at = sorter->file_size;
    for (size_t i = 0; i < sorter->count && is_written; i++) {
        const struct ut_sorter_entry *entry = &sorter->entries[i];
        ut_bytes_append(&block, entry, sizeof(*entry));
        ut_bytes_append(&block, sorter->records.data + entry->offset, entry->size);
        if (block.size >= RUN_READ_SIZE || i + 1 == sorter->count)
            is_written = write_block(sorter, &block);
    }
    run->end = sorter->file_size;
    ut_bytes_fini(&block);
    sorter->count = sorter->records.size = 0;
    return is_written;
}

void *ut_sorter_add(struct ut_sorter *sorter, struct ut_sort_key moment, size_t size)
{
    const size_t memory = sorter->records.size + sorter->count * sizeof(*sorter->entries);
    if (UT_UNLIKELY(memory >= UT_SORTING_MEMORY) && !write_run(sorter))
        return NULL;
    size = UT_ALIGN(size, sizeof(uint64_t));
    char *room = ut_bytes_room(&sorter->records, size);
    if (!room || !UT_ARRAY_RESERVE(sorter->entries, sorter->capacity, sorter->count + 1)) {
        ut_input_out_of_memory(sorter->input);
        return NULL;
    }
    struct ut_sorter_entry *entry = &sorter->entries[sorter->count++];
    *entry = (struct ut_sorter_entry){moment, (uint32_t)sorter->records.size, (uint32_t)size};
    sorter->is_unsorted |= sorter->count > 1 && ut_sort_key_precedes(moment, entry[-1].moment);
    sorter->records.size += size;
    return room;
}

/* Makes `size` bytes of the run available from `used` on. */
static bool fill_run(struct ut_sorter *sorter, struct ut_sorter_run *run, size_t size)
{
    struct ut_bytes *buffer = &run->buffer;
    if (UT_LIKELY(buffer->size - run->used >= size))
        return true;
    buffer->size -= run->used;
    if (buffer->size)
        memmove(buffer->data, buffer->data + run->used, buffer->size);
    run->used = 0;

    const size_t wanted = (size_t)UT_MIN(UT_MAX(size, RUN_READ_SIZE), run->end - run->at);
    char *room = ut_bytes_room(buffer, wanted);
    if (!room)
        return ut_input_out_of_memory(sorter->input);
    errno = EIO;
    if (pread(fileno(sorter->file), room, wanted, (off_t)run->at) != (ssize_t)wanted)
        return refuse_for_file(sorter);
    buffer->size += wanted;
    run->at += wanted;
    return true;
}

static const struct ut_sorter_entry *head_of(const struct ut_sorter_run *run)
{
    return (const void *)(run->buffer.data + run->used);
}

/* Loads the run's next record. False at its end, and after a failure. */
static bool load_head(struct ut_sorter *sorter, struct ut_sorter_run *run)
{
    return (run->used < run->buffer.size || run->at < run->end) &&
           fill_run(sorter, run, sizeof(struct ut_sorter_entry)) &&
           fill_run(sorter, run, sizeof(struct ut_sorter_entry) + head_of(run)->size);
}

static void join_merge(struct ut_sorter *sorter, struct ut_sorter_run *run)
{
    const struct ut_heap_item item = {head_of(run)->moment, (uint64_t)(run - sorter->runs), run};
    if (!ut_heap_push(&sorter->merge, item))
        ut_input_out_of_memory(sorter->input);
}

static void start_reading(struct ut_sorter *sorter)
{
    sorter->is_reading = true;
    if (!sorter->file) {
        sort_in_memory(sorter);
        return;
    }
    if (!write_run(sorter))
        return;
    ut_bytes_fini(&sorter->records);
    free(sorter->entries);
    sorter->entries = NULL;
    for (size_t i = 0; i < sorter->run_count; i++) {
        if (load_head(sorter, &sorter->runs[i]))
            join_merge(sorter, &sorter->runs[i]);
    }
}

static const struct ut_sorter_entry *next_merged(struct ut_sorter *sorter)
{
    struct ut_heap *merge = &sorter->merge;
    struct ut_sorter_run *run = sorter->current_run;
    if (run)
        run->used += sizeof(struct ut_sorter_entry) + head_of(run)->size;
    if (run && load_head(sorter, run)) {
        if (!merge->count || ut_sort_key_precedes(head_of(run)->moment, merge->items[0].moment))
            return head_of(run);
        join_merge(sorter, run);
    }
    sorter->current_run = merge->count ? ut_heap_pop(merge).data : NULL;
    return sorter->current_run ? head_of(sorter->current_run) : NULL;
}

bool ut_sorter_next(struct ut_sorter *sorter, struct ut_sort_key *moment, struct ut_text *record)
{
    if (UT_UNLIKELY(!sorter->is_reading) && !sorter->input->failed)
        start_reading(sorter);
    if (sorter->input->failed || (!sorter->file && sorter->next == sorter->count))
        return false;
    const struct ut_sorter_entry *entry =
        sorter->file ? next_merged(sorter) : &sorter->entries[sorter->next++];
    if (!entry)
        return false;
    *moment = entry->moment;
    *record = (struct ut_text){sorter->file ? (const char *)(entry + 1)
                                            : sorter->records.data + entry->offset,
                               entry->size};
    return true;
}

void ut_sorter_fini(struct ut_sorter *sorter)
{
    if (sorter->file)
        (void)fclose(sorter->file);
    for (size_t i = 0; i < sorter->run_count; i++)
        ut_bytes_fini(&sorter->runs[i].buffer);
    free(sorter->runs);
    free(sorter->merge.items);
    free(sorter->entries);
    ut_bytes_fini(&sorter->records);
}
