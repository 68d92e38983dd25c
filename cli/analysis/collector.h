/* The sink that fills an analysis. */
#pragma once

#include "analysis/results.h"
#include "model/sink.h"

/* `analysis` is zeroed but for its options, and is complete once the sink is closed. */
struct ut_sink *ut_collector_create(struct ut_analysis *analysis);
