/* A game without a GPU, which a test steers by making files in its working folder:
 *
 *     slow    physics takes ten times as long while this exists
 *     names   each frame has scopes with awkward names
 *     churn   each frame has a new name and a new thread
 *     uneven  twenty empty frames follow each ordinary one
 *     hitch   one frame loads a level, for as many milliseconds as the file says
 *     print   it prints, with escape sequences and more than a terminal's buffer holds
 *     crash, exit
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <utrace/cpu.h>

static bool is_asked(const char *file)
{
    return access(file, F_OK) == 0;
}

static bool is_asked_once(const char *file)
{
    return unlink(file) == 0;
}

static void work(const char *name, unsigned microseconds)
{
    U_TRACE_SCOPE("%s", name);
    usleep(microseconds);
}

static void *help(void *unused)
{
    U_TRACE_SCOPE("helper");
    return unused;
}

static void churn(unsigned frame)
{
    char name[32];
    snprintf(name, sizeof(name), "entity %u", frame);
    work(name, 1);
    pthread_t thread;
    if (pthread_create(&thread, NULL, help, NULL) == 0)
        pthread_join(thread, NULL);
}

static void load_level(void)
{
    FILE *file = fopen("hitch", "r");
    char milliseconds[16];
    if (file && fgets(milliseconds, sizeof(milliseconds), file) && is_asked_once("hitch")) {
        U_TRACE_SCOPE("load level");
        usleep(1000 * (unsigned)strtoul(milliseconds, NULL, 10));
    }
    if (file)
        fclose(file);
}

static void print_much(void)
{
    for (int line = 0; line < 1500; line++)
        fprintf(line % 2 ? stderr : stdout, "\033[31mline %d\033[0m of the program's own output\n",
                line);
    printf("10%%\r100%% done; a terminal: %d; input: %d\n", isatty(STDOUT_FILENO), getchar());
}

static void use_awkward_names(void)
{
    {
        U_TRACE_SCOPE("\033[2J\033]0;title\a%%n");
        usleep(900);
    }
    {
        U_TRACE_SCOPE("影の描画 café \xff\xe2\x80\xaeX");
        usleep(600);
    }
    U_TRACE_SCOPE(
        "始まり影影影影影影影影影影影影影影影影影影影影影影影影影影影影影影影影影影終わり");
    usleep(300);
}

static void run_frame(unsigned frame)
{
    {
        U_TRACE_SCOPE("physics");
        usleep(is_asked("slow") ? 60000 : 6000);
        for (int i = 0; i < 3; i++) {
            U_TRACE_SCOPE("collide");
            usleep(100);
        }
    }
    {
        U_TRACE_SCOPE("audio");
        usleep(2000);
    }
    if (is_asked("names"))
        use_awkward_names();
    if (is_asked("churn"))
        churn(frame);
    load_level();
    if (is_asked_once("print"))
        print_much();
    U_TRACE_FRAME();
    for (int i = 0; i < 20 && is_asked("uneven"); i++)
        U_TRACE_FRAME();
}

int main(void)
{
    setlinebuf(stdout);
    printf("game %d has started\n", (int)getpid());
    bool was_traced = false;
    /* It ends in any case, so that a failed test leaves nothing behind for long. */
    for (unsigned frame = 0; frame < 100000 && !is_asked("exit"); frame++) {
        run_frame(frame);
        if (was_traced && !u_trace_cpu_enabled())
            puts("tracing is off");
        was_traced = u_trace_cpu_enabled();
        if (is_asked("crash"))
            abort();
    }
    return 7;
}
