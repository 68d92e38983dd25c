/* The process's one count of frames, which the program and the interposers share. Thread safe. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

UT_BEGIN_SHARED

/* The number of the frame that is being built, from 0. */
uint32_t ut_frame_number(void);

/* Ends a frame, for an interposer that saw a present. Does nothing once the program has called
 * U_TRACE_FRAME(), which would count the same frames again. */
void ut_frame_end_by_interposer(void);

UT_END_SHARED
