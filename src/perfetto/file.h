/* The Perfetto file. Its packets are compressed, except while the writer has a backlog, in a .gz
 * file, with UTRACE_COMPRESS=0, and in a build without zlib. */
#pragma once

#include "base/output.h"
#include "model/sink.h"

/* Takes `output`, which closing the sink closes. NULL, with `output` closed, when memory runs out.
 * After a failed write, ut_encoder_losses() counts the events that the file lacks. */
struct ut_sink *ut_perfetto_file_create(struct ut_output *output);
