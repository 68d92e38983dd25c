/* Saves shaders as HASH.SUFFIX in the folder that UTRACE_SHADERS names, where HASH is that of their
 * program. Thread safe. A failure is reported once and does not reach the program. Keeps errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether there is such a folder. If not, the functions below do nothing. */
bool ut_shader_files_wanted(void);

/* Leaves a file that exists alone: the same hash means the same code. */
void ut_shader_files_save(uint64_t hash, const char *suffix, const void *code, size_t size);

/* Gives the files of `part_hash`, such as a pipeline library, a second name under `hash`. */
void ut_shader_files_link(uint64_t hash, uint64_t part_hash);
