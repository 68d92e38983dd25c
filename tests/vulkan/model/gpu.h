/* Works out when each command of a submit would run on the modelled GPU; see README.md. The layer's
 * lock guards the GPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan_core.h>

enum {
    GROUP_NS = 10000,
    VERTEX_NS = 1600,
    PIXEL_NS = 1,
    FILLED_BYTES_PER_NS = 16,
    OTHER_WORK_NS = 16000,
    TILE_COUNT = 16,
    TILE_STALL_NS = 2000,
};

struct query {
    uint64_t ticks;
    uint64_t available_ns; /* 0 until it is written */
};

struct command {
    enum {
        WORK,
        BARRIER,
        TIMESTAMP,
        BEGIN_PASS,
        END_PASS,
        RESET_QUERIES,
        COPY_QUERIES,
        END_OF_COMMANDS,
    } kind;
    uint64_t cost_ns;         /* of WORK, and of loading the attachments for BEGIN_PASS */
    bool top_of_pipe;         /* for TIMESTAMP */
    struct query *queries;    /* NULL for a pool that holds no timestamps */
    uint32_t query_count;     /* a TIMESTAMP has one for each view */
    void *results;            /* where COPY_QUERIES puts them, without gaps */
    VkQueryResultFlags flags; /* for COPY_QUERIES */
};

struct command_list {
    struct command *commands;
    size_t count, capacity;
};

void list_append(struct command_list *list, const struct command *commands, size_t count);

/* Runs the commands of one submit, from now or when earlier work ends. Returns when they end. */
uint64_t gpu_run(const struct command_list *list, uint64_t now_ns);

/* The size of one query's result, and that result as Vulkan lays it out. */
size_t query_result_size(VkQueryResultFlags flags);
void query_store_result(const struct query *query, bool available, VkQueryResultFlags flags,
                        void *result);
