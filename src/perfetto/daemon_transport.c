#include "perfetto/daemon_transport.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "perfetto/encode.h"

enum {
    /* Names are written anew this often, so that a ring buffer that wraps keeps most events usable
     * even where the daemon never asks for it. */
    FRESH_STATE_BYTES = 256 << 10,
    /* These two matter where chunks go through the socket. */
    COMMIT_SIZE = 64 << 10,
    MAX_BACKLOG = 1 << 20,
};

enum field {
    COMMIT_CHUNK = 1,
    CHUNK_PAGE = 1,
    CHUNK_INDEX = 2,
    CHUNK_TARGET_BUFFER = 3,
    CHUNK_DATA = 4,
};

struct daemon_transport {
    struct ut_transport transport;
    struct ut_ipc *ipc;
    const struct ut_pages *pages;
    uint32_t target_buffer;
    uint32_t cursor;
    struct ut_page_chunk chunks[UT_WRITERS_PER_TRANSPORT];
    struct ut_bytes commit;
    size_t packet_progress; /* how much of the first packet that was not taken has gone out */
    size_t fresh_at;        /* `total_bytes` when names were last written anew */
    bool is_stalled;
    uint64_t retry_ns;
    atomic_bool clear_asked;
};

/* This counts the bytes of all transports, since a busy one overwrites the names of a quiet one in
 * the same buffer. */
static atomic_size_t total_bytes;

static struct daemon_transport *daemon_of(struct ut_transport *transport)
{
    return UT_CONTAINER_OF(transport, struct daemon_transport, transport);
}

static int send_commit(struct daemon_transport *daemon)
{
    if (!daemon->commit.size && !daemon->commit.failed)
        return ut_ipc_push(daemon->ipc);
    int error = ut_ipc_call(daemon->ipc, UT_METHOD_COMMIT, &daemon->commit);
    ut_bytes_clear(&daemon->commit);
    return error;
}

static void complete(struct daemon_transport *daemon, struct ut_page_chunk *chunk)
{
    struct ut_bytes *out = &daemon->commit;
    uint32_t page = chunk->page;
    struct ut_text bytes = ut_pages_complete(daemon->pages, chunk);
    size_t message = ut_pb_open(out, COMMIT_CHUNK);
    ut_pb_uint(out, CHUNK_PAGE, page);
    ut_pb_uint(out, CHUNK_INDEX, 0);
    ut_pb_uint(out, CHUNK_TARGET_BUFFER, daemon->target_buffer);
    if (daemon->pages->is_private) {
        ut_pb_bytes(out, CHUNK_DATA, bytes);
        ut_pages_release(daemon->pages, page);
    }
    ut_pb_close(out, message);
    if (out->size >= COMMIT_SIZE)
        send_commit(daemon);
}

static int commit(struct daemon_transport *daemon)
{
    for (size_t i = 0; i < UT_WRITERS_PER_TRANSPORT; i++) {
        if (daemon->chunks[i].payload)
            complete(daemon, &daemon->chunks[i]);
    }
    return send_commit(daemon);
}

/* Waits once for each stall, however long that lasts. The reserve lets a program that exits during
 * a stall leave the mark of its losses, which the daemon reads when it returns. */
static bool take_page(struct daemon_transport *daemon, struct ut_page_chunk *chunk)
{
    uint64_t deadline_ns = 0;
    while (ut_ipc_backlog(daemon->ipc) > MAX_BACKLOG ||
           !ut_pages_take(daemon->pages, daemon->transport.is_closing, &daemon->cursor, chunk)) {
        uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
        if (!deadline_ns)
            deadline_ns = now_ns + UT_DAEMON_PATIENCE_MS * UT_NS_PER_MS;
        if (commit(daemon) != 0 || daemon->is_stalled)
            return false;
        if (now_ns > deadline_ns) {
            UT_LOG_ONCE("Perfetto's daemon has stalled; events are being dropped");
            daemon->is_stalled = true;
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = UT_NS_PER_MS}, NULL);
    }
    daemon->is_stalled = false;
    return true;
}

static bool copy_packet(struct daemon_transport *daemon, struct ut_page_chunk *chunk,
                        struct ut_text packet)
{
    size_t done = daemon->packet_progress;
    do {
        if (!chunk->payload) {
            if (!take_page(daemon, chunk)) {
                daemon->packet_progress = done;
                return false;
            }
            chunk->flags = done ? UT_PAGE_CHUNK_CONTINUES_PREVIOUS : 0;
        }
        done += ut_page_chunk_append(chunk, packet.data + done, packet.size - done);
        if (done < packet.size)
            chunk->flags |= UT_PAGE_CHUNK_CONTINUES_IN_NEXT;
        if (done < packet.size || !ut_page_chunk_has_room(chunk))
            complete(daemon, chunk);
    } while (done < packet.size);
    daemon->packet_progress = 0;
    return true;
}

/* The daemon sets the sequence id itself, from the writer, and refuses a packet that has one. */
static size_t copy_packets(struct daemon_transport *daemon, struct ut_text packets)
{
    size_t taken = 0;
    struct ut_pb_reader reader = ut_pb_reader_of(packets);
    for (struct ut_pb_field packet, sequence; ut_pb_next(&reader, &packet);) {
        struct ut_pb_reader fields = ut_pb_reader_of(packet.bytes);
        if (!ut_pb_next(&fields, &sequence))
            break;
        struct ut_text rest = {(const char *)fields.at, (size_t)(fields.end - fields.at)};
        if (!copy_packet(daemon, &daemon->chunks[sequence.value - UT_FIRST_SEQUENCE], rest))
            break;
        taken = (size_t)((const char *)reader.at - packets.data);
    }
    return taken;
}

/* While the daemon is stalled, the encoder asks again for each event that it drops. */
static bool is_too_soon_to_retry(struct daemon_transport *daemon)
{
    uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
    if (now_ns < daemon->retry_ns)
        return true;
    daemon->retry_ns = now_ns + UT_NS_PER_MS;
    return false;
}

static ssize_t daemon_write(struct ut_transport *transport, struct ut_text packets, bool is_flush)
{
    struct daemon_transport *daemon = daemon_of(transport);
    if (daemon->is_stalled && !is_flush && is_too_soon_to_retry(daemon))
        return 0;

    /* Starting low leaves most pages untouched while the daemon keeps up. */
    daemon->cursor = 0;
    size_t taken = copy_packets(daemon, packets);
    int error = commit(daemon);

    size_t total = atomic_fetch_add(&total_bytes, taken) + taken;
    /* An idle program gets no call until its next events, and the daemon's ring buffer may have
     * wrapped by then.
     */
    bool is_idle = packets.size == 0;
    if (atomic_exchange(&daemon->clear_asked, false) || is_idle ||
        total - daemon->fresh_at >= FRESH_STATE_BYTES) {
        transport->wants_fresh_state = true;
        daemon->fresh_at = total;
    }
    return error ? error : (ssize_t)taken;
}

static int daemon_close(struct ut_transport *transport)
{
    struct daemon_transport *daemon = daemon_of(transport);
    ut_bytes_fini(&daemon->commit);
    free(daemon);
    return 0;
}

struct ut_transport *ut_daemon_transport_create(struct ut_ipc *ipc, const struct ut_pages *pages,
                                                unsigned slot, uint32_t target_buffer)
{
    struct daemon_transport *daemon = calloc(1, sizeof(*daemon));
    if (!daemon)
        return NULL;
    daemon->transport = (struct ut_transport){
        .write = daemon_write,
        .close = daemon_close,
        .max_sequences = UT_WRITERS_PER_TRANSPORT,
        .is_daemon = true,
    };
    daemon->fresh_at = total_bytes;
    daemon->ipc = ipc;
    daemon->pages = pages;
    daemon->target_buffer = target_buffer;
    for (unsigned i = 0; i < UT_WRITERS_PER_TRANSPORT; i++)
        daemon->chunks[i].writer = (uint16_t)(slot * UT_WRITERS_PER_TRANSPORT + i + 1);
    return &daemon->transport;
}

void ut_daemon_transport_clear_state(struct ut_transport *transport)
{
    atomic_store(&daemon_of(transport)->clear_asked, true);
}
