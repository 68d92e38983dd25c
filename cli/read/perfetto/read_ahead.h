/* Unpacks the next compressed packet on a second thread, while the reader is busy with this one.
 * Zeroed means idle. One thread calls these. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

#include "base/bytes.h"

struct ut_read_ahead {
    pthread_t thread;
    sem_t started, finished;
    bool has_thread, lacks_thread, is_busy;

    /* While `is_busy`, these are the second thread's. */
    uint64_t offset; /* of the packet in the file */
    struct ut_bytes packed, unpacked;
    bool is_whole;
};

/* Starts on a copy of `packed`, the zlib data of the packet at `offset`. Does nothing where that
 * cannot help. */
void ut_read_ahead_start(struct ut_read_ahead *ahead, uint64_t offset, struct ut_text packed);

/* Where the packet at `offset` has been unpacked whole, swaps the result into `unpacked`. False
 * where the caller must unpack it, which also finds any fault. */
bool ut_read_ahead_take(struct ut_read_ahead *ahead, uint64_t offset, struct ut_bytes *unpacked);

void ut_read_ahead_fini(struct ut_read_ahead *ahead);
