/* Records how long the calling thread has run, and how long it has waited for a core. */
#pragma once

/* Writes the instant "thread_times", unless the thread wrote one in the last 2 ms or nothing
 * records. Needs no privileges, keeps no descriptor open, and keeps errno. */
void ut_thread_times_sample(void);
