#include "capture/destinations.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file_name.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/settings.h"
#include "capture/buffer.h"
#include "capture/control.h"
#include "capture/drain.h"
#include "capture/recorder_link.h"
#include "perfetto/file.h"
#include "perfetto/producer.h"
#include "sinks/gpuvis.h"
#include "sinks/sysprof.h"

static struct {
    bool has_recorder, closed;
    uint64_t pattern_hash_at_load, file_at_load; /* fingerprints of UTRACE_PFTRACE and its file */
    struct ut_output *output;                    /* the file's */
    struct ut_sink *file, *sysprof;

    /* A forked child keeps these, so that it opens the same kinds of destination. */
    bool was_opened, connects;
    char file_pattern[PATH_MAX]; /* empty where no file is being recorded */
} destinations;

bool ut_destinations_have_recorder(void)
{
    return destinations.has_recorder;
}

unsigned ut_destinations_domains(void)
{
    const bool recorder_wants_all = destinations.has_recorder && ut_control_phase() == UT_IN_PERIOD;
    return recorder_wants_all ? UT_DOMAIN_ALL : ut_drain_domains();
}

int ut_destinations_ensure_buffer(void)
{
    int error = ut_buffer() ? 0 : ut_buffer_create(-1, ut_settings()->buffer_size);
    if (error)
        UT_LOG_ONCE("cannot trace: no memory for the buffer: %s", strerror(-error));
    return error;
}

int ut_destinations_attach(struct ut_sink *sink, unsigned domains)
{
    int error = destinations.closed ? -ESHUTDOWN : ut_destinations_ensure_buffer();
    return error ? error : ut_drain_attach(sink, domains);
}

/* Attaches a sink that this file owns, and returns it. On failure it closes it and returns NULL. */
static struct ut_sink *attach_own(struct ut_sink *sink)
{
    if (!sink || ut_destinations_attach(sink, UT_DOMAIN_ALL) == 0)
        return sink;
    sink->close(sink, UT_LEAVE_OPEN);
    return NULL;
}

static int close_own(struct ut_sink **own, bool end_scopes)
{
    struct ut_sink *sink = *own;
    *own = NULL;
    if (!sink)
        return 0;
    ut_drain_detach(sink);
    return sink->close(sink, end_scopes ? ut_boot_ns() : UT_LEAVE_OPEN);
}

static int open_file(unsigned flags)
{
    struct ut_output *output = ut_output_open_with(destinations.file_pattern, 0, flags);
    int error = output ? -ENOMEM : -errno;
    struct ut_sink *file = output ? ut_perfetto_file_create(output) : NULL;
    if (output && !file)
        ut_log("cannot write %s: out of memory", destinations.file_pattern);
    destinations.file = attach_own(file);
    if (!destinations.file) {
        destinations.file_pattern[0] = '\0';
        return error;
    }
    destinations.output = output;
    return 0;
}

int ut_destinations_start_file(const char *pattern)
{
    if (destinations.closed) {
        ut_log("cannot start a capture: the program is exiting");
        return -ESHUTDOWN;
    }
    if (destinations.file) {
        ut_log("cannot start a capture: %s is being recorded", ut_output_path(destinations.output));
        return -EBUSY;
    }
    char folder[PATH_MAX];
    if (!pattern || !*pattern ||
        !ut_file_name_in_folder(destinations.file_pattern,
                                getcwd(folder, sizeof(folder)) ? folder : "", pattern, true)) {
        destinations.file_pattern[0] = '\0';
        ut_log("cannot start a capture: its file name is empty or too long");
        return -EINVAL;
    }
    return open_file(0);
}

int ut_destinations_stop_file(void)
{
    destinations.file_pattern[0] = '\0';
    destinations.output = NULL;
    return close_own(&destinations.file, true);
}

void ut_destinations_connect(const struct ut_sink_host *host)
{
    destinations.connects = true;
    int error = destinations.closed ? 0 : ut_producer_start(host);
    if (error)
        UT_LOG_ONCE("cannot connect to Perfetto's daemon: %s", strerror(-error));
}

/* A hash that changes when the file is written or replaced. 0 where there is no regular file. */
static uint64_t fingerprint(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                        (uint64_t)status.st_mtim.tv_nsec};
    return ut_hash_bytes(facts, sizeof(facts), 0);
}

/* A trace from an earlier run is overwritten, but one from this run must not be. The file is opened
 * only with the first event, and by then a child process or another copy of the library may have
 * written it and released its lock. Comparing the file with its state at load tells the two cases
 * apart. */
void ut_destinations_fingerprint_file(void)
{
    const char *name = secure_getenv("UTRACE_PFTRACE");
    char folder[PATH_MAX], pattern[PATH_MAX];
    if (name &&
        ut_file_name_in_folder(pattern, getcwd(folder, sizeof(folder)) ? folder : "", name, true)) {
        destinations.pattern_hash_at_load = ut_hash_bytes(pattern, strlen(pattern), 0);
        destinations.file_at_load = fingerprint(name);
    }
}

static bool was_written_since_load(const char *pattern)
{
    struct ut_bytes path = {0};
    ut_file_name_expand(&path, pattern, 0);
    uint64_t now = path.failed ? 0 : fingerprint(path.data);
    ut_bytes_fini(&path);
    return now && now != destinations.file_at_load &&
           ut_hash_bytes(pattern, strlen(pattern), 0) == destinations.pattern_hash_at_load;
}

static void open_first_file(const char *path)
{
    bool is_fork = destinations.was_opened;
    destinations.was_opened = true;
    if (path && !is_fork)
        snprintf(destinations.file_pattern, sizeof(destinations.file_pattern), "%s", path);
    /* A file from this run is not replaced: this one gets the pid in its name. */
    if (destinations.file_pattern[0])
        open_file(is_fork || was_written_since_load(destinations.file_pattern) ? UT_OUTPUT_BESIDE
                                                                               : 0);
}

void ut_destinations_open(const struct ut_sink_host *host)
{
    if (destinations.closed)
        return;
    const struct ut_settings *settings = ut_settings();
    const bool is_too_late =
        settings->recorder_until_ns && ut_boot_ns() >= settings->recorder_until_ns;
    destinations.has_recorder =
        settings->recorder_name && !is_too_late &&
        ut_recorder_join(settings->recorder_name, settings->buffer_size) == 0;
    open_first_file(settings->pftrace_path);
    destinations.sysprof = attach_own(ut_sysprof_sink_create());
    if (settings->words & UT_WORD_GPUVIS)
        ut_gpuvis_take_scopes();
    if (destinations.connects || (settings->words & UT_WORD_PERFETTO))
        ut_destinations_connect(host);
}

void ut_destinations_close(void)
{
    destinations.closed = true;
    if (ut_buffer())
        atomic_store(&ut_buffer()->header->exited_normally, true);
    ut_drain_stop_thread();
    destinations.output = NULL;
    close_own(&destinations.file, false);
    close_own(&destinations.sysprof, false);
}

bool ut_destinations_are_closed(void)
{
    return destinations.closed;
}

void ut_destinations_after_fork(void)
{
    if (destinations.output)
        ut_output_forget(destinations.output);
    destinations.output = NULL;
    destinations.file = destinations.sysprof = NULL;
    destinations.has_recorder = false;
    ut_drain_after_fork();
    ut_producer_forget();
    ut_gpuvis_after_fork();
}
