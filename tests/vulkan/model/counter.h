/* The modelled GPU's timestamp counter, with its faults. The layer's lock guards it. */
#pragma once

#include <stdint.h>

void counter_init(uint64_t now_ns);

/* Call as the `number`th submit with work starts, counting from 1, and when it has ended. */
void counter_begin_submit(unsigned number, uint64_t now_ns);
void counter_end_submit(uint64_t end_ns);

/* What a query gets, and what vkGetCalibratedTimestamps reads. */
uint64_t counter_for_query(uint64_t ns);
uint64_t counter_for_calibration(uint64_t ns);
