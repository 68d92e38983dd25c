/* A program may end by leaving main() with pthread_exit() and letting its threads finish. Ours
 * would keep it alive, deaf to every signal; this ends it as the C library would have. */
#pragma once

/* Each of our threads calls these as it begins and as it ends. They keep errno. */
void ut_last_thread_enter(void);
void ut_last_thread_leave(void);
