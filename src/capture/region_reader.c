#include "capture/region_reader.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/copy_number.h"
#include "base/log.h"
#include "capture/decoder.h"

#define NAME_REFRESH_NS (200 * UT_NS_PER_MS)

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    MAX_BACKLOG_GROWTH = 16,
    MAX_CHUNKS_AHEAD = 128,
    PASSES_AHEAD = 16,
    CHUNKS_PER_FAULT_IN = 32
};

struct position {
    uint32_t offset; /* 0 before the chunk's first read */
    bool damaged;
    struct ut_thread_record writer;
};

struct waiting_chunk {
    uint32_t age; /* how many chunks have been opened since */
    uint32_t index;
};

struct ut_region_reader {
    struct ut_region region;
    unsigned reader_bit;
    enum ut_tick_source counter;
    int pid;
    struct ut_decoder decoder;
    uint64_t dropped, names_due_ns;
    uint32_t faulted_in, chunks_ahead;
    bool reported_damage;
    struct position *positions; /* by chunk */
    struct waiting_chunk *waiting;
    size_t tables_size;
};

/* The tables get pages of their own, so that only the entries of chunks in use take memory. */
static bool make_tables(struct ut_region_reader *reader, uint32_t chunk_count)
{
    reader->tables_size = chunk_count * (sizeof(*reader->positions) + sizeof(*reader->waiting));
    void *tables =
        mmap(NULL, reader->tables_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tables == MAP_FAILED)
        return false;
    madvise(tables, reader->tables_size, MADV_NOHUGEPAGE);
    reader->positions = tables;
    reader->waiting = (struct waiting_chunk *)(reader->positions + chunk_count);
    return true;
}

struct ut_region_reader *ut_region_reader_create(const struct ut_region *region,
                                                 unsigned reader_bit, int pid,
                                                 struct ut_stream *stream)
{
    ut_stream_sample_clocks(stream);
    uint32_t counter = region->header->counter;
    uint32_t magic = region->header->magic;
    if ((magic != UT_REGION_MAGIC && magic != UT_REGION_MAGIC_V0_1) ||
        (counter != UT_TICKS_BOOT_NS && counter != stream->counter)) {
        ut_log("process %d is left out: it has another version of utrace, or another processor's "
               "clock",
               pid);
        return NULL;
    }

    struct ut_region_reader *reader = calloc(1, sizeof(*reader));
    if (!reader || !make_tables(reader, region->chunk_count)) {
        ut_log("cannot trace process %d: out of memory", pid);
        free(reader);
        return NULL;
    }
    reader->region = *region;
    reader->reader_bit = reader_bit;
    reader->counter = (enum ut_tick_source)counter;
    reader->pid = pid;
    ut_decoder_init(&reader->decoder, &reader->region, stream,
                    counter == UT_TICKS_BOOT_NS ? &stream->boot_clock : &stream->counter_clock);
    return reader;
}

static int oldest_first(const void *a, const void *b)
{
    uint32_t left = ((const struct waiting_chunk *)a)->age,
             right = ((const struct waiting_chunk *)b)->age;
    return (left < right) - (left > right);
}

/* Lists the chunks that this reader has not finished, oldest first, so that each thread's records
 * are read in order. A chunk that is opened during the scan is left for the next pass, because the
 * scan may already have passed that thread's previous chunk. A thread opens a chunk only after its
 * last write to the previous one, so the chunks with older numbers are safe. */
static size_t list_waiting(struct ut_region_reader *reader)
{
    const struct ut_region *region = &reader->region;
    uint32_t next_sequence = atomic_load(&region->header->next_sequence);
    uint32_t touched = atomic_load(&region->header->chunks_touched);
    size_t count = 0;
    for (uint32_t index = 0; index < UT_MIN(touched, region->chunk_count); index++) {
        if (!(atomic_load(&region->states[index]) & reader->reader_bit))
            continue;
        uint32_t age = next_sequence - ut_region_chunk(region, index)->sequence;
        if ((int32_t)age > 0)
            reader->waiting[count++] = (struct waiting_chunk){age, index};
    }
    qsort(reader->waiting, count, sizeof(*reader->waiting), oldest_first);
    return count;
}

static void skip_damage(struct ut_region_reader *reader, struct position *position)
{
    position->damaged = true;
    reader->decoder.lost++;
    if (!reader->reported_damage)
        ut_log("process %d has overwritten its trace buffer; some events are lost", reader->pid);
    reader->reported_damage = true;
}

static size_t read_chunk(struct ut_region_reader *reader, uint32_t index)
{
    const struct ut_chunk *chunk = ut_region_chunk(&reader->region, index);
    struct position *position = &reader->positions[index];
    /* The state is read first: if the chunk is closed, the size that is read next is final. */
    bool open = atomic_load(&reader->region.states[index]) & UT_CHUNK_OPEN;
    uint32_t used = __atomic_load_n(&chunk->inline_part.used, __ATOMIC_ACQUIRE);

    uint32_t from = UT_MAX(position->offset, sizeof(*chunk));
    size_t size = 0;
    if (!position->damaged && used != from) {
        bool is_valid = used > from && used <= UT_CHUNK_SIZE && used % 8 == 0;
        if (is_valid) {
            /* The decoder gets a copy, which the program cannot change between a check and a
             * use. */
            size = used - from;
            void *copy = reader->decoder.tracks.stream->chunk_copy;
            memcpy(copy, (const char *)chunk + from, size);
            ut_stream_sample_clocks(reader->decoder.tracks.stream);
            is_valid =
                ut_decoder_run(&reader->decoder, (struct ut_text){copy, size}, &position->writer);
        }
        if (!is_valid)
            skip_damage(reader, position);
        position->offset = used;
    }
    if (!open) {
        *position = (struct position){0};
        ut_region_release(&reader->region, index, reader->reader_bit);
    }
    return size;
}

static bool write_losses(struct ut_region_reader *reader)
{
    uint64_t dropped = atomic_load(&reader->region.header->dropped);
    uint64_t count =
        reader->decoder.lost + (dropped > reader->dropped ? dropped - reader->dropped : 0);
    reader->dropped = dropped;
    reader->decoder.lost = 0;
    const struct ut_tracks *tracks = &reader->decoder.tracks;
    if (count)
        ut_stream_write(tracks->stream, &(struct ut_event){.type = UT_EVENT_LOSS,
                                                           .track = &tracks->process,
                                                           .time_ns = ut_boot_ns(),
                                                           .count = count});
    return count > 0;
}

/* The first write to a page costs a page fault. The reader takes those faults, ahead of the
 * program. How far ahead follows the most that one pass has read, so a process that traces little
 * costs little. */
static void fault_in_ahead(struct ut_region_reader *reader, size_t size_read)
{
    const size_t ahead = UT_MIN(size_read / UT_CHUNK_SIZE * PASSES_AHEAD, MAX_CHUNKS_AHEAD);
    reader->chunks_ahead = UT_MAX(reader->chunks_ahead, (uint32_t)ahead);
    if (!reader->chunks_ahead)
        return;
    const struct ut_region *region = &reader->region;
    uint32_t touched = atomic_load(&region->header->chunks_touched);
    uint32_t wanted = UT_MIN(touched, region->chunk_count) + reader->chunks_ahead;
    wanted = UT_MIN(UT_MIN(wanted, region->chunk_count), reader->faulted_in + CHUNKS_PER_FAULT_IN);
    if (wanted <= reader->faulted_in)
        return;
    madvise(ut_region_chunk(region, reader->faulted_in),
            (size_t)(wanted - reader->faulted_in) * UT_CHUNK_SIZE, MADV_POPULATE_WRITE);
    reader->faulted_in = wanted;
}

static size_t count_closed(const struct ut_region_reader *reader, size_t waiting_count)
{
    size_t count = 0;
    for (size_t i = 0; i < waiting_count; i++)
        count += !(atomic_load(&reader->region.states[reader->waiting[i].index]) & UT_CHUNK_OPEN);
    return count;
}

/* Reads the chunks that are waiting now. The sink is told of a backlog long before the buffer is
 * full: when a sixteenth of it is waiting, or once the program has gained a few chunks on us. */
static size_t read_waiting(struct ut_region_reader *reader)
{
    const atomic_uint *next_sequence = &reader->region.header->next_sequence;
    struct ut_sink *sink = reader->decoder.tracks.stream->sink;
    const uint32_t first_sequence = atomic_load(next_sequence);
    const size_t count = list_waiting(reader), at_first = count_closed(reader, count);
    const size_t limit = UT_MIN(reader->region.chunk_count / 16, at_first + MAX_BACKLOG_GROWTH);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t opened = atomic_load(next_sequence) - first_sequence;
        /* The closed chunks that are still unread number at_first + opened - i. */
        if (sink->note_backlog && (uint64_t)at_first + opened > limit + i)
            sink->note_backlog(sink);
        size += read_chunk(reader, reader->waiting[i].index);
    }
    return size;
}

size_t ut_region_reader_read(struct ut_region_reader *reader)
{
    const uint64_t pass_start = ut_ticks_stamp(reader->counter);
    size_t size = read_waiting(reader);
    size += ut_decoder_end_pass(&reader->decoder, pass_start);
    fault_in_ahead(reader, size);

    uint64_t now = ut_boot_ns();
    if (now >= reader->names_due_ns) {
        reader->names_due_ns = now + NAME_REFRESH_NS;
        ut_tracks_refresh_names(&reader->decoder.tracks, reader->pid, false);
    }
    return size + write_losses(reader);
}

void ut_region_reader_note_other_copy(struct ut_region_reader *reader)
{
    if (reader->region.header->magic == UT_REGION_MAGIC_V0_1)
        reader->decoder.submission_offset = UT_UNNUMBERED_COPY * UT_SUBMISSION_IDS_PER_COPY;
}

void ut_region_reader_refresh_names(struct ut_region_reader *reader)
{
    ut_tracks_refresh_names(&reader->decoder.tracks, reader->pid, true);
}

void ut_region_reader_destroy(struct ut_region_reader *reader)
{
    if (!reader)
        return;
    ut_decoder_fini(&reader->decoder);
    munmap(reader->positions, reader->tables_size);
    free(reader);
}
