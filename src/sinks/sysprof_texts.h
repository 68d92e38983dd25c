/* Fits an event's texts to sysprof's fields. Each function replaces `texts` with the three strings
 * that ut_sysprof_feeder_push() takes, or leaves it failed. */
#pragma once

#include "base/bytes.h"
#include "model/event.h"

/* The message has a name that is too long for its field, a GPU queue's or named track's name, and
 * the arguments. */
void ut_sysprof_mark_texts(struct ut_bytes *texts, const struct ut_event *event);

void ut_sysprof_counter_texts(struct ut_bytes *texts, struct ut_text name);
