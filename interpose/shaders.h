/* Identifies shaders by a hash that is the same in every run, and by the best name they have.
 *
 * A program here is what one draw or dispatch runs: a pipeline, or a set of shader objects. Its
 * hash is the sum of its stages' hashes, so the same shaders have the same hash however they were
 * put together. None of these types is thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"
#include "interpose/value_text.h"

#define UT_PROGRAM_NAME_SIZE 128
#define UT_PROGRAM_SET_CAPACITY 16

/* Where a name comes from, worst first. */
enum ut_name_source {
    UT_NAME_NONE,
    UT_NAME_FUNCTION,
    UT_NAME_ENTRY_POINT,
    UT_NAME_SOURCE_FILE,
    UT_NAME_MODULE,
};

/* One stage of a program. The strings are borrowed, and "" where they are unknown. */
struct ut_shader_stage {
    uint64_t code_hash;
    uint64_t constants_hash; /* of its specialisation constants */
    uint32_t stage;          /* the API's number for it */
    const char *entry_point, *source_file, *module_name;
    const char *only_function; /* of a compute shader that has one function besides main() */
};

/* Zeroed means that it has no stages. It holds no pointers, and may be copied. */
struct ut_program {
    uint64_t hash;
    uint32_t local_size[3];
    enum ut_name_source name_source;
    char name[UT_PROGRAM_NAME_SIZE]; /* the stages' names from the best source, joined by "+" */
};

void ut_program_add_stage(struct ut_program *program, const struct ut_shader_stage *stage);

/* Adds the stages of `part`, such as a pipeline library or a shader object. */
void ut_program_link(struct ut_program *program, const struct ut_program *part);

/* The hashes of distinct programs, in the order of their first use. */
struct ut_program_hashes {
    uint32_t count;
    bool overflowed; /* there were more than these */
    uint64_t hashes[UT_PROGRAM_SET_CAPACITY];
};

/* The distinct programs that a pass drew with, up to the capacity. Zeroed means empty. */
struct ut_program_set {
    struct ut_program_hashes members;
    struct ut_bytes names; /* a name list, joined by ", " */
};

/* Copies `name`, which may be "". Ignores a hash of 0 that has no name either. */
void ut_program_set_add(struct ut_program_set *set, uint64_t hash, const char *name);
void ut_program_set_merge(struct ut_program_set *set, const struct ut_program_set *other);

/* The one program's hash, or for several their sum; 0 for none. */
uint64_t ut_program_set_hash(const struct ut_program_set *set);

/* Clearing keeps the memory. */
void ut_program_set_clear(struct ut_program_set *set);
void ut_program_set_fini(struct ut_program_set *set);

/* The first eight digits of each hash, joined by "+", and then "+..." if there were more. */
struct ut_value_text ut_program_hashes_text(const struct ut_program_hashes *members);
