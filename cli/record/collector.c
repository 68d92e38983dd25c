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
#include "base/hash.h"
#include "base/log.h"
#include "capture/recorder_link.h"
#include "capture/region_reader.h"

/* What clients must leave for the recorder's own work. */
enum {
    SPARE_DESCRIPTORS = 8,
    SPARE_ADDRESS_SPACE = 32 << 20,
};

/* A client has its socket until its buffer has come, then the buffer's descriptor until there is
 * room to map it, and then a reader. Where a step fails, it has none of them and is missing. */
struct ut_client {
    int socket_fd, memory_fd;
    pid_t pid;
    bool is_missing;
    struct ut_track missing_track;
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

static void write_on_missing_track(struct ut_collector *collector, const struct ut_client *client,
                                   enum ut_event_type type)
{
    ut_stream_write(
        &collector->stream,
        &(struct ut_event){.type = type, .track = &client->missing_track, .time_ns = ut_boot_ns()});
}

/* Writes what ut_is_missing_process() recognises. */
static void mark_as_missing(struct ut_collector *collector, struct ut_client *client)
{
    const uint64_t uuid = ut_hash_number(~(uint64_t)client->pid);
    client->is_missing = true;
    client->missing_track = (struct ut_track){.index = ut_stream_take_index(&collector->stream),
                                              .kind = UT_TRACK_PROCESS,
                                              .uuid = uuid,
                                              .process_uuid = uuid,
                                              .pid = client->pid};
    write_on_missing_track(collector, client, UT_EVENT_LOSS);
    collector->missing_processes++;
}

static void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void unmap_region(struct ut_client *client)
{
    if (client->region.header)
        munmap(client->region.header, client->region.size);
    client->region.header = NULL;
}

static bool has_spare_address_space(void)
{
    void *room = mmap(NULL, SPARE_ADDRESS_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, SPARE_ADDRESS_SPACE) == 0;
}

/* 0, or a negative errno. */
static int map_region(struct ut_client *client)
{
    struct stat status;
    int seals = fcntl(client->memory_fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(client->memory_fd, &status) != 0 ||
        status.st_size < UT_MIN_REGION_SIZE || status.st_size > UT_MAX_REGION_SIZE)
        return -EINVAL;
    void *memory = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                        client->memory_fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    client->region = ut_region_at(memory, (size_t)status.st_size);
    return 0;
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

static void start_reading(struct ut_collector *collector, struct ut_client *client)
{
    const int error = map_region(client);
    /* The buffer keeps its events while it waits for another process to end. */
    if (collector->mapped_count && (error == -ENOMEM || (!error && !has_spare_address_space()))) {
        unmap_region(client);
        collector->lacks_address_space = true;
        return;
    }
    close_descriptor(&client->memory_fd);
    if (error) {
        ut_log("process %d is left out: cannot map its shared memory: %s", (int)client->pid,
               strerror(-error));
    } else {
        client->image = client->region.header->image;
        client->reader = ut_region_reader_create(&client->region, UT_READER_RECORDER, client->pid,
                                                 &collector->stream);
        compare_with_earlier(collector, client);
    }
    if (client->reader) {
        collector->mapped_count++;
    } else {
        unmap_region(client);
        mark_as_missing(collector, client);
    }
}

static void receive_buffer(struct ut_collector *collector, struct ut_client *client)
{
    const int memory_fd = ut_recorder_receive(client->socket_fd);
    if (memory_fd == -EAGAIN)
        return;
    close_descriptor(&client->socket_fd);
    if (memory_fd >= 0)
        client->memory_fd = memory_fd;
    else
        mark_as_missing(collector, client);
}

/* Takes the steps towards a reader that are possible now. */
static void advance(struct ut_collector *collector, struct ut_client *client)
{
    if (client->socket_fd >= 0)
        receive_buffer(collector, client);
    if (client->memory_fd >= 0 && !collector->lacks_address_space)
        start_reading(collector, client);
}

static void release(struct ut_collector *collector, struct ut_client *client)
{
    if (client->reader) {
        ut_region_reader_destroy(client->reader);
        collector->mapped_count--;
        collector->lacks_address_space = false;
    }
    if (client->is_missing) {
        write_on_missing_track(collector, client, UT_EVENT_TRACK_END);
        ut_stream_return_index(&collector->stream, client->missing_track.index);
    }
    unmap_region(client);
    close_descriptor(&client->socket_fd);
}

static void add_client(struct ut_collector *collector, int fd, pid_t pid)
{
    struct ut_client client = {.socket_fd = fd, .memory_fd = -1, .pid = pid};
    collector->had_clients = true;
    if (UT_ARRAY_RESERVE(collector->clients, collector->client_capacity,
                         collector->client_count + 1)) {
        collector->clients[collector->client_count++] = client;
        advance(collector, &collector->clients[collector->client_count - 1]);
    } else {
        ut_log("process %d is left out: out of memory", (int)pid);
        mark_as_missing(collector, &client);
        release(collector, &client);
    }
}

static bool has_spare_descriptors(int any_fd)
{
    int fds[SPARE_DESCRIPTORS];
    size_t count = 0;
    while (count < UT_COUNT(fds) && (fds[count] = fcntl(any_fd, F_DUPFD_CLOEXEC, 0)) >= 0)
        count++;
    for (size_t i = 0; i < count; i++)
        close(fds[i]);
    return count == UT_COUNT(fds);
}

/* A descriptor that arrives when none is free is lost, so some stay free. Waiting helps only while
 * a client has one that it will close. */
static bool may_accept(const struct ut_collector *collector)
{
    for (size_t i = collector->client_count; i-- > 0;) {
        if (collector->clients[i].socket_fd >= 0 || collector->clients[i].memory_fd >= 0)
            return has_spare_descriptors(collector->listener.fds[0]);
    }
    return true;
}

static void accept_clients(struct ut_collector *collector)
{
    while (!(collector->lacks_descriptors = !may_accept(collector))) {
        const int fd = ut_listener_accept(&collector->listener);
        struct ucred peer;
        if (fd < 0)
            return;
        if (may_join(fd, &peer))
            add_client(collector, fd, peer.pid);
        else
            close(fd);
    }
}

/* Returns whether more may come. */
static bool drain_client(struct ut_collector *collector, struct ut_client *client, size_t *size)
{
    /* Asked first, so that the last drain comes after the last event. */
    const bool alive = !client->replaced && (kill(client->pid, 0) == 0 || errno != ESRCH);
    const bool stays = alive && !collector->is_ending;
    advance(collector, client);
    if (client->socket_fd >= 0 && !stays)
        mark_as_missing(collector, client);
    if (!client->reader)
        return stays || client->memory_fd >= 0;

    const struct ut_region_header *header = client->region.header;
    uint32_t requests = atomic_load(&header->snapshot_requests);
    collector->snapshot_requested |= requests != client->snapshot_requests;
    client->snapshot_requests = requests;
    collector->client_crashed |=
        !alive && !client->replaced && !atomic_load(&header->exited_normally);
    *size += ut_region_reader_read(client->reader);
    return stays;
}

size_t ut_collector_drain(struct ut_collector *collector)
{
    ut_stream_sample_clocks(&collector->stream);
    /* All new buffers first, because a second copy changes how the first one's ids are read. */
    for (size_t i = 0; i < collector->client_count; i++)
        advance(collector, &collector->clients[i]);
    accept_clients(collector);
    size_t size = 0;
    for (size_t i = 0; i < collector->client_count;) {
        struct ut_client *client = &collector->clients[i];
        if (drain_client(collector, client, &size)) {
            i++;
        } else {
            release(collector, client);
            memmove(client, client + 1, (--collector->client_count - i) * sizeof(*client));
        }
    }
    collector->has_events |= size > 0;
    return size;
}

void ut_collector_visit_regions(struct ut_collector *collector,
                                void (*visit)(const struct ut_region *region, void *context),
                                void *context)
{
    for (size_t i = 0; i < collector->client_count; i++) {
        if (collector->clients[i].reader)
            visit(&collector->clients[i].region, context);
    }
}

void ut_collector_fini(struct ut_collector *collector)
{
    collector->is_ending = true;
    do
        ut_collector_drain(collector);
    while (collector->client_count || collector->lacks_descriptors);
    ut_listener_close(&collector->listener);
    free(collector->clients);
    ut_stream_fini(&collector->stream);
}
