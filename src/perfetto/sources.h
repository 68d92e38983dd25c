/* The data sources that we offer to the daemon, and what a recording asks of them. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"

#define UT_SOURCE_CPU "track_event"
#define UT_SOURCE_GPU "gpu.renderstages"

struct ut_source_config {
    unsigned domains; /* of enum ut_domain; 0 where the categories leave us out */
    uint32_t target_buffer;
    uint64_t session;
};

/* Appends the arguments of RegisterDataSource for the source `name`. */
void ut_source_describe(struct ut_bytes *out, struct ut_text name);

/* Reads a DataSourceConfig. False where it is malformed. */
bool ut_source_read_config(struct ut_text message, struct ut_source_config *config);
