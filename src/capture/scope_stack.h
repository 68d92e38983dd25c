/* The scopes that are open on one thread or fiber, as its reader knows them. It decides which scope
 * an end belongs to, and which scopes will never get their end. Zeroed means empty.
 *
 * Sinks need properly nested scopes, but a program does not always make them: longjmp() skips ends,
 * and an explicit scope may overlap a block. Where a scope ends while others are open inside it,
 * the caller first closes those as abandoned. Their own ends, should they still come, close
 * nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/layout.h"

#define UT_MAX_SCOPE_DEPTH 4096

struct ut_stack_entry {
    uint64_t token;    /* of a block's scope; otherwise 0 */
    uint64_t begin_ns; /* may be 0 for a block's scope */
    uint64_t stack_pointer;
    uint64_t variable; /* the address of its end; 0 where that is unknown, or not on a stack */
    uint32_t site;
    enum ut_scope_kind kind;

    /* Explicit scopes that began inside this one and were abandoned or dropped. An END does not
     * name its scope, so one END is ignored for each. */
    uint32_t ends_to_ignore;
    uint64_t ignored_stack_pointer; /* of the last of them */
};

struct ut_scope_stack {
    struct ut_stack_entry *scopes; /* the outermost first */
    size_t count, capacity;
    struct ut_stack_entry root; /* stands for the track itself; only its ends to ignore are used */
    uint32_t dropped_v0_1;      /* open scopes of that kind that were not pushed */
};

/* Results of a search that are no index. */
#define UT_SCOPE_NOT_FOUND SIZE_MAX
#define UT_SCOPE_END_IGNORED (SIZE_MAX - 1)

static inline struct ut_stack_entry *ut_scope_stack_top(struct ut_scope_stack *stack)
{
    return stack->count ? &stack->scopes[stack->count - 1] : &stack->root;
}

/* How many scopes can still be open, given that `next` begins now. The rest were skipped. */
size_t ut_scope_stack_count_live(const struct ut_scope_stack *stack,
                                 const struct ut_stack_entry *next);

/* The same, given only that code runs with this stack pointer now. */
size_t ut_scope_stack_count_live_at(const struct ut_scope_stack *stack, uint64_t stack_pointer);

/* Whether a scope can be pushed without ut_scope_stack_reserve(). */
static inline bool ut_scope_stack_has_room(const struct ut_scope_stack *stack)
{
    return stack->count < stack->capacity && stack->count < UT_MAX_SCOPE_DEPTH &&
           !stack->dropped_v0_1;
}

/* Makes room to push `next`. False, with the drop noted, where it is too deep or memory runs out.
 */
bool ut_scope_stack_reserve(struct ut_scope_stack *stack, const struct ut_stack_entry *next);

static inline void ut_scope_stack_push(struct ut_scope_stack *stack,
                                       const struct ut_stack_entry *scope)
{
    stack->scopes[stack->count++] = *scope;
}

/* Removes the innermost scope. */
void ut_scope_stack_pop(struct ut_scope_stack *stack, bool is_abandoned);

/* The index of the scope that an end closes, for each kind of end. The last two may use up an end
 * that is to be ignored. */
size_t ut_scope_stack_find_block(const struct ut_scope_stack *stack, uint64_t token);
size_t ut_scope_stack_find_explicit(struct ut_scope_stack *stack, uint64_t stack_pointer);
size_t ut_scope_stack_find_v0_1(struct ut_scope_stack *stack);

void ut_scope_stack_fini(struct ut_scope_stack *stack);
