/* Gives texts their iids, and writes the packets that define them. */
#pragma once

#include "perfetto/state.h"

/* Each makes sure that `sequence` knows the text, and returns its iid. */

/* `tag` is a role or a unit, which the iid then carries; 0 for none. */
uint32_t ut_put_name(struct ut_encoder *encoder, struct ut_sequence *sequence, enum ut_table table,
                     struct ut_name name, unsigned tag);

/* The iid stands for the event's name together with its role and the types of its arguments. */
uint32_t ut_put_stage_name(struct ut_encoder *encoder, struct ut_sequence *sequence,
                           const struct ut_event *event);
