/* Tells apart the copies of the library in a process: a static one in the program, the shared one,
 * one in each plug-in. */
#pragma once

#include <stdint.h>

/* Submission ids have only 32 bits. A copy's ids follow its number times this, so that they stay
 * easy to read: a lone copy counts from 1, and a second one from 100000001. */
#define UT_SUBMISSION_IDS_PER_COPY 100000000u

/* No copy gets this number. The recorder gives it to copies of release 0.1, which choose none. */
#define UT_UNNUMBERED_COPY 41u

/* The lowest number that no other copy had when this one was loaded. Thread safe. */
uint32_t ut_copy_number(void);
