#include "gpu.h"

#include "counter.h"
#include "settings.h"

/* The command processor reads commands at `front_ns`, and hands work to a pipeline that finishes
 * it in order, all of it by `done_ns`. */
static uint64_t front_ns, done_ns;
static bool holds_timestamp; /* the command buffer that is running */

void list_append(struct command_list *list, const struct command *commands, size_t count)
{
    if (list->count + count > list->capacity) {
        list->capacity = 2 * (list->count + count);
        struct command *grown = realloc(list->commands, list->capacity * sizeof(*commands));
        if (!grown)
            abort();
        list->commands = grown;
    }
    for (size_t i = 0; i < count; i++)
        list->commands[list->count++] = commands[i];
}

size_t query_result_size(VkQueryResultFlags flags)
{
    const size_t word = flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
    return flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT ? 2 * word : word;
}

void query_store_result(const struct query *query, bool available, VkQueryResultFlags flags,
                        void *result)
{
    const size_t word = query_result_size(flags & VK_QUERY_RESULT_64_BIT);
    if (available)
        memcpy(result, &query->ticks, word);
    if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
        memcpy((char *)result + word, &(uint64_t){available}, word);
}

static bool is_tiler(void)
{
    return setting_is("FAKE_MODEL", "tiler");
}

static void write_timestamp(const struct command *command, bool in_tile)
{
    /* Turnip waits for the GPU to be idle before any timestamp but one at the top of the pipe. */
    if (is_tiler() && !command->top_of_pipe)
        front_ns = done_ns += in_tile ? TILE_STALL_NS : 0;
    const uint64_t ns = command->top_of_pipe ? front_ns : done_ns;
    command->queries[0] = (struct query){counter_for_query(ns), ns};
    for (uint32_t view = 1; view < command->query_count; view++)
        command->queries[view] = (struct query){0, ns};
    holds_timestamp = true;
}

static void copy_queries(const struct command *command)
{
    for (uint32_t i = 0; i < command->query_count; i++) {
        const struct query *query = &command->queries[i];
        /* A real GPU would hang, waiting for a query that nothing writes. */
        if (!query->available_ns && command->flags & VK_QUERY_RESULT_WAIT_BIT)
            abort();
        query_store_result(query, query->available_ns, command->flags,
                           (char *)command->results + i * query_result_size(command->flags));
    }
}

static void run_command(const struct command *command, bool in_tile)
{
    switch (command->kind) {
    case WORK:
    case BEGIN_PASS:
        done_ns += command->cost_ns / (in_tile ? TILE_COUNT : 1);
        if (!is_tiler() && !setting_is("FAKE_MODEL", "pipelined"))
            front_ns = done_ns;
        break;
    case BARRIER:
        front_ns = done_ns;
        break;
    case TIMESTAMP:
        write_timestamp(command, in_tile);
        break;
    case RESET_QUERIES:
        memset(command->queries, 0, command->query_count * sizeof(struct query));
        break;
    case COPY_QUERIES:
        copy_queries(command);
        break;
    case END_OF_COMMANDS:
        /* RADV drains the pipeline after a command buffer that holds a timestamp. */
        if (holds_timestamp)
            front_ns = done_ns;
        holds_timestamp = false;
        break;
    case END_PASS:
        break;
    }
}

/* A tiler runs a pass's commands once for each tile, so its queries keep the last tile's times.
 * Returns the pass's last command. */
static const struct command *run_tiled(const struct command *begin, const struct command *limit)
{
    const struct command *end = begin;
    while (end + 1 < limit && end->kind != END_PASS)
        end++;
    for (int tile = 0; tile < TILE_COUNT; tile++) {
        for (const struct command *command = begin; command <= end; command++)
            run_command(command, true);
    }
    return end;
}

uint64_t gpu_run(const struct command_list *list, uint64_t now_ns)
{
    static unsigned submits;
    if (!list->count)
        return done_ns;
    front_ns = done_ns = now_ns > done_ns ? now_ns : done_ns;
    counter_begin_submit(++submits, front_ns);
    const struct command *limit = list->commands + list->count;
    for (const struct command *command = list->commands; command < limit; command++) {
        if (command->kind == BEGIN_PASS && is_tiler())
            command = run_tiled(command, limit);
        else
            run_command(command, false);
    }
    counter_end_submit(done_ns);
    return done_ns;
}
