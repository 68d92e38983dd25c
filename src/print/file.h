/* The print files of this process, shared by name. Thread safe. */
#pragma once

#include "print/document.h"

struct ut_print_file;

/* As ut_printer_open(). The result is held until ut_print_file_release(). */
struct ut_print_file *ut_print_file_acquire(enum ut_print_format format, const char *pattern,
                                            unsigned context);

/* The file that was released last stays open, so that a later context appends to it. */
void ut_print_file_release(struct ut_print_file *file);

/* NULL, with nothing to unlock, where the file is the parent's in a forked child. */
struct ut_document *ut_print_file_lock(struct ut_print_file *file);
void ut_print_file_unlock(struct ut_print_file *file);

/* Completes and closes the files that no printer uses, so that the next one starts afresh. */
void ut_print_close_unused(void);

/* For exit: completes every file with the batches that have ended. Any thread may call it, while
 * others still use their printers; what they print afterwards is discarded. */
void ut_print_finish_all(void);
