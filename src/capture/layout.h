/* The region: the memory that a program's threads write records into and that a reader reads,
 * perhaps from another process. Start here to read this folder.
 *
 *     header | chunk states | sites | chunks
 *
 * A thread owns one chunk at a time and appends records to it. A site is a name that is stored
 * once, so that records can refer to it by number. Readers never follow an address that is in the
 * region, and it is the same for 32-bit and 64-bit programs.
 *
 * It has at most two readers: the drain, which is a thread in the program, and `utrace record`.
 * Each has a bit in every chunk's state, and keeps its own position in each chunk.
 *
 *     writing:  inline path, writer.h -> thread_chunk.h -> buffer.h -> the region
 *     reading:  the region -> region_reader.h -> decoder.h -> scopes.h, tracks.h -> stream.h ->
 * sink control:  session.h -> destinations.h -> drain.h, recorder_link.h
 *
 * The decoder uses description.h and sites.h for names, deferred.h and fibers.h for fibers,
 * scope_stack.h for pairing, and ticks.h for time. state.h switches the inline path on and off. */
#pragma once

#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include <utrace/cpu.h>

#include "base/macros.h"
#include "base/text.h"
#include "base/thread.h"

/* A reader refuses a number that it does not know. The first release's layout is a subset of
 * today's, so a program with a static copy of that release can still be recorded. */
#define UT_REGION_MAGIC 0x32627475u      /* "utb2" */
#define UT_REGION_MAGIC_V0_1 0x31627475u /* "utb1" */

enum {
    UT_CHUNK_SIZE = U_TRACE_CHUNK_SIZE_,
    UT_MAX_RECORD = 8192,
    UT_MIN_REGION_SIZE = 8 * UT_CHUNK_SIZE,
    UT_MAX_REGION_SIZE = 1 << 30,
    UT_THREAD_NAME_SIZE = 16,
};

/* A chunk's state is these bits; 0 is free. */
enum {
    UT_CHUNK_OPEN = 1 << 0, /* a thread may still append */
    UT_READER_LOCAL = 1 << 1,
    UT_READER_RECORDER = 1 << 2,
};

/* What the ticks in a record count. */
enum ut_tick_source {
    UT_TICKS_BOOT_NS,
    UT_TICKS_TSC,
    UT_TICKS_ARM
};

struct ut_region_header {
    uint32_t magic;
    uint32_t counter;
    int32_t pid;
    uint32_t image; /* identifies the program in this process; changes with exec */
    uint32_t copy;  /* random; tells the regions of one process apart */
    atomic_uint sites_used;
    atomic_uint snapshot_requests; /* `utrace record --last` polls this */
    atomic_uint exited_normally;   /* it called exit(), or unloaded the library */
    char process_name[96];

    alignas(64) atomic_uint next_sequence; /* for the next chunk that is opened; wraps */
    atomic_uint chunks_touched;            /* no chunk from this index on was ever used */
    alignas(64) atomic_uint chunks_freed;  /* counts chunks that became free */
    atomic_uint switch_site;               /* where the table of switches is, or 0 */
    atomic_uint control_requests;          /* a futex that wakes the thread of control.h */
    alignas(64) _Atomic uint64_t dropped;
};
static_assert(sizeof(struct ut_region_header) == 320, "one layout for all programs");

/* Where the parts lie in a mapping. All of it is computed from the mapping's size, so a reader does
 * not depend on anything that the program could have overwritten. */
struct ut_region {
    struct ut_region_header *header;
    atomic_uchar *states;
    char *sites, *chunks;
    size_t size;
    uint32_t sites_size, chunk_count;
};

static inline struct ut_region ut_region_at(void *memory, size_t size)
{
    /* One state byte for each block follows the header, and the sites get 1/32 of the region. Both
     * are rounded up to whole blocks. */
    size_t blocks = size / UT_CHUNK_SIZE;
    size_t state_blocks = (sizeof(struct ut_region_header) + blocks) / UT_CHUNK_SIZE + 1;
    size_t site_blocks = blocks / 32 + 1;
    return (struct ut_region){
        .header = memory,
        .states = (atomic_uchar *)memory + sizeof(struct ut_region_header),
        .sites = (char *)memory + state_blocks * UT_CHUNK_SIZE,
        .chunks = (char *)memory + (state_blocks + site_blocks) * UT_CHUNK_SIZE,
        .size = size,
        .sites_size = (uint32_t)(site_blocks * UT_CHUNK_SIZE),
        .chunk_count = (uint32_t)(blocks - state_blocks - site_blocks),
    };
}

struct ut_chunk {
    struct u_trace_chunk inline_part;
    uint32_t sequence; /* chunks are read in this order, which is the order of opening */
    uint32_t readers;  /* the UT_READER_ bits that it was opened for */
};

static inline struct ut_chunk *ut_region_chunk(const struct ut_region *region, uint32_t index)
{
    return (struct ut_chunk *)(void *)(region->chunks + (size_t)index * UT_CHUNK_SIZE);
}

/* Clears one bit of a chunk's state. Whoever clears the last one frees it. */
static inline void ut_region_release(const struct ut_region *region, uint32_t index, unsigned bit)
{
    if (atomic_fetch_and(&region->states[index], (unsigned char)~bit) == bit)
        atomic_fetch_add(&region->header->chunks_freed, 1);
}

/* A site is two NUL-terminated strings, the group and the name, at UT_SITE_ALIGN * (id - 1). */
enum {
    UT_SITE_ALIGN = 8
};

/* Points `group` and `name` into the region. False where `id` is outside the table. */
static inline bool ut_region_site(const struct ut_region *region, uint32_t id,
                                  struct ut_text *group, struct ut_text *name)
{
    if (id == 0 || id > region->sites_size / UT_SITE_ALIGN)
        return false;
    const char *at = region->sites + (size_t)(id - 1) * UT_SITE_ALIGN;
    size_t room = (size_t)(region->sites + region->sites_size - at);
    *group = (struct ut_text){at, strnlen(at, UT_MIN(room - 1, U_TRACE_MAX_NAME))};
    at += group->size + 1;
    *name = (struct ut_text){at, strnlen(at, UT_MIN(room - 1 - group->size, U_TRACE_MAX_NAME))};
    return true;
}

/* A tracepoint's toggle that the recorder may change. The table of them takes the place of a site.
 */
struct ut_switch {
    char name[30], description[64];
    atomic_uchar state;   /* the program writes this, after the texts */
    atomic_uchar request; /* the recorder writes this, and then calls ut_region_wake_control() */
};

/* The values of `state` and `request`. Entries past the last toggle have no state. */
enum {
    UT_SWITCH_NONE,
    UT_SWITCH_OFF,
    UT_SWITCH_ON,
};

#define UT_MAX_SWITCHES 64

/* The UT_MAX_SWITCHES entries at `site`. NULL where that is 0, or they would not fit. */
static inline struct ut_switch *ut_region_switches_at(const struct ut_region *region, uint32_t site)
{
    const size_t room = region->sites_size - UT_MAX_SWITCHES * sizeof(struct ut_switch);
    if (site == 0 || site > room / UT_SITE_ALIGN)
        return NULL;
    return (struct ut_switch *)(void *)(region->sites + (size_t)(site - 1) * UT_SITE_ALIGN);
}

static inline void ut_region_wake_control(const struct ut_region *region)
{
    atomic_fetch_add(&region->header->control_requests, 1);
    ut_futex_wake_shared(&region->header->control_requests);
}

enum ut_scope_kind {
    /* A macro that ends with its block: an OPEN and a CLOSE, which a token pairs. */
    UT_SCOPE_BLOCK,
    /* U_TRACE_BEGIN() and U_TRACE_END(): an OPEN_EXPLICIT and a CLOSE_EXPLICIT. */
    UT_SCOPE_EXPLICIT,
    /* A macro of release 0.1: a description alone, and an END. */
    UT_SCOPE_V0_1,
};

/* A scope's description is a BEGIN, FORMATTED, TYPED or TYPED_FORMATTED record, or an EVENT that
 * holds a thread's BEGIN. */
enum ut_record_type {
    UT_RECORD_END = 1,   /* only the first word */
    UT_RECORD_BEGIN = 2, /* `subject` is a site; `size` is 0 */
    /* `subject` is a site that holds a format. Its arguments follow: see base/format_copy.h. */
    UT_RECORD_FORMATTED,
    /* An event of capture/event_record.h. One that is too large comes in parts, the last of them an
     * EVENT; `subject` is a part's offset in the whole. */
    UT_RECORD_EVENT_PART,
    UT_RECORD_EVENT,
    /* A struct ut_thread_record: who wrote the records that follow. Every chunk starts with one. */
    UT_RECORD_THREAD,
    UT_RECORD_THREAD_EXIT,
    /* Begins a scope. `subject` is a site that holds a schema, and the values of its arguments
     * follow: see model/packed_args.h. */
    UT_RECORD_TYPED,
    /* The same, where the schema's name is a format. Its arguments come last, 8-byte aligned. */
    UT_RECORD_TYPED_FORMATTED,
    /* The thread switches to a fiber. A struct ut_fiber_record follows, cut after the name, whose
     * length is `subject`. Its first word has no ticks. */
    UT_RECORD_FIBER,

    /* These do not start with a struct ut_record. */
    UT_RECORD_OPEN = U_TRACE_RECORD_OPEN_,   /* a struct ut_open_record */
    UT_RECORD_CLOSE = U_TRACE_RECORD_CLOSE_, /* a struct ut_close_record, with the token */
    UT_RECORD_OPEN_EXPLICIT,                 /* a struct ut_open_record */
    UT_RECORD_CLOSE_EXPLICIT,                /* a struct ut_close_record, with the stack pointer */
    UT_RECORD_ADD_ARGS, /* a struct ut_open_record, then an EVENT with the innermost scope's ARGS */
};

struct ut_record {
    uint64_t stamp;   /* ticks << 8 | type */
    uint32_t subject; /* depends on the type: see enum ut_record_type */
    uint32_t size;    /* of what follows; a multiple of 8 */
};
static_assert(sizeof(struct ut_record) == 16 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "the inline path writes a record as whole words");

/* u_trace_put_open_() writes this. A block's macro declares a local variable for its token, and the
 * address of that variable shows whether the scope is on a stack, and on which. */
struct ut_open_record {
    uint64_t stamp;
    uint32_t site;     /* of a plain name; 0 where a description follows as the next record */
    uint32_t distance; /* from the stack pointer to the end of the scope's variable, or see below */
    uint64_t stack_pointer;
};
static_assert(sizeof(struct ut_open_record) == U_TRACE_OPEN_SIZE_, "as the inline path writes it");

/* Two values of `distance` are codes, for a scope that has no variable with a meaningful address.
 */
enum {
    UT_NO_VARIABLE = 0,
    /* The scope is utrace's own, so it goes on the thread's track even inside a fiber. */
    UT_NEVER_SUSPENDS = 1,
};

/* A variable that is further than this from the stack pointer is in a coroutine's frame. */
#define UT_MAX_FRAME_SIZE (1u << 20)

/* The stamp plus the low 24 bits of the variable's address, so that scopes which begin in one tick
 * differ. It must match u_trace_put_open_(). */
static inline uint64_t ut_open_record_token(const struct ut_open_record *record)
{
    return record->stamp + ((record->stack_pointer + record->distance) << 40);
}

struct ut_close_record {
    uint64_t stamp;
    uint64_t subject; /* the token of a CLOSE, or the stack pointer of a CLOSE_EXPLICIT */
};

/* Set in the stack pointer of a CLOSE_EXPLICIT if scopes have never been off. Only then is an END
 * without a BEGIN counted as unmatched. */
#define UT_EXPECTS_BEGIN 1u

struct ut_fiber_record {
    uint64_t fiber; /* 0 for the thread's own stack */
    char name[U_TRACE_MAX_FIBER_NAME];
};

struct ut_thread_record {
    uint32_t id; /* unique in the region, unlike a tid */
    int32_t tid;
    char name[UT_THREAD_NAME_SIZE];
    /* The thread's own stack. A size of 0 means unknown; release 0.1 writes neither field. */
    uint64_t stack_start, stack_size;
};
