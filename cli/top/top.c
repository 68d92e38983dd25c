/* `utrace top`: runs the program, drains what it traces into a moving window, and shows that. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/region_reader.h"
#include "commands.h"
#include "record/program.h"
#include "report/json.h"
#include "report/summary.h"
#include "top/screen.h"

/* Longer than `record`'s, since every wake-up counts against a small budget. */
#define POLL_PERIOD_NS (25 * UT_NS_PER_MS)

/* How long a program may take to end before the wait is explained. */
#define PATIENCE_NS (3 * UT_NS_PER_S)

struct top {
    struct ut_top_arguments arguments;
    struct ut_live live;
    struct ut_collector collector;
    struct ut_program program;
    struct ut_top_switches switches;
    struct ut_program_output output; /* these two are unused with --json */
    struct ut_screen screen;
    struct ut_standby standby;
    uint64_t drawn_second; /* of the clock in the title bar */
    uint64_t reminder_ns;  /* when to say that the program has not ended yet, or 0 */
    bool has_quit;         /* the user has left, and the program has been told to end */
};

static void quit(struct top *top)
{
    top->has_quit = true;
    top->reminder_ns = ut_boot_ns() + PATIENCE_NS;
    ut_program_stop(&top->program);
}

static void explain_wait(struct top *top)
{
    if (!top->reminder_ns || ut_boot_ns() < top->reminder_ns || !top->program.pid)
        return;
    top->reminder_ns = 0;
    ut_log("waiting for %s (pid %d), which has not ended on SIGTERM; try Ctrl-C", top->program.name,
           (int)top->program.pid);
}

static void print_json(struct top *top)
{
    const struct ut_live *live = &top->live;
    if (!live->figures || top->has_quit)
        return;
    struct ut_bytes line = {0};
    struct ut_json json = {.out = ut_must(open_memstream(&line.data, &line.size)),
                           .text_limit = SIZE_MAX,
                           .compact = true};
    ut_json_open(&json, NULL, '{');
    ut_json_integer(&json, "elapsed_ns", live->refreshed_ns - live->start_ns);
    ut_json_integer(&json, "silent_ns", ut_live_silence_ns(live));
    ut_json_report_members(&json, live->figures->analysis, SIZE_MAX);
    ut_json_close(&json, '}');
    fclose(json.out);

    ut_standby_begin_write(&top->standby);
    fwrite(line.data, 1, line.size, stdout);
    const int error = fflush(stdout) != 0 || ferror(stdout) ? errno : 0;
    ut_standby_end_write(&top->standby);
    ut_bytes_fini(&line);
    if (!error)
        return;
    /* A reader that has had enough, such as `head`, is no failure. */
    if (error == EPIPE)
        clearerr(stdout);
    quit(top);
}

static void update_screen(struct top *top, bool has_refreshed)
{
    struct ut_screen *screen = &top->screen;
    const bool has_printed = ut_program_output_read(&top->output);
    if (!screen->curses)
        return;
    const uint64_t second = (ut_boot_ns() - top->live.start_ns) / UT_NS_PER_S;
    screen->is_stale |= ut_top_switches_update(&top->switches, &top->collector) || has_refreshed ||
                        second != top->drawn_second;
    screen->has_new_output |= has_printed;
    top->drawn_second = second;

    const enum ut_screen_event event = ut_screen_update(screen, &top->standby);
    /* A program may be slow to end, and may have something to say meanwhile. */
    if (event != UT_SCREEN_GOES_ON || top->program.stop_signal)
        ut_screen_close(screen);
    if (event == UT_SCREEN_QUIT)
        quit(top);
    else if (event == UT_SCREEN_LOST && !top->program.stop_signal)
        raise(SIGHUP);
}

static void wait_for_work(const struct top *top, size_t drained, int keyboard_fd)
{
    struct pollfd descriptors[] = {
        {.fd = top->program.signal_fd, .events = POLLIN},
        {.fd = keyboard_fd, .events = POLLIN},
        {.fd = top->arguments.json ? -1 : top->output.reader_fd, .events = POLLIN},
    };
    uint64_t timeout_ns = drained >= UT_BUSY_BYTES ? UT_BUSY_POLL_PERIOD_NS : POLL_PERIOD_NS;
    const uint64_t now_ns = ut_boot_ns();
    if (top->live.due_ns > now_ns)
        timeout_ns = UT_MIN(timeout_ns, top->live.due_ns - now_ns + UT_NS_PER_MS);
    poll(descriptors, UT_COUNT(descriptors), (int)(timeout_ns / UT_NS_PER_MS));
}

/* Passes signals on, and takes the program's events. Returns how many bytes those were. */
static size_t serve_program(struct top *top)
{
    ut_program_update(&top->program);
    const size_t drained = ut_collector_drain(&top->collector);
    if (drained && !top->live.has_ended)
        top->live.last_event_ns = ut_boot_ns();
    return drained;
}

static void serve_during_write(struct ut_standby *standby)
{
    struct top *top = UT_CONTAINER_OF(standby, struct top, standby);
    const size_t drained = serve_program(top);
    ut_live_forget_old_events(&top->live);
    if (!top->arguments.json)
        top->screen.has_new_output |= ut_program_output_read(&top->output);
    wait_for_work(top, drained, -1);
}

static void follow_program(struct top *top)
{
    top->standby.work = serve_during_write;
    ut_standby_start(&top->standby);
    for (;;) {
        const size_t drained = serve_program(top);
        if (top->program.got_usr1 || top->collector.snapshot_requested)
            ut_live_save(&top->live);
        top->program.got_usr1 = top->collector.snapshot_requested = false;
        if (ut_program_wait_has_timed_out(&top->program) ||
            (!top->program.has_children && !top->collector.client_count))
            break;

        const bool has_refreshed = ut_live_update(&top->live);
        if (!top->arguments.json)
            update_screen(top, has_refreshed);
        else if (has_refreshed)
            print_json(top);
        explain_wait(top);
        wait_for_work(top, drained, ut_screen_fd(&top->screen));
    }
    ut_standby_stop(&top->standby);
}

/* The keyboard is top's, and so is standard output. What the user has redirected stays so. */
static void choose_streams(struct top *top, int null_fd)
{
    int *streams = top->program.streams;
    if (top->arguments.json) {
        streams[STDOUT_FILENO] = STDERR_FILENO;
        return;
    }
    streams[STDIN_FILENO] = isatty(STDIN_FILENO) ? UT_MAX(null_fd, 0) : 0;
    streams[STDOUT_FILENO] = top->output.program_fd;
    streams[STDERR_FILENO] = isatty(STDERR_FILENO) ? top->output.program_fd : 0;
}

static bool start_program(struct top *top)
{
    struct ut_record_arguments *run = &top->arguments.run;
    run->environment.recorder_name = top->collector.listener.name;
    top->program.keeps_usr1 = true;
    const int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    choose_streams(top, null_fd);
    const bool has_started = ut_record_set_environment(&run->environment) &&
                             ut_time_limit_export(&top->live.limit) &&
                             ut_program_start(&top->program, run->program);
    if (null_fd >= 0)
        close(null_fd);
    /* Not before, or the program would inherit it. */
    signal(SIGPIPE, SIG_IGN);
    return has_started;
}

/* Returns whether the program ran. */
static bool run(struct top *top)
{
    if (!ut_collector_init(&top->collector, &top->live.limit.sink))
        return false;
    const bool has_started = start_program(top);
    if (has_started)
        follow_program(top);
    ut_collector_fini(&top->collector);
    return has_started;
}

static bool run_with_screen(struct top *top)
{
    if (!ut_program_output_open(&top->output))
        return false;
    top->screen.view =
        (struct ut_view){.live = &top->live, .switches = &top->switches, .output = &top->output};
    const bool has_run = ut_screen_open(&top->screen) && run(top);
    ut_screen_close(&top->screen);
    ut_program_output_close(&top->output);
    return has_run;
}

/* A program that ends by itself takes the screen away, so its last figures are printed. */
static void show_last_figures(struct top *top)
{
    struct ut_live *live = &top->live;
    if (!top->has_quit)
        ut_live_refresh(live);
    if (!live->figures)
        ut_log("nothing was traced: %s %s", top->program.name,
               ut_boot_ns() < live->limit.from_ns ? "ended before --delay was over"
                                                  : "gave no events");
    else if (top->arguments.json && !live->has_ended)
        print_json(top);
    else if (!top->arguments.json && !top->program.stop_signal)
        ut_print_report(live->figures->analysis, 0, stderr);
}

int ut_top_main(int argc, char **argv)
{
    struct top top = {0};
    int status = ut_top_read_arguments(argc, argv, &top.arguments);
    if (!top.arguments.run.program)
        return status;

    ut_live_init(&top.live, &top.arguments);
    status = UT_EXIT_FAILURE;
    if (top.arguments.json ? run(&top) : run_with_screen(&top)) {
        show_last_figures(&top);
        status = ut_program_finish(&top.program);
    }
    ut_live_fini(&top.live);
    free(top.switches.list.items);
    return status;
}
