#include "record/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"
#include "capture/recorder_link.h"
#include "capture/region_reader.h"

struct ut_client {
    int socket_fd; /* -1 once its buffer has come */
    pid_t pid;
    struct ut_region region;
    struct ut_region_reader *reader;
    uint32_t image, snapshot_requests;
    bool replaced; /* by exec */
};

bool ut_collector_init(struct ut_collector *collector, struct ut_sink *sink)
{
    *collector = (struct ut_collector){.stream.sink = sink};
    if (!ut_listener_open(&collector->listener))
        return false;
    ut_stream_sample_clocks(&collector->stream);
    return true;
}

/* Every user can see the socket's name, so only our own user and root may join. Root's recorder
 * admits everyone, since its programs may change their user. */
static bool may_join(int fd, struct ucred *peer)
{
    socklen_t size = sizeof(*peer);
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0 && peer->pid > 0 &&
           (peer->uid == geteuid() || peer->uid == 0 || geteuid() == 0);
}

static bool add_client(struct ut_collector *collector, int fd, pid_t pid)
{
    collector->had_clients = true;
    if (!UT_ARRAY_RESERVE(collector->clients, collector->client_capacity,
                          collector->client_count + 1)) {
        ut_log("process %d is left out: out of memory", (int)pid);
        return false;
    }
    collector->clients[collector->client_count++] = (struct ut_client){.socket_fd = fd, .pid = pid};
    return true;
}

static void accept_clients(struct ut_collector *collector)
{
    for (int fd; (fd = ut_listener_accept(&collector->listener)) >= 0;) {
        struct ucred peer;
        if (!may_join(fd, &peer) || !add_client(collector, fd, peer.pid))
            close(fd);
    }
}

static bool map_region(struct ut_client *client, int memory_fd)
{
    struct stat status;
    int seals = fcntl(memory_fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(memory_fd, &status) != 0 ||
        status.st_size < UT_MIN_REGION_SIZE || status.st_size > UT_MAX_REGION_SIZE)
        return false;
    void *memory =
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0);
    if (memory != MAP_FAILED)
        client->region = ut_region_at(memory, (size_t)status.st_size);
    return memory != MAP_FAILED;
}

/* An earlier buffer of the same process is either another copy's, or from before an exec. */
static void compare_with_earlier(struct ut_collector *collector, const struct ut_client *newest)
{
    for (struct ut_client *other = collector->clients; other < newest; other++) {
        if (!other->reader || other->pid != newest->pid)
            continue;
        if (other->image != newest->image) {
            other->replaced = true;
        } else if (newest->reader) {
            ut_region_reader_note_other_copy(other->reader);
            ut_region_reader_note_other_copy(newest->reader);
        }
    }
}

static void receive_buffer(struct ut_collector *collector, struct ut_client *client)
{
    int memory_fd = ut_recorder_receive(client->socket_fd);
    if (memory_fd == -EAGAIN)
        return;
    close(client->socket_fd);
    client->socket_fd = -1;
    if (memory_fd < 0)
        return;

    if (map_region(client, memory_fd)) {
        client->image = client->region.header->image;
        client->reader = ut_region_reader_create(&client->region, UT_READER_RECORDER, client->pid,
                                                 &collector->stream);
        compare_with_earlier(collector, client);
    } else {
        ut_log("process %d is left out: cannot map its shared memory", (int)client->pid);
    }
    close(memory_fd);
}

static void release(struct ut_client *client)
{
    ut_region_reader_destroy(client->reader);
    if (client->region.header)
        munmap(client->region.header, client->region.size);
    if (client->socket_fd >= 0)
        close(client->socket_fd);
}

/* Returns whether more may come. */
static bool drain_client(struct ut_collector *collector, struct ut_client *client, size_t *size)
{
    /* Asked first, so that the last drain comes after the last event. */
    bool alive = !client->replaced && (kill(client->pid, 0) == 0 || errno != ESRCH);
    if (client->socket_fd >= 0)
        receive_buffer(collector, client);
    if (!client->reader)
        return alive && client->socket_fd >= 0;

    const struct ut_region_header *header = client->region.header;
    uint32_t requests = atomic_load(&header->snapshot_requests);
    collector->snapshot_requested |= requests != client->snapshot_requests;
    client->snapshot_requests = requests;
    collector->client_crashed |=
        !alive && !client->replaced && !atomic_load(&header->exited_normally);
    *size += ut_region_reader_read(client->reader);
    return alive;
}

size_t ut_collector_drain(struct ut_collector *collector)
{
    ut_stream_sample_clocks(&collector->stream);
    accept_clients(collector);
    /* All new buffers first, because a second copy changes how the first one's ids are read. */
    for (size_t i = 0; i < collector->client_count; i++) {
        if (collector->clients[i].socket_fd >= 0)
            receive_buffer(collector, &collector->clients[i]);
    }
    size_t size = 0;
    for (size_t i = 0; i < collector->client_count;) {
        struct ut_client *client = &collector->clients[i];
        if (drain_client(collector, client, &size)) {
            i++;
        } else {
            release(client);
            memmove(client, client + 1, (--collector->client_count - i) * sizeof(*client));
        }
    }
    collector->has_events |= size > 0;
    return size;
}

void ut_collector_fini(struct ut_collector *collector)
{
    ut_collector_drain(collector);
    ut_listener_close(&collector->listener);
    for (size_t i = 0; i < collector->client_count; i++)
        release(&collector->clients[i]);
    free(collector->clients);
    ut_stream_fini(&collector->stream);
}
