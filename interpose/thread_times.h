/* Records how long the calling thread has run, and how long it has waited for a core. */
#pragma once

/* Writes the instant "thread_times", unless the thread wrote one in the last 2 ms or nothing
 * records. Needs no privileges, keeps no descriptor open, and keeps errno. */
void ut_thread_times_sample(void);

/* Says that the process has a device which renders on the CPU. Later samples give the number of
 * cores that it can use, so that a report does not take its threads' time for the program's. */
void ut_thread_times_note_software_device(void);
