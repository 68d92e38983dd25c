/* Names mistakes in an engine's use of <utrace/vulkan.h>, each once for the process, and says how
 * to fix them. These do nothing for the layer's command buffers, or while nothing is traced. */
#pragma once

#include "vulkan/commands.h"

/* Call for the first event of a recording, and when a recording is discarded. */
void ut_vk_note_first_event(const struct ut_vk_commands *commands);
void ut_vk_note_discarded(const struct ut_vk_state *state, bool primary);

/* Call when a command buffer is given to u_trace_vk_submit() or u_trace_vk_execute(). Several
 * threads may do so at once. */
void ut_vk_note_use(struct ut_vk_commands *commands);

/* Call where a command buffer turns out to have been recorded again without u_trace_vk_begin(). */
void ut_vk_note_missing_begin(struct ut_vk_commands *commands);

/* Call when a queue could not be made. Its submits are plain ones through no fault of the engine,
 * so none is blamed from then on. */
void ut_vk_note_untraced_queue(void);

/* Call when everything that was recorded should have been submitted by now. */
void ut_vk_check_for_plain_calls(void);
