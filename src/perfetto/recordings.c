#include "perfetto/recordings.h"

#include "base/clock.h"
#include "base/log.h"
#include "perfetto/encode.h"

enum field {
    COMMAND_START = 1,
    COMMAND_STOP = 2,
    COMMAND_SETUP_MEMORY = 3,
    COMMAND_FLUSH = 5,
    COMMAND_CLEAR_STATE = 7,
    INSTANCE_ID = 1,
    START_CONFIG = 2,
    MEMORY_PAGE_SIZE_KB = 1,
    FLUSH_REQUEST_ID = 2,
    COMMIT_FLUSH_REQUEST_ID = 3,
};

static void answer(struct ut_recordings *recordings, enum ut_method method, uint32_t field,
                   uint64_t value)
{
    struct ut_bytes arguments = {0};
    ut_pb_uint(&arguments, field, value);
    ut_ipc_call(recordings->ipc, method, &arguments);
    ut_bytes_fini(&arguments);
}

/* traced_relay cannot pass a descriptor on, so the pages are then private. */
static bool set_up_memory(struct ut_recordings *recordings, struct ut_text command)
{
    struct ut_descriptor *memory = &recordings->ipc->passed;
    if (recordings->pages.memory)
        return false;
    if (!ut_descriptor_is_ours(memory))
        return ut_pages_map_private(&recordings->pages);
    bool is_mapped = ut_pages_map(&recordings->pages, memory->fd,
                                  ut_pb_find(command, MEMORY_PAGE_SIZE_KB).value);
    ut_descriptor_close(memory);
    return is_mapped;
}

static bool is_same_source(const struct ut_source_config *a, const struct ut_source_config *b)
{
    return a->session == b->session && a->domains == b->domains &&
           a->target_buffer == b->target_buffer;
}

static bool is_running(const struct ut_recordings *recordings, uint64_t session, unsigned domains)
{
    for (size_t i = 0; i < UT_MAX_TRANSPORTS; i++) {
        const struct ut_recording *slot = &recordings->slots[i];
        if (slot->sink && slot->config.session == session && slot->config.domains == domains)
            return true;
    }
    return false;
}

/* The host tells every sink of each loss, which a session with both sources must count once. */
static void choose_who_tells_losses(const struct ut_recordings *recordings,
                                    const struct ut_recording *recording)
{
    recording->transport->skips_loss_events =
        recording->config.domains == UT_DOMAIN_GPU &&
        is_running(recordings, recording->config.session, UT_DOMAIN_CPU);
}

static void choose_anew(const struct ut_recordings *recordings)
{
    for (size_t i = 0; i < UT_MAX_TRANSPORTS; i++) {
        if (recordings->slots[i].sink)
            choose_who_tells_losses(recordings, &recordings->slots[i]);
    }
}

static void attach(struct ut_recordings *recordings, struct ut_recording *recording)
{
    unsigned slot = (unsigned)(recording - recordings->slots);
    recording->transport = ut_daemon_transport_create(recordings->ipc, &recordings->pages, slot,
                                                      recording->config.target_buffer);
    struct ut_sink *sink = recording->transport ? ut_encoder_create(recording->transport) : NULL;
    if (sink) {
        ut_encoder_inherit_losses(sink, recording->left_over);
        recording->left_over.count = 0;
        choose_who_tells_losses(recordings, recording);
        if (recordings->host->attach(sink, recording->config.domains) == 0) {
            recording->sink = sink;
            choose_anew(recordings);
            return;
        }
        sink->close(sink, UT_LEAVE_OPEN);
    }
    UT_LOG_ONCE("out of resources; a Perfetto recording lacks this process");
}

/* Prefers a slot that holds this session's unreported losses, then an empty one, and last a slot
 * that holds another session's losses. */
static struct ut_recording *find_slot(struct ut_recordings *recordings,
                                      const struct ut_source_config *config)
{
    struct ut_recording *found = NULL;
    for (size_t i = 0; i < UT_MAX_TRANSPORTS; i++) {
        struct ut_recording *slot = &recordings->slots[i];
        if (slot->sink)
            continue;
        if (slot->left_over.count && is_same_source(&slot->config, config))
            return slot;
        if (!found || found->left_over.count)
            found = slot;
    }
    if (found)
        found->left_over.count = 0;
    return found;
}

static bool start(struct ut_recordings *recordings, struct ut_text command)
{
    struct ut_source_config config;
    if (!recordings->pages.memory ||
        !ut_source_read_config(ut_pb_find(command, START_CONFIG).bytes, &config))
        return false;
    /* A config may name gpu.renderstages both with and without a suffix. */
    if (!config.domains || is_running(recordings, config.session, config.domains))
        return true;

    struct ut_recording *recording = find_slot(recordings, &config);
    if (!recording) {
        UT_LOG_ONCE("more than %d data sources are running; the newest gets no events",
                    UT_MAX_TRANSPORTS);
        return true;
    }
    recording->instance = ut_pb_find(command, INSTANCE_ID).value;
    recording->config = config;
    attach(recordings, recording);
    return true;
}

static void end(struct ut_recordings *recordings, struct ut_recording *recording)
{
    struct ut_sink *sink = recording->sink;
    recordings->host->detach(sink);
    recording->sink = NULL;
    choose_anew(recordings);

    uint64_t now_ns = ut_boot_ns();
    if (sink->flush(sink) == -EBADF) {
        recording->left_over = ut_encoder_losses(sink);
        recording->left_over.time_ns = now_ns;
    }
    sink->close(sink, now_ns);
}

static void stop(struct ut_recordings *recordings, uint64_t instance)
{
    for (size_t i = 0; i < UT_MAX_TRANSPORTS; i++) {
        if (recordings->slots[i].sink && recordings->slots[i].instance == instance)
            end(recordings, &recordings->slots[i]);
    }
    answer(recordings, UT_METHOD_NOTIFY_STOPPED, INSTANCE_ID, instance);
}

/* Clearing state costs little, so all recordings do it, not only those that the daemon named. */
static void clear_state(struct ut_recordings *recordings)
{
    for (size_t i = 0; i < UT_MAX_TRANSPORTS; i++) {
        if (recordings->slots[i].sink)
            ut_daemon_transport_clear_state(recordings->slots[i].transport);
    }
}

static bool obey_one(struct ut_recordings *recordings, uint32_t kind, struct ut_text command)
{
    switch (kind) {
    case COMMAND_SETUP_MEMORY:
        return set_up_memory(recordings, command);
    case COMMAND_START:
        return start(recordings, command);
    case COMMAND_STOP:
        stop(recordings, ut_pb_find(command, INSTANCE_ID).value);
        return true;
    case COMMAND_FLUSH:
        recordings->host->flush();
        answer(recordings, UT_METHOD_COMMIT, COMMIT_FLUSH_REQUEST_ID,
               ut_pb_find(command, FLUSH_REQUEST_ID).value);
        return true;
    case COMMAND_CLEAR_STATE:
        clear_state(recordings);
        return true;
    default:
        return true;
    }
}

bool ut_recordings_obey(struct ut_recordings *recordings, struct ut_text command)
{
    struct ut_pb_reader reader = ut_pb_reader_of(command);
    for (struct ut_pb_field field; ut_pb_next(&reader, &field);) {
        if (!ut_pb_is_well_formed(field.bytes) || !obey_one(recordings, field.number, field.bytes))
            return false;
    }
    return !reader.malformed;
}

void ut_recordings_end(struct ut_recordings *recordings)
{
    for (size_t i = 0; i < UT_MAX_TRANSPORTS; i++) {
        if (recordings->slots[i].sink)
            end(recordings, &recordings->slots[i]);
    }
    ut_pages_unmap(&recordings->pages);
}
