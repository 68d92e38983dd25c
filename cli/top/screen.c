#include "top/screen.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include <utrace/log.h>

#include "base/log.h"
#include "top/cells.h"
#include "top/keys.h"
#include "top/pages.h"

#define MESSAGE_NS (5 * UT_NS_PER_S)
#define OUTPUT_PERIOD_NS (250 * UT_NS_PER_MS)

/* How long to wait for the rest of a key's sequence, before taking an Esc for the key itself. */
#define ESCAPE_DELAY_MS 50

static void take_message(void *context, const char *message)
{
    struct ut_screen *screen = context;
    struct ut_view *view = &screen->view;
    ut_bytes_clear(&view->message);
    ut_bytes_printf(&view->message, "utrace: %s\n", message);
    if (view->output->is_mid_line)
        ut_program_output_add(view->output, UT_TEXT("\n"));
    ut_program_output_add(view->output, ut_bytes_text(&view->message));
    view->message.size -= view->message.size > 0;
    view->message_until_ns = ut_boot_ns() + MESSAGE_NS;
    screen->is_stale = true;
}

/* Appends a terminfo string, if the terminal has it, without the delays that may end it. */
static void append_capability(struct ut_bytes *out, const char *name)
{
    const char *value = tigetstr(name);
    if (value)
        ut_bytes_append(out, value, strcspn(value, "$"));
}

static void set_modes(struct ut_screen *screen, const struct termios *original)
{
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    ut_cells_init();

    /* Ctrl-S is easily hit in place of s, and would freeze the screen. */
    struct ut_terminal_state state = {.original = *original};
    tcgetattr(STDOUT_FILENO, &state.in_use);
    state.in_use.c_iflag &= ~(tcflag_t)IXON;
    tcsetattr(STDOUT_FILENO, TCSANOW, &state.in_use);
    def_prog_mode();

    static const char *const leaving[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    struct ut_bytes leave = {0};
    for (size_t i = 0; i < UT_COUNT(leaving); i++)
        append_capability(&leave, leaving[i]);
    state.leave = ut_bytes_text(&leave);
    screen->rescuer = ut_rescuer_start(&state, screen->view.output);
    ut_bytes_fini(&leave);
}

static void end_curses(struct ut_screen *screen)
{
    if (screen->curses) {
        endwin();
        delscreen(screen->curses);
    }
    screen->curses = NULL;
    if (screen->keyboard != stdin)
        fclose(screen->keyboard);
}

bool ut_screen_open(struct ut_screen *screen)
{
    /* Only the character set: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    struct termios original;
    screen->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!screen->keyboard || tcgetattr(STDOUT_FILENO, &original) != 0) {
        ut_log("cannot read keys from the terminal: %s", strerror(errno));
        return false;
    }
    /* ncurses would keep to these whatever the size becomes. The program can ask its terminal. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    screen->curses = newterm(NULL, stdout, screen->keyboard);
    if (!screen->curses || !tigetstr("cup")) {
        end_curses(screen);
        const char *kind = getenv("TERM");
        ut_log("cannot draw on a terminal of the type '%s'; set TERM, for example to xterm, or use "
               "--json",
               kind ? kind : "");
        return false;
    }
    set_modes(screen, &original);
    u_trace_set_log_callback(take_message, screen);
    screen->is_stale = true;
    return true;
}

int ut_screen_fd(const struct ut_screen *screen)
{
    return screen->curses ? fileno(screen->keyboard) : -1;
}

/* ncurses may write here too, after a change of size or Ctrl-Z. */
static int read_key(struct ut_standby *standby)
{
    ut_standby_begin_write(standby);
    const int key = getch();
    ut_standby_end_write(standby);
    return key;
}

enum ut_screen_event ut_screen_update(struct ut_screen *screen, struct ut_standby *standby)
{
    struct pollfd terminal = {.fd = STDOUT_FILENO, .events = POLLOUT};
    poll(&terminal, 1, 0);
    if (terminal.revents & (POLLHUP | POLLERR))
        return UT_SCREEN_LOST;
    for (int key; (key = read_key(standby)) != ERR; screen->is_stale = true) {
        if (!ut_top_press(&screen->view, key))
            return UT_SCREEN_QUIT;
    }
    screen->is_stale |=
        screen->has_new_output && ut_boot_ns() >= screen->drawn_ns + OUTPUT_PERIOD_NS;
    if (screen->is_stale && terminal.revents & POLLOUT) {
        screen->is_stale = screen->has_new_output = false;
        screen->drawn_ns = ut_boot_ns();
        ut_draw_screen(&screen->view);
        ut_standby_begin_write(standby);
        refresh();
        ut_standby_end_write(standby);
    }
    return UT_SCREEN_GOES_ON;
}

void ut_screen_close(struct ut_screen *screen)
{
    if (!screen->curses)
        return;
    u_trace_set_log_callback(NULL, NULL);
    end_curses(screen);
    ut_rescuer_stop(&screen->rescuer);
    ut_bytes_fini(&screen->view.message);
    ut_program_output_release(screen->view.output);
}
