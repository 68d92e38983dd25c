/* What the fuzz targets share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Converts and reports a file of `start`, which picks the reader, and `data`. Aborts where the
 * events break the model's rules. */
void fuzz_reader(struct ut_text start, const uint8_t *data, size_t size);
