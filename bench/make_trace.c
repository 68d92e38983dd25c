/* make_trace csv|scopes|stages MEGABYTES FILE: writes a made-up game's trace of about that size,
 * and prints how many events it holds. In Perfetto a scope is two events, and a GPU range one. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/macros.h"
#include "perfetto/file.h"

enum {
    PASSES = 12,
    DRAWS = 40
};

struct game {
    FILE *csv;
    struct ut_sink *sink;
    uint64_t now_ns, events;
    uint32_t frame;
};

static const char *const names[] = {"cmd_buffer", "render_pass", "draw", "blit", "compute"};

static const struct ut_track thread = {
    .index = 0, .kind = UT_TRACK_THREAD, .uuid = 2, .process_uuid = 1, .pid = 100, .tid = 100};
static const struct ut_track queue = {
    .index = 1, .kind = UT_TRACK_QUEUE, .uuid = 3, .process_uuid = 1, .pid = 100};

static uint64_t noise(uint64_t seed, uint64_t below)
{
    return ut_hash_number(seed) % below;
}

static struct ut_name name_of(uint32_t index)
{
    return (struct ut_name){ut_text_of(names[index]), index + 1};
}

static void write_row(struct game *game, const char *half, uint32_t name, uint64_t time_ns,
                      const struct ut_arg *args, uint32_t arg_count)
{
    fprintf(game->csv, "%" PRIu32 ",0,%" PRIu64 ",%s_%s,", game->frame, time_ns, half, names[name]);
    for (uint32_t i = 0; i < arg_count; i++)
        fprintf(game->csv, "%s=%s, ", args[i].name.data, args[i].value.data);
    fputc('\n', game->csv);
}

static void begin(struct game *game, const struct ut_track *track, uint32_t name, uint32_t depth,
                  uint64_t duration_ns)
{
    static const char *const counts[] = {"3", "36", "1536", "24576"};
    static const char *const shaders[] = {"0x5f3a9c01d2e4", "0x17bb02e6a9f0", "0xc40d7731be58"};
    struct ut_arg args[] = {
        ut_text_arg(UT_TEXT("count"), ut_text_of(counts[noise(game->now_ns, UT_COUNT(counts))])),
        ut_text_arg(UT_TEXT("instances"), UT_TEXT("1")),
        ut_text_arg(UT_TEXT("shader"), ut_text_of(shaders[noise(game->now_ns, UT_COUNT(shaders))])),
    };
    struct ut_event event = {
        .type = track == &queue ? UT_EVENT_RANGE : UT_EVENT_BEGIN,
        .track = track,
        .time_ns = game->now_ns,
        .name = name_of(name),
        .duration_ns = duration_ns,
        .depth = depth,
        .frame = game->frame,
        .args = args,
        .arg_count = track == &queue ? UT_COUNT(args) : 0,
    };
    if (game->csv)
        write_row(game, "start", name, game->now_ns, args, UT_COUNT(args));
    else
        game->sink->write(game->sink, &event);
    game->events++;
}

static void end(struct game *game, const struct ut_track *track, uint32_t name, uint64_t end_ns)
{
    struct ut_event event = {.type = UT_EVENT_END, .track = track, .time_ns = end_ns};
    if (game->csv)
        write_row(game, "end", name, end_ns, NULL, 0);
    else if (track == &thread)
        game->sink->write(game->sink, &event);
    game->events += game->csv || track == &thread;
    game->now_ns = end_ns;
}

static void write_pass(struct game *game, const struct ut_track *track, uint64_t duration_ns)
{
    uint64_t end_ns = game->now_ns + duration_ns;
    begin(game, track, 1, 1, duration_ns);
    for (int i = 0; i < DRAWS; i++) {
        uint64_t draw_ns = 1 + noise(++game->now_ns, duration_ns / DRAWS - 2);
        uint32_t name = noise(draw_ns, 8) ? 2 : 3 + (uint32_t)(draw_ns % 2);
        begin(game, track, name, 2, draw_ns);
        end(game, track, name, game->now_ns + draw_ns);
    }
    end(game, track, 1, end_ns);
}

static void write_frame(struct game *game, const struct ut_track *track)
{
    uint64_t pass_ns = 900000 + noise(game->frame, 300000);
    begin(game, track, 0, 0, PASSES * pass_ns);
    for (int i = 0; i < PASSES; i++)
        write_pass(game, track, pass_ns);
    end(game, track, 0, game->now_ns);
    struct ut_event mark = {
        .type = UT_EVENT_FRAME, .track = track, .time_ns = game->now_ns, .frame = game->frame++};
    if (game->sink)
        game->sink->write(game->sink, &mark);
    game->now_ns += 2000000;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct game game = {.now_ns = UINT64_C(7000000000000)};
    if (strcmp(argv[1], "csv") == 0) {
        game.csv = fopen(argv[3], "w");
        if (!game.csv)
            return 1;
        fputs("frame,batch,time_ns,event,\n", game.csv);
    } else {
        struct ut_output *output = ut_output_open(argv[3], 0);
        game.sink = output ? ut_perfetto_file_create(output) : NULL;
        if (!game.sink)
            return 1;
    }
    off_t size = (off_t)strtol(argv[2], NULL, 10) * 1000000;
    int error = 0;
    for (struct stat status; !error && stat(argv[3], &status) == 0 && status.st_size < size;) {
        write_frame(&game, strcmp(argv[1], "scopes") == 0 ? &thread : &queue);
        error = game.csv ? fflush(game.csv) : game.sink->flush(game.sink);
    }
    printf("%" PRIu64 "\n", game.events);
    return (game.csv ? fclose(game.csv) : game.sink->close(game.sink, UT_LEAVE_OPEN)) || error;
}
