#include "interpose/shaders.h"

#include <stdio.h>

#include "base/hash.h"
#include "interpose/names.h"

#define SET_SEPARATOR ", "

/* Libraries and compilers give these names to every shader, so they tell none apart. */
static bool is_generic(const char *name)
{
    static const char *const generic[] = {"",        "main",  "vertex", "fragment",
                                          "compute", "input", "stdin"};
    for (size_t i = 0; i < UT_COUNT(generic); i++) {
        if (strcmp(name, generic[i]) == 0)
            return true;
    }
    return false;
}

/* A name from a better source replaces the earlier ones, and one from the same source joins them.
 */
static void offer_name(struct ut_program *program, enum ut_name_source source, const char *name)
{
    if (is_generic(name) || source < program->name_source)
        return;
    if (source > program->name_source)
        program->name[0] = '\0';
    else if (strcmp(program->name, name) == 0)
        return;
    program->name_source = source;
    const size_t used = strlen(program->name);
    (void)snprintf(program->name + used, sizeof(program->name) - used, "%s%s", used ? "+" : "",
                   name);
}

void ut_program_add_stage(struct ut_program *program, const struct ut_shader_stage *stage)
{
    program->hash +=
        ut_hash_bytes(stage->entry_point, strlen(stage->entry_point),
                      stage->code_hash + ut_hash_number(stage->constants_hash + stage->stage));
    /* A function's name is only a hint, and a generated one ("_12") not even that, so the hash
     * stays beside it. */
    if (*stage->only_function && *stage->only_function != '_') {
        char hint[UT_PROGRAM_NAME_SIZE];
        (void)snprintf(hint, sizeof(hint), "%s() %08x", stage->only_function,
                       (unsigned)(program->hash >> 32));
        offer_name(program, UT_NAME_FUNCTION, hint);
    }
    offer_name(program, UT_NAME_ENTRY_POINT, stage->entry_point);
    offer_name(program, UT_NAME_SOURCE_FILE, stage->source_file);
    offer_name(program, UT_NAME_MODULE, stage->module_name);
}

void ut_program_link(struct ut_program *program, const struct ut_program *part)
{
    program->hash += part->hash;
    if (part->local_size[0])
        memcpy(program->local_size, part->local_size, sizeof(part->local_size));
    offer_name(program, part->name_source, part->name);
}

/* Returns false if the set is full without it. */
static bool add_hash(struct ut_program_hashes *members, uint64_t hash)
{
    for (uint32_t i = 0; i < members->count; i++) {
        if (members->hashes[i] == hash)
            return true;
    }
    if (members->count == UT_PROGRAM_SET_CAPACITY) {
        members->overflowed = true;
        return false;
    }
    members->hashes[members->count++] = hash;
    return true;
}

/* Many programs may share a hash and differ in name, so the names have a limit of their own. */
static void add_names(struct ut_program_set *set, const char *names)
{
    if (set->names.size < 4 * UT_PROGRAM_NAME_SIZE)
        ut_name_list_add(&set->names, SET_SEPARATOR, names);
}

void ut_program_set_add(struct ut_program_set *set, uint64_t hash, const char *name)
{
    if (!hash || add_hash(&set->members, hash))
        add_names(set, name);
}

void ut_program_set_merge(struct ut_program_set *set, const struct ut_program_set *other)
{
    for (uint32_t i = 0; i < other->members.count; i++)
        add_hash(&set->members, other->members.hashes[i]);
    set->members.overflowed |= other->members.overflowed;

    for (const char *at = ut_name_list_text(&other->names); *at;) {
        const char *next = strstr(at, SET_SEPARATOR);
        const size_t length = next ? (size_t)(next - at) : strlen(at);
        char name[UT_PROGRAM_NAME_SIZE];
        (void)snprintf(name, sizeof(name), "%.*s", (int)length, at);
        add_names(set, name);
        at += length + (next ? strlen(SET_SEPARATOR) : 0);
    }
}

uint64_t ut_program_set_hash(const struct ut_program_set *set)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < set->members.count; i++)
        sum += set->members.hashes[i];
    return sum;
}

void ut_program_set_clear(struct ut_program_set *set)
{
    set->members.count = 0;
    set->members.overflowed = false;
    ut_bytes_clear(&set->names);
}

void ut_program_set_fini(struct ut_program_set *set)
{
    ut_bytes_fini(&set->names);
}

struct ut_value_text ut_program_hashes_text(const struct ut_program_hashes *members)
{
    struct ut_value_text shown;
    char *end = shown.text;
    for (uint32_t i = 0; i < members->count; i++) {
        if (i)
            *end++ = '+';
        for (int shift = 60; shift >= 32; shift -= 4)
            *end++ = "0123456789abcdef"[members->hashes[i] >> shift & 0xf];
    }
    *end = '\0';
    if (members->overflowed)
        memcpy(end, "+...", sizeof("+..."));
    return shown;
}
