/* The Perfetto file. */
#pragma once

#include "base/output.h"
#include "model/sink.h"

/* Takes `output`, which closing the sink closes. NULL, with `output` closed, when memory runs out.
 * After a failed write, ut_encoder_losses() counts the events that the file lacks. */
struct ut_sink *ut_perfetto_file_create(struct ut_output *output);
